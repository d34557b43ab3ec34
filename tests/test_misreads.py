"""Input that could give a plausible wrong answer gives the right one, or names the cause."""

import bz2
import lzma
import os
import pickle
import shutil
import signal
from collections import Counter
from compression import zstd

import numpy as np
import pytest

import fstlm
from fstlm import FstlmError, FstlmWarning
from fstlm.files import read_lines
from fstlm.lm.classes.files import read_classes, write_classes
from fstlm.parallel import on_cluster

LINES = ["A red hen, at last.", "A red fox ran.", "The hen ran, and ran."]


@pytest.mark.parametrize("tokens", ["chars", "words"])
@pytest.mark.parametrize("name", ["lm.arpa", "lm.fst", "lm.att", "lm.counts"])
def test_a_forgotten_tokeniser_is_asked_for(tmp_path, name, tokens):
    lm, path = fstlm.train(LINES, tokens=tokens), tmp_path / name
    (fstlm.count(LINES, tokens=tokens) if name == "lm.counts" else lm).save(path)

    def load(**named):
        if name == "lm.counts":
            return fstlm.estimate(fstlm.Counts.load(path, **named))
        return fstlm.load(path, **named)

    load().save(tmp_path / "again.fstlm")
    for forgetful in (load(), fstlm.load(tmp_path / "again.fstlm")):
        for call in (forgetful.score, forgetful.predict, lambda s, m=forgetful: m.perplexity([s])):
            with pytest.raises(FstlmError, match=f"--tokens {tokens}"):
                call(LINES[1])
    right = pytest.approx(lm.score(LINES[1]), abs=1e-4)
    assert load().score(" ".join(lm.tokenizer.split(LINES[1]))) == right
    assert load(tokens=tokens).score(LINES[1]) == right
    assert fstlm.load(tmp_path / "again.fstlm", tokens=tokens).score(LINES[1]) == right


def test_a_wrong_tokeniser_is_refused(tmp_path):
    fstlm.train(LINES, tokens="chars").save(tmp_path / "chars.fstlm")
    with pytest.raises(FstlmError, match="records that its tokens are chars, not whitespace"):
        fstlm.load(tmp_path / "chars.fstlm", tokens="whitespace")
    fstlm.train(LINES).save(tmp_path / "plain.arpa")
    with pytest.raises(FstlmError, match="not made with chars tokens"):
        fstlm.load(tmp_path / "plain.arpa", tokens="chars")
    assert fstlm.load(tmp_path / "plain.arpa").score("Some other words, unsplit.") < 0


@pytest.mark.parametrize(("library", "gap"), [(lzma, bytes(8)), (bz2, b""), (zstd, b"")])
def test_every_stream_of_a_compressed_file_is_read(tmp_path, library, gap):
    first, second, path = library.compress(b"one\n"), library.compress(b"two\n"), tmp_path / "text"
    path.write_bytes(first + gap + second + gap)
    assert list(read_lines(path)) == [(1, "one"), (2, "two")]
    for damaged in (second[:-3], b"?" + second[1:], second[:6] + bytes(9) + second[15:]):
        path.write_bytes(first + damaged)
        with pytest.raises(FstlmError, match="cut short or damaged"):
            list(read_lines(path))


@pytest.mark.parametrize("head", [b"Trie Language Model\3", b"\x11\0\0\0Darpa Trigram LM\0"])
def test_a_sphinx_binary_is_named(tmp_path, head):
    (tmp_path / "lm.bin").write_bytes(head + bytes(range(256)))
    with pytest.raises(FstlmError, match=r"Sphinx binary model; .* sphinx_lm_convert"):
        fstlm.load(tmp_path / "lm.bin")


def test_a_loaded_model_outlives_a_copy_over_its_file(tmp_path):
    fstlm.train(f"w{i} w{i % 7}" for i in range(5000)).save(tmp_path / "old.fstlm")
    fstlm.train(LINES).save(tmp_path / "new.fstlm")
    lm = fstlm.load(tmp_path / "old.fstlm")
    before = lm.score("w4321 w2")
    assert fstlm.load(tmp_path / "old.fstlm", mmap=True).score("w4321 w2") == before
    shutil.copyfile(tmp_path / "new.fstlm", tmp_path / "old.fstlm")
    assert lm.score("w4321 w2") == pickle.loads(pickle.dumps(lm)).score("w4321 w2") == before


