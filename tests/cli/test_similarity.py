import subprocess
import sys

import pytest

import fstlm
from tests.lm.reference import zipf_corpus

LINES = zipf_corpus(0, 40, size=12)


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    (tmp_path / "c.txt").write_text("\n".join(LINES))


def test_classes_are_found_listed_read_and_distilled(cli, tmp_path):
    cli("train", "c.txt", "--classes", 3, "--order", 2, "-o", "found.fstlm")
    cli("classes", "found.fstlm", "-o", "classes.tsv")
    cli("train", "c.txt", "--classes", "classes.tsv", "--order", 2, "-o", "read.fstlm")
    cli("distil", "read.fstlm", "--words", 2000, "--seed", 5, "-o", "d.arpa")
    expected = fstlm.train_classes(LINES, 3, 2)
    assert fstlm.load(tmp_path / "read.fstlm").score(LINES[0]) == expected.score(LINES[0])
    distilled = fstlm.distil(expected, words=2000, seed=5).score(LINES[0])
    assert fstlm.load(tmp_path / "d.arpa").score(LINES[0]) == pytest.approx(distilled, 1e-5)


def test_subwords_from_a_pipe(cli, tmp_path):
    pytest.importorskip("sentencepiece")
    cli("train", "-", "--subwords", 14, "-o", "m.fstlm", stdin="\n".join(LINES))
    found = fstlm.load(tmp_path / "m.fstlm").perplexity(["w1110 w0"])
    assert (found.tokens, found.oov) == (3, 0)


def test_a_neural_model_and_its_embeddings(cli, tmp_path):
    pytest.importorskip("torch")
    done = cli("train-neural", "c.txt", "--size", 4, "--epochs", 1, "-o", "m.fstlm")
    assert "epoch 1: held-out perplexity" in done.stderr
    printed = cli("embeddings", "m.fstlm", "w0", "-n", 1, "--export", "v.txt").stdout
    ((word, cosine),) = fstlm.Embeddings(fstlm.load(tmp_path / "m.fstlm")).nearest("w0", 1)
    assert printed == f"w0\t{word}\t{cosine:.3f}\n"
    assert (tmp_path / "v.txt").read_text().split("\n")[0].endswith(" 4")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train-neural c.txt -o m.arpa", "only a back-off model"),
        ("train-neural c.txt -o m.fstlm --checkpoint c.txt", "also an input"),
        ("train-neural c.txt -o m.fstlm --checkpoint ./m.fstlm", "name two files"),
    ],
)
def test_refusals_come_before_training(cli, arguments, message):
    assert message in cli(*arguments.split(), ok=False).stderr


def test_a_back_off_model_loads_no_extra(tmp_path):
    fstlm.train(LINES).save(tmp_path / "m.fstlm")
    code = "import sys, fstlm; fstlm.load(sys.argv[1]).score('w0'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "m.fstlm"], text=True)
    assert not {"torch", "sentencepiece", "matplotlib"} & set(loaded.split())
