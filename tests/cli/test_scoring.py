import gzip
import json
import subprocess
import sys
from dataclasses import asdict

import pytest

import fstlm


@pytest.fixture
def model(tmp_path):
    model = fstlm.train(["the cat sat", "the cat ran", "the cow sat"])
    model.save(tmp_path / "m.fstlm")
    return model


def test_score_keeps_a_line_for_each_line(cli, model):
    printed = cli("score", "m.fstlm", stdin="the cat\n\nzebra").stdout.splitlines()
    assert printed == [f"{model.score(line):.6f}" for line in ("the cat", "", "zebra")]


def test_score_per_word(cli, model):
    printed = cli("score", "m.fstlm", "--per-word", stdin="the cat moos\n").stdout
    rows = [line.split("\t") for line in printed.removesuffix("\n\n").split("\n")]
    assert [[row[0], *row[2:]] for row in rows] == [
        ["the", "2"],
        ["cat", "3"],
        ["moos", "1", "unknown"],
        ["</s>", "1"],
    ]
    assert sum(float(row[1]) for row in rows) == pytest.approx(model.score("the cat moos"))


def test_perplexity(cli, model):
    printed = cli("perplexity", "m.fstlm", "--json", stdin="the zebra sat\n").stdout
    assert json.loads(printed) == asdict(model.perplexity(["the zebra sat"]))


def test_predict(cli, model):
    printed = cli("predict", "m.fstlm", "<s>", "the", "--prefix", "c").stdout
    assert printed == "".join(f"{w}\t{model.prob(w, '<s> the'):.6g}\n" for w in ("cat", "cow"))


def test_sample(cli, model):
    printed = cli("sample", "m.fstlm", "-n", 4, "--seed", 7, "--start", "the").stdout
    assert printed.splitlines() == model.sample(4, seed=7, start="the")


def test_info(cli, model):
    fields = json.loads(cli("info", "m.fstlm", "--json").stdout)
    assert fields["ngrams"] == [8, 8, 8] and fields["discounts"] == model.provenance["discounts"]
    assert fields["normalized"] and fields["normalization_error"] < 1e-6


def test_score_answers_a_line_before_the_next_arrives(cli, model, tmp_path):
    command = [sys.executable, "-m", "fstlm", "score", "m.fstlm"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        print("a b", file=process.stdin, flush=True)
        assert process.stdout.readline() == cli("score", "m.fstlm", stdin="a b").stdout


def test_a_pipe_may_be_compressed(cli, model):
    packed = cli("score", "m.fstlm", stdin=gzip.compress(b"a b\nb\n"))
    assert packed.stdout == cli("score", "m.fstlm", stdin="a b\nb\n").stdout


def test_the_encoding_is_that_of_the_text_and_never_garbles_the_model(cli, tmp_path):
    (tmp_path / "text").write_text("café noir\n", "latin-1")
    cli("train", "text", "--encoding", "latin-1", "-o", "m.arpa")
    asked = ["perplexity", "m.arpa", "text", "--encoding", "latin-1", "--json"]
    assert json.loads(cli(*asked).stdout)["oov"] == 0
    (tmp_path / "m.arpa").write_text((tmp_path / "m.arpa").read_text("utf-8"), "latin-1")
    assert "--encoding to fstlm convert" in cli(*asked, ok=False).stderr
    cli("convert", "m.arpa", "m.arpa", "--encoding", "latin-1")
    assert json.loads(cli(*asked).stdout)["oov"] == 0
