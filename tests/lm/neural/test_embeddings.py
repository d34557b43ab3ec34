import gzip
import sys

import numpy as np
import pytest

import fstlm
from fstlm import FstlmError
from fstlm.lm.neural.network import shapes
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import Vocabulary
from tests.lm.contract import reloaded

VECTORS = {"cod": [4, 3], "$x_$": [-4, -3], "eel": [3, 4], "wall": [-3, -4]}


@pytest.fixture
def model(monkeypatch, tmp_path):
    """Made, saved and loaded without PyTorch."""
    monkeypatch.setitem(sys.modules, "torch", None)
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes(7, 2).items()}
    weights["embeddings"][3:] = list(VECTORS.values())
    made = fstlm.NeuralModel(Vocabulary(VECTORS), Tokenizer(), {}, weights)
    return reloaded(made, tmp_path / "m.fstlm")


def test_without_the_extra_the_error_names_it(model):
    for work in (lambda: model.score("cod"), lambda: fstlm.train_neural(["a", "b"])):
        with pytest.raises(FstlmError, match="install the neural extra"):
            work()


def test_nearest(model):
    words, cosines = zip(*fstlm.Embeddings(model).nearest("cod"), strict=True)
    assert words == ("eel", "wall", "$x_$")
    assert cosines == pytest.approx([24 / 25, -24 / 25, -1])


def test_classes(model):
    assert fstlm.Embeddings(model).classes(2) == {"cod": 0, "$x_$": 1, "eel": 0, "wall": 1}
    assert len(set(fstlm.Embeddings(model).classes(99).values())) == 4


def test_word2vec_format(model, tmp_path):
    fstlm.Embeddings(model).save(tmp_path / "v.txt.gz")
    text = gzip.decompress((tmp_path / "v.txt.gz").read_bytes()).decode()
    assert text == "4 2\ncod 4 3\n$x_$ -4 -3\neel 3 4\nwall -3 -4\n"


def test_the_plot_shows_words_as_text(model, tmp_path):
    pytest.importorskip("matplotlib")
    fstlm.Embeddings(model).plot(tmp_path / "map.svg")
    assert all(word in (tmp_path / "map.svg").read_text() for word in VECTORS)


def test_bad_requests(model):
    for word in ("Cod", "<s>", ""):
        with pytest.raises(FstlmError, match="no embedding for"):
            fstlm.Embeddings(model).nearest(word)
    with pytest.raises(FstlmError, match="only a neural model"):
        fstlm.Embeddings(fstlm.train(["a"]))
