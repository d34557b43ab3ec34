import numpy as np
import pytest

import fstlm
from fstlm import FstlmError
from fstlm.text.batches import strings


@pytest.mark.parametrize("missing", [None, float("nan"), np.float64("nan")])
def test_a_missing_value_is_placed(missing):
    lm, batch = fstlm.train(["red hen"]), ["red"] * 20_000 + [missing]
    for call in (lm.score_batch, lm.perplexity, fstlm.train):
        with pytest.raises(FstlmError, match=r"index 20000 .* drop the missing values"):
            call(batch)


def test_a_string_is_not_its_letters():
    assert strings(np.array(["red", "hen"]), "word") == ["red", "hen"]
    with pytest.raises(FstlmError, match="give a list of words, not 'hen'"):
        strings("hen", "word")


def test_paths_are_not_sentences_or_words(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "birds").write_text("hen\nowl\n")
    for names in (["birds"], ["absent.txt"], ["birds", "a red hen"]):
        with pytest.raises(FstlmError, match=r"looks like a file.* Path\("):
            fstlm.train(names)
    assert fstlm.train([["birds"]]).vocabulary[3:] == ["birds"]
    assert fstlm.train(["a red hen"], vocabulary="birds").vocabulary[3:] == ["hen", "owl"]
    with pytest.raises(FstlmError, match="not a mapping"):
        fstlm.train({"red hen": 3})