def test_subwords_are_learned_from_long_lines():
    pytest.importorskip("sentencepiece")
    line = "".join(np.random.default_rng(0).choice(["にわとり", "きつね", "はしる"], 900))
    tokenizer = fstlm.learn_subwords(["a b", line], 30)
    assert len(tokenizer.split("にわとりきつね")) < 5


def test_comparing_other_vocabularies_warns():
    with pytest.warns(FstlmWarning, match="small has another vocabulary"):
        fstlm.compare(LINES, LINES, "witten-bell", models={"small": fstlm.train(LINES[:1])})


def test_interpolation_reports_and_takes_the_weights_of_the_sum():
    lm = fstlm.train(["a b c", "a b d", "b c"], 3, "interpolation", weights=[0.2, 0.3, 0.5])
    assert lm.provenance["weights"] == pytest.approx([0.2, 0.3, 0.5])
    assert lm.prob("c", "a b") == pytest.approx(0.2 * 2 / 11 + 0.3 * 2 / 3 + 0.5 / 2)
    fitted = fstlm.train(LINES, 3, "interpolation", held_out=["A red fox"], buckets=False)
    _, second, third = np.hstack(fitted.provenance["shares"])
    expected = [(1 - third) * (1 - second), (1 - third) * second, third]
    assert fitted.provenance["weights"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("order", [1, 3])
def test_counts_are_written_in_the_order_that_srilm_merges(tmp_path, order):
    lines = [*LINES, "é a-b a b", "a b"]
    fstlm.count(lines, order).save(tmp_path / "c.counts")
    padded = [f"<s> {line} </s>".encode().split() for line in lines]
    found = Counter(
        tuple(s[i : i + n])
        for s in padded
        for n in range(1, order + 1)
        for i in range(len(s) - n + 1)
    )
    rows = sorted([*found.items(), ((b"<unk>",), 0)])
    assert (tmp_path / "c.counts").read_bytes() == b"".join(
        b"%s\t%d\n" % (b" ".join(words), count) for words, count in rows
    )


def test_a_total_is_not_a_count(tmp_path):
    (tmp_path / "c").write_text("red\t5\nhen\t2\nTotal\t7\n")
    assert fstlm.Counts.load(tmp_path / "c").vocabulary[3:] == ["red", "hen"]
    (tmp_path / "c").write_text("red\t5\nhen\t2\nTotal\t3\n")
    assert fstlm.Counts.load(tmp_path / "c")["Total"] == 3


def test_no_word_of_a_class_table_is_a_formula(tmp_path):
    classes = dict.fromkeys(["=1+1", "-2", "@x", "+y", "'=z", "'s", "-", '="'], "=c")
    write_classes(tmp_path / "c.tsv", classes)
    cells = (tmp_path / "c.tsv").read_text().split()
    assert [cell for cell in cells if cell.lstrip('"')[0] in "=+-@"] == ["-"]
    assert read_classes(tmp_path / "c.tsv") == classes


def test_a_killed_worker_is_one_error():
    distributed = pytest.importorskip("distributed")
    with (
        pytest.importorskip("dask").config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.Client(n_workers=1, dashboard_address=None, silence_logs=50) as client,
        pytest.raises(FstlmError, match="Dask worker or the scheduler was lost"),
    ):
        list(on_cluster(client, lambda number: os.kill(os.getpid(), number), [signal.SIGKILL]))


def test_help_and_version_read_well(cli):
    assert cli("--version").stdout == f"fstlm {fstlm.__version__}\n"
    page = cli("train", "--help").stdout
    assert "train [OPTIONS] CORPUS...\n" in page and "--output FILE" in page
    assert not any(name in page for name in ("<bool>", "<int>", "<str>", "<path>", "<list"))


def test_a_character_model_takes_lists_of_characters_or_of_words():
    lm = fstlm.train(LINES, tokens="chars")
    for split in (list, lm.tokenizer.split, str.split):
        lists = [split(line) for line in LINES]
        assert fstlm.train(lists, tokens="chars").score("A hen.") == lm.score("A hen.")
        assert lm.perplexity(lists) == lm.perplexity(LINES)
