import json

import pytest

import fstlm
from fstlm import FstlmError
from fstlm.cli import lists
from tests.lm.reference import zipf_corpus

FIRST, SECOND = zipf_corpus(0), zipf_corpus(1, size=90)


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(FIRST))
    (tmp_path / "b.txt").write_text("\n".join(SECOND))
    fstlm.train(FIRST).save(tmp_path / "a.fstlm")
    fstlm.train(SECOND, 2).save(tmp_path / "b.arpa")


def assert_same(path, model):
    found = fstlm.load(path)
    assert found.sizes == model.sizes
    assert found.score_batch(SECOND) == pytest.approx(model.score_batch(SECOND), abs=1e-3)


def test_train_with_options(cli, tmp_path):
    (tmp_path / "words").write_text("w0\nw1\nw2\nw3\n")
    method = ("--smoothing", "interpolation", "--weights", 0.9, 0.5, "--cutoffs", "0,9")
    done = cli(
        "train",
        "-",
        "-o",
        "m.arpa",
        "--order",
        2,
        "--vocabulary",
        "words",
        *method,
        stdin="\n".join(FIRST),
    )
    options = {"weights": [0.9, 0.5], "cutoffs": [0, 9], "vocabulary": ["w0", "w1", "w2", "w3"]}
    assert_same(tmp_path / "m.arpa", fstlm.train(FIRST, 2, "interpolation", **options))
    assert done.stdout == ""


def test_count_add_and_train(cli, tmp_path):
    cli("count", "a.txt", "-o", "a.counts.gz", "--order", 4)
    fstlm.count(SECOND, 4).save(tmp_path / "b.counts.fstlm")
    cli(
        "train", "--from-counts", "a.counts.gz", "b.counts.fstlm", "-o", "m.fstlm", "--min-count", 3
    )
    assert_same(tmp_path / "m.fstlm", fstlm.train(FIRST + SECOND, 4, min_count=3))


def test_mix_prune_and_quantise(cli, tmp_path):
    done = cli("mix", "a.fstlm", "b.arpa", "-o", "mixed.fstlm", "--held-out", "b.txt")
    mixed = fstlm.mix([fstlm.train(FIRST), fstlm.train(SECOND, 2)], held_out=SECOND)
    assert f"{mixed.provenance['weights'][1]:.4f} for b.arpa" in done.stderr
    assert_same(tmp_path / "mixed.fstlm", mixed)
    cli("prune", "mixed.fstlm", "-o", "small.fstlm", "--max-ngrams", 300, "--quantize", 8)
    small = fstlm.load(tmp_path / "small.fstlm")
    assert (sum(small.sizes), small.info()["quantized_bits"]) == (300, 8)


def test_compare(cli):
    arguments = ("--methods", "mle,katz", "--orders", 1, 2, "--model", "b.arpa", "--json")
    rows = map(
        json.loads, cli("compare", "a.txt", "--test", "b.txt", *arguments).stdout.splitlines()
    )
    found = {(row["name"], row["order"]): row["perplexity"] for row in rows}
    assert list(found) == [("mle", 1), ("mle", 2), ("katz", 1), ("katz", 2), ("b.arpa", None)]
    assert found["mle", 2] is None
    assert found["katz", 2] == fstlm.train(FIRST, 2, "katz").perplexity(SECOND).perplexity


@pytest.mark.parametrize(
    "command",
    [
        "train a.txt -o b.txt --held-out b.txt --smoothing add-alpha",
        "count a.txt b.txt -o b.txt",
        "mix a.fstlm -o b.txt --held-out b.txt",
    ],
)
def test_an_input_is_never_overwritten(cli, tmp_path, command):
    assert "also an input" in cli(*command.split(), ok=False).stderr
    assert (tmp_path / "b.txt").read_text() == "\n".join(SECOND)


def test_lists():
    assert lists.parse("--weights", ["3,1", "0.5 2"], float) == [3, 1, 0.5, 2]
    assert lists.parse("--methods", ["a:w=[1, 2],b"], str) == ["a:w=[1, 2]", "b"]
    with pytest.raises(FstlmError, match="--orders takes whole numbers"):
        lists.parse("--orders", ["2.5"], int)
