"""Labels, symbol tables and reserved words, and machines that are no n-gram model."""

import numpy as np
import pytest

import fstlm
from fstlm.fst import binary
from fstlm.fst.symbols import read_symbols, write_symbols
from tests.lm.formats.samples import (
    LN10,
    TRIGRAM,
    assert_same_scores,
    loaded,
    sentences,
    strings,
    trained,
)

LINES = strings("ab", 4)


@pytest.fixture
def lm(tmp_path):
    return loaded(tmp_path, TRIGRAM)


def test_text_of_a_hand_worked_model(tmp_path, lm):
    lm.save(tmp_path / "G.att")
    rows = [line.split("\t") for line in (tmp_path / "G.att").read_text().splitlines()]
    found = {" ".join(row[:-1]): -float(row[-1]) / LN10 for row in rows}
    # States: 0 <s>, 1 the empty history, 2 a, 3 b, 4 <s> a, 5 a b.
    assert rows[0][0] == "0"
    assert found == pytest.approx(
        {
            **{"0 1 <epsilon> <epsilon>": -0.5, "0 4 a a": -0.2},
            **{"1 1 <unk> <unk>": -1.5, "1 2 a a": -0.4, "1 3 b b": -0.6, "1": -0.7},
            **{"2 1 <epsilon> <epsilon>": -0.3, "2 5 b b": -0.3},
            **{"3 1 <epsilon> <epsilon>": -0.2, "3 2 a a": -0.5, "3": -0.35},
            **{"4 2 <epsilon> <epsilon>": -0.1, "4 5 b b": -0.05},
            **{"5 3 <epsilon> <epsilon>": -0.25, "5": -0.15},
        }
    )


def test_kaldi_writes_words_beside_g_when_there_are_none(tmp_path, lm):
    lm.save(tmp_path / "G.fst", format="kaldi")
    words = (tmp_path / "words.txt").read_text()
    assert words == "<eps> 0\n<unk> 1\na 2\nb 3\n#0 4\n<s> 5\n</s> 6\n"
    machine, inputs, outputs = binary.read(tmp_path / "G.fst")
    assert inputs is outputs is None
    assert set(machine.arcs[["ilabel", "olabel"]].tolist()) == {(1, 1), (2, 2), (3, 3), (4, 0)}


@pytest.mark.parametrize("format", ["kaldi", "k2", "openfst", "att"])
def test_an_existing_table_is_adopted_and_left_alone(tmp_path, format):
    lm, path = trained(), tmp_path / "mine.txt"
    words = ["<UNK>", "spare", *sorted(lm.vocabulary[3:]), "#0"]
    write_symbols(path, {0: "<eps>"} | {7 * i: word for i, word in enumerate(words, 1)})
    before = path.read_bytes()
    lm.save(tmp_path / "G", format=format, symbols=path)
    assert path.read_bytes() == before
    assert_same_scores(fstlm.load(tmp_path / "G", symbols=path), lm, [*sentences(1, 50), "x"])
    if format in ("kaldi", "openfst"):
        machine, inputs, _ = binary.read(tmp_path / "G")
        assert inputs == (read_symbols(path) if format == "openfst" else None)
        same_state = np.diff(machine.sources()) == 0
        assert (np.diff(machine.arcs["ilabel"])[same_state] > 0).all()


def test_a_table_that_lacks_words_is_an_error_that_lists_them(tmp_path):
    write_symbols(tmp_path / "words.txt", ["<eps>", "<unk>", "red"])
    with pytest.raises(fstlm.FstlmError, match=r"words.txt lacks 3 .*: #0, (fox, hen|hen, fox);"):
        fstlm.train(["red fox", "red hen"]).save(tmp_path / "G.fst", format="kaldi")
    assert not (tmp_path / "G.fst").exists()


def test_a_table_without_unk_warns_and_keeps_other_scores(tmp_path, lm):
    write_symbols(tmp_path / "words.txt", ["<eps>", "b", "a", "#0"])
    with pytest.warns(fstlm.FstlmWarning, match="no <unk>"):
        lm.save(tmp_path / "G.fst", format="kaldi")
    assert_same_scores(fstlm.load(tmp_path / "G.fst"), lm, LINES)


