"""Our files in the real programs, and theirs in ours."""

import re
import subprocess
import sys

import numpy as np
import pytest

import fstlm
from fstlm.fst.symbols import read_symbols, write_symbols
from tests.lm.formats.samples import (
    LN10,
    TRIGRAM,
    assert_same_scores,
    failure_score,
    loaded,
    sentences,
    trained,
)

HELD_OUT = sentences(1, 60)


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


@pytest.mark.parametrize("order", [1, 3, 5])
def test_kenlm_loads_our_arpa_and_gives_our_scores(tmp_path, order):
    kenlm, lm, lines = pytest.importorskip("kenlm"), trained(order), [*HELD_OUT, "w1 unseen"]
    lm.save(tmp_path / "lm.arpa")
    theirs = kenlm.Model(str(tmp_path / "lm.arpa"))
    scores = [sum(logp for logp, _, _ in theirs.full_scores(line)) for line in lines]
    np.testing.assert_allclose(lm.score_batch(lines), scores, rtol=0, atol=1e-4)


@pytest.mark.parametrize("order", [1, 3, 5])
def test_opengrm_finds_g_sound_and_gives_our_perplexity(tmp_path, peer, order):
    lm = trained(order)
    lm.save(tmp_path / "G.fst", symbols=tmp_path / "G.syms")
    report = peer("ngraminfo", "G.fst")
    assert re.search(r"well-formed +y\n", report) and re.search(r"normalized +y\n", report)
    assert re.search(rf"ngram order +{order}\n", report)
    write_lines(tmp_path / "test.txt", HELD_OUT)
    peer("farcompilestrings", "--symbols=G.syms", "--keep_symbols", "test.txt", "test.far")
    theirs = re.search(r"perplexity = (\S+)", peer("ngramperplexity", "G.fst", "test.far"))
    assert float(theirs[1]) == pytest.approx(lm.perplexity(HELD_OUT).perplexity, rel=1e-5)


@pytest.mark.parametrize("method", ["katz", "kneser_ney"])
def test_opengrms_models_load_and_its_counts_do_not(tmp_path, peer, method):
    write_lines(tmp_path / "train.txt", sentences(0, 300))
    peer("ngramsymbols", "train.txt", "syms")
    peer("farcompilestrings", "--symbols=syms", "--keep_symbols", "train.txt", "train.far")
    peer("ngramcount", "--order=4", "train.far", "counts.fst")
    peer("ngrammake", f"--method={method}", "counts.fst", "full.fst")
    peer("ngramshrink", "--target_number_of_ngrams=700", "full.fst", "shrunk.fst")
    peer("fstconvert", "--fst_type=const", "shrunk.fst", "const.fst")
    peer("fstprint", "shrunk.fst", "printed.txt")
    for name, source in [
        ("full.fst",) * 2,
        *((n, "shrunk.fst") for n in ["const.fst", "printed.txt"]),
    ]:
        peer("ngramprint", "--ARPA", source, "theirs.arpa")
        theirs = fstlm.load(tmp_path / "theirs.arpa")
        assert_same_scores(fstlm.load(tmp_path / name), theirs, HELD_OUT)
    with pytest.raises(fstlm.FstlmError, match="not probabilities"):
        fstlm.load(tmp_path / "counts.fst")


@pytest.mark.parametrize("order", [1, 3])
def test_ngramread_takes_our_arpa(tmp_path, peer, order):
    lm = trained(order)
    lm.save(tmp_path / "lm.arpa")
    peer("ngramread", "--ARPA", "lm.arpa", "G.fst")
    assert_same_scores(fstlm.load(tmp_path / "G.fst"), lm, HELD_OUT)


def test_ngramread_backs_off_from_a_history_whose_weight_is_one(tmp_path, peer):
    lm = loaded(tmp_path, TRIGRAM.replace("\tb\t-0.2", "\tb"))
    lm.save(tmp_path / "lm.arpa")
    peer("ngramread", "--ARPA", "lm.arpa", "G.fst")
    assert_same_scores(fstlm.load(tmp_path / "G.fst"), lm, ["b b", "a b b a"])


