import gzip
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm import Counts, FstlmError, store
from tests.lm import reference
from tests.lm.reference import corpora, counted, zipf_corpus

ORDERS = st.integers(1, 6)


@given(corpora(), ORDERS)
def test_counting_matches_the_reference(lines, order):
    assert counted(fstlm.count(lines, order)) == reference.count(lines, order)


def test_counting_in_several_shards(treebank):
    lines = treebank["train"][:15000]
    counts, expected = fstlm.count(lines, 3), reference.count(lines, 3)
    assert sum(map(np.count_nonzero, counts.values[1:])) == len(expected)
    for ngram in list(expected)[::400]:
        assert counts[ngram] == expected[ngram]


def test_looking_up_a_count():
    counts = fstlm.count(["a b a b", "a c"], 2)
    assert [counts[g] for g in ("a b", ["<s>", "a"], "b c", "zebra", "zebra a")] == [2, 2, 0, 0, 0]
    assert (counts.sentences, counts.words) == (2, 6)
    with pytest.raises(FstlmError, match="from 1 to 2"):
        counts["a b a"]


@given(corpora(), corpora(("c", "d", "e", "f")), ORDERS)
def test_adding_is_counting_both(first, second, order):
    total = fstlm.count(first, order) + fstlm.count(second, order)
    assert counted(total) == reference.count(first + second, order)
    assert total.words == len(" ".join(first + second).split())


def test_unlike_counts_do_not_add():
    with pytest.raises(FstlmError, match=r"order 2 .* order 3"):
        fstlm.count(["a"], 2) + fstlm.count(["a"], 3)
    with pytest.raises(FstlmError, match="chars"):
        fstlm.count(["a"]) + fstlm.count(["a"], tokens="chars")


@given(corpora(), ORDERS, st.sampled_from([{"vocabulary": ["b", "a", "z"]}, {"min_count": 4}]))
def test_restricting_counts_is_counting_with_that_vocabulary(lines, order, rule):
    restricted, direct = (
        fstlm.count(lines, order).restricted(**rule),
        fstlm.count(lines, order, **rule),
    )
    assert counted(restricted) == counted(direct)
    assert set(restricted.vocabulary) == set(direct.vocabulary)


def test_cutoffs():
    lines = zipf_corpus(1)
    every = reference.count(lines, 4)
    expected = {k: c for k, c in every.items() if c > [0, 1, 2, 2][len(k) - 1]}
    assert counted(fstlm.count(lines, 4).cut([0, 1, 2])) == expected


def test_cutoffs_keep_what_longer_ngrams_need():
    kept = counted(fstlm.count(["a b c", "a b c", "d e"], 3).cut([0, 9, 1]))
    assert {("a", "b"), ("b", "c"), ("a", "b", "c")} <= set(kept)
    assert ("d", "e") not in kept


@pytest.mark.parametrize("cutoffs", [[], [1, 1], [0, -1], [0, 1, 1, 1]])
def test_bad_cutoffs(cutoffs):
    with pytest.raises(FstlmError, match="cut-offs"):
        fstlm.count(["a b"]).cut(cutoffs)


@pytest.mark.parametrize("name", ["c.counts", "c.txt.gz", "c.fstlm"])
def test_files_round_trip(tmp_path, name):
    lines = [*zipf_corpus(2), "12 3 été no\xa0break 12"]
    counts = fstlm.count(lines, 4, vocabulary=[*{*" ".join(lines).split(" ")}, "never"])
    counts.save(tmp_path / name)
    loaded = Counts.load(tmp_path / name)
    assert counted(loaded) == counted(counts)
    assert "never" in loaded.vocabulary and loaded.words == counts.words
    scores = [fstlm.estimate(c).score_batch(lines) for c in (counts, loaded)]
    assert scores[0] == pytest.approx(scores[1])


def test_text_is_srilms(tmp_path):
    fstlm.count(["a"] * 10, 2).save(tmp_path / "c.gz")
    assert gzip.decompress((tmp_path / "c.gz").read_bytes()).decode() == (
        "</s>\t10\n<s>\t10\n<s> a\t10\n<unk>\t0\na\t10\na </s>\t10\n"
    )


def test_reading_untidy_text(tmp_path):
    (tmp_path / "c").write_bytes(
        b"\xef\xbb\xbfa b  2\r\n\r\n<s> <s>\t4\nb\t7.0 \na b\t3\na 0.5e+01"
    )
    assert counted(Counts.load(tmp_path / "c")) == {("a", "b"): 5, ("a",): 5, ("b",): 7}


def test_lower_orders_that_are_left_out_are_implied(tmp_path):
    lines = [line for line in zipf_corpus(3) if " " in line]
    every = reference.count(lines, 3)
    text = "".join(f"{' '.join(k)}\t{c}\n" for k, c in every.items() if len(k) == 3)
    (tmp_path / "c").write_text(text)
    assert Counter(counted(Counts.load(tmp_path / "c"))) == every


@pytest.mark.parametrize("line", ["a b", "a\t-1", "a\t1.5", "7", "a\t" + "9" * 30, "a " * 40 + "1"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "c").write_text(f"a\t1\n\n{line}\n")
    with pytest.raises(FstlmError, match="line 3"):
        Counts.load(tmp_path / "c")


def test_files_that_hold_no_counts(tmp_path):
    (tmp_path / "empty").write_text("\n")
    with pytest.raises(FstlmError, match="no counts"):
        Counts.load(tmp_path / "empty")
    fstlm.train(["a b"]).save(tmp_path / "m.fstlm")
    with pytest.raises(FstlmError, match="not counts"):
        Counts.load(tmp_path / "m.fstlm")


@pytest.mark.parametrize("name", ["first2", "first3", "words2", "words3", "counts2"])
def test_inconsistent_binary_counts_are_refused(tmp_path, name):
    fstlm.count(zipf_corpus(4)).save(tmp_path / "c.fstlm")
    with store.opened(tmp_path / "c.fstlm") as root:
        arrays = root.parts["ngrams"].arrays
        arrays[name] = arrays[name].copy()
        arrays[name][5] = -7
    store.save(tmp_path / "bad.fstlm", root)
    with pytest.raises(FstlmError, match="damaged"):
        Counts.load(tmp_path / "bad.fstlm")