def test_k2_warns_of_words_after_the_disambiguation_symbol(tmp_path, lm):
    write_symbols(tmp_path / "words.txt", ["<eps>", "#0", "<unk>", "a", "b"])
    with pytest.warns(fstlm.FstlmWarning, match="after #0"):
        lm.save(tmp_path / "G.txt", format="k2")
    assert (tmp_path / "G.txt").read_text().startswith("0\t1\t1\t0\t1.1512925")


@pytest.mark.parametrize(
    ("word", "refusing"),
    [
        ("<epsilon>", {"openfst", "att", "hfst"}),
        ("<eps>", {"kaldi", "k2", "att", "hfst"}),
        ("#0", {"kaldi", "k2"}),
        ("@0@", {"att", "hfst"}),
        ("x@_TAB_@y", {"hfst"}),
        ("@P.CASE.UP@", {"hfst"}),
        ("@-@", set()),
        ("<UNK>", set()),
    ],
)
def test_reserved_word_is_refused_or_survives(tmp_path, word, refusing):
    lm = fstlm.train([f"a {word} b", "b a"], 2)
    for format in ("openfst", "kaldi", "att", "k2", "hfst"):
        if format in refusing:
            with pytest.raises(fstlm.FstlmError, match=f"reserves: {word};"):
                lm.save(tmp_path / "G", format=format)
        else:
            lm.save(tmp_path / "G", format=format)
            assert_same_scores(fstlm.load(tmp_path / "G"), lm, strings(["a", word, "x"], 2))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("G.fst", {"format": "htk"}, "unknown format 'htk'"),
        ("lm.arpa", {"symbols": "words.txt"}, "has no symbol table"),
        ("words.txt", {"format": "kaldi"}, "also the symbol table"),
    ],
)
def test_bad_options(tmp_path, lm, name, options, message):
    with pytest.raises(fstlm.FstlmError, match=message):
        lm.save(tmp_path / name, **options)
    assert not (tmp_path / name).exists()


def test_bare_labels_need_the_right_table(tmp_path, lm):
    lm.save(tmp_path / "G.fst", format="kaldi", symbols=tmp_path / "mine.txt")
    with pytest.raises(fstlm.FstlmError, match=r"no words\.txt beside it"):
        fstlm.load(tmp_path / "G.fst")
    write_symbols(tmp_path / "words.txt", ["<eps>", "<unk>", "a", "b", "c", "#0"])
    with pytest.raises(fstlm.FstlmError, match=r"does not fit .*words.txt, where label 4"):
        fstlm.load(tmp_path / "G.fst")
    assert_same_scores(fstlm.load(tmp_path / "G.fst", symbols=tmp_path / "mine.txt"), lm, LINES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1 a a\n1 2 b b\n2\n", "lacks its proper back-off arc"),
        ("0 0 a b 1\n0 1\n", "not an acceptor"),
        ("0 0 a a -2\n0 -1\n", "not probabilities"),
        ("0 1 <eps> <eps> 1\n1 0 <eps> <eps> 1\n1 1 a a 1\n", "never end"),
        ("0 1 a a 1\n0 1 b b 1\n0 1\n1 0 <eps> <eps> 1\n", "does not lead to its history"),
        ("0 1 a\n1\n", "line 1: expected .*--acceptor"),
        ("0 0 a a 1\n0 0 b b x\n", "line 2: expected"),
        ("0 2000000000 a a 1\n", "state numbered 2,000,000,000"),
    ],
)
def test_other_machines_are_refused(tmp_path, text, message):
    (tmp_path / "G.att").write_text(text)
    with pytest.raises(fstlm.FstlmError, match=f"G.att.*{message}"):
        fstlm.load(tmp_path / "G.att")


def test_text_as_editors_save_it(tmp_path, lm):
    lm.save(tmp_path / "G.att")
    text = (tmp_path / "G.att").read_text().replace("\t", "  ").replace("\n", " \r\n\r\n")
    (tmp_path / "G.att").write_bytes(("\ufeff\r\n" + text.rstrip()).encode())
    assert_same_scores(fstlm.load(tmp_path / "G.att"), lm, LINES)