def arpa2fst(folder, **options):
    """kaldilm aborts the process on input that it dislikes."""
    pytest.importorskip("kaldilm")
    code = f"import kaldilm; kaldilm.arpa2fst('lm.arpa', 'theirs.fst', **{options!r})"
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("order", [2, 4])
def test_our_kaldi_g_scores_as_kaldilms_does(tmp_path, order):
    pynini, lm = pytest.importorskip("pynini"), trained(order)
    words = ["<eps>", *sorted(lm.vocabulary[3:]), "<unk>", "#0", "<s>", "</s>"]
    write_symbols(tmp_path / "words.txt", words)
    lm.save(tmp_path / "lm.arpa")
    lm.save(tmp_path / "ours.fst", format="kaldi")
    arpa2fst(tmp_path, disambig_symbol="#0", read_symbol_table="words.txt")
    for name in ("ours.fst", "theirs.fst"):
        g = pynini.Fst.read(str(tmp_path / name))
        wanted = pynini.I_LABEL_SORTED | pynini.I_DETERMINISTIC | pynini.NO_I_EPSILONS
        assert g.properties(wanted, True) == wanted
        scores = [
            failure_score(g, map(words.index, s.split()), words.index("#0")) for s in HELD_OUT
        ]
        np.testing.assert_allclose(scores, lm.score_batch(HELD_OUT), rtol=0, atol=1e-4)


@pytest.mark.parametrize("disambiguation", ["#0", ""])
@pytest.mark.parametrize("order", [1, 4])
def test_both_of_kaldis_forms_load(tmp_path, order, disambiguation):
    lm = trained(order)
    lm.save(tmp_path / "lm.arpa")
    if order > 1:
        # Histories that nothing continues are the ones that Kaldi folds away.
        lines = (tmp_path / "lm.arpa").read_text().split("\\4-grams:\n")
        kept = lines[1].splitlines(keepends=True)[:-2:3]
        text = re.sub(r"4=\d+", f"4={len(kept)}", lines[0])
        (tmp_path / "lm.arpa").write_text(f"{text}\\4-grams:\n{''.join(kept)}\n\\end\\\n")
    arpa2fst(tmp_path, disambig_symbol=disambiguation, write_symbol_table="words.txt")
    lines = [*HELD_OUT, *sentences(0, 60), "w1 unseen"]
    assert_same_scores(fstlm.load(tmp_path / "theirs.fst"), fstlm.load(tmp_path / "lm.arpa"), lines)


def test_openfst_compiles_our_text_to_the_same_machines(tmp_path, peer):
    lm, tables = trained(), ["--isymbols=G.syms", "--osymbols=G.syms"]
    lm.save(tmp_path / "G.fst", symbols=tmp_path / "G.syms")
    lm.save(tmp_path / "G.att", symbols=tmp_path / "G.syms")
    lm.save(tmp_path / "kaldi.fst", format="kaldi")
    lm.save(tmp_path / "k2.txt", format="k2")
    peer("fstcompile", *tables, "G.att", "compiled.fst")
    peer("fstisomorphic", "--delta=0", "compiled.fst", "G.fst")
    peer("fstcompile", "k2.txt", "compiled.fst")
    peer("fstisomorphic", "--delta=0", "compiled.fst", "kaldi.fst")
    assert list(read_symbols(tmp_path / "words.txt").values())[-3:] == ["#0", "<s>", "</s>"]


def test_hfst_reads_our_text(tmp_path, peer):
    lm = fstlm.train(["a cab", "a bad cab", "dab"], 2, tokens="chars")
    lm.save(tmp_path / "G.att", format="hfst")
    peer("hfst-txt2fst", "G.att", "-o", "G.hfst")
    found = peer("hfst-lookup", "-q", "G.hfst", stdin="a dab\n")
    costs = [float(line.split("\t")[2]) for line in found.splitlines() if line]
    # In an interpolated bigram, the cheapest way through the epsilons is the exact one.
    assert min(costs) == pytest.approx(-LN10 * lm.score("a dab"), abs=1e-4)
