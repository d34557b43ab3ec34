import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm import FstlmError
from fstlm.lm.backoff.normalization import normalization_error
from tests.lm import reference
from tests.lm.reference import NORMALIZED, corpora, listed, worst_sum, zipf_corpus

LINES = zipf_corpus(0, size=15)


@pytest.mark.parametrize("smoothing", NORMALIZED)
@given(corpora(), st.integers(1, 4), st.integers(7, 60))
def test_a_pruned_model_is_normalised_closed_and_of_the_size_asked(smoothing, lines, order, size):
    model = fstlm.train(lines, order, smoothing)
    pruned = fstlm.prune(model, max_ngrams=size)
    assert sum(pruned.sizes) == min(size, sum(model.sizes))
    assert worst_sum(pruned) < 1e-5
    before, after = listed(model)[0], listed(pruned)[0]
    for ngram, logp in after.items():
        assert logp == pytest.approx(before[ngram], abs=1e-5)
        assert len(ngram) == 1 or (ngram[1:] in after and ngram[:-1] in after)


def test_a_threshold_removes_what_costs_less_than_it():
    model = fstlm.train(LINES, 2)
    chain = np.array([model.distribution([word]) for word in model.vocabulary])
    chain[2] = chain[1]
    history = np.linalg.matrix_power(chain, 200)[0]
    history[1] = history[2]
    bigrams = [ngram for ngram in listed(model)[0] if len(ngram) == 2]
    kept, unigrams = listed(fstlm.prune(model, threshold=2e-4))[0], model.distribution()
    assert 0.2 < sum(bigram in kept for bigram in bigrams) / len(bigrams) < 0.8
    for context, word in bigrams:
        p = model.distribution([context])
        stays = np.array([w != word and (context, w) in bigrams for w in model.vocabulary])
        q = np.where(stays, p, unigrams * p[~stays].sum() / unigrams[~stays].sum())
        loss = history[model.vocabulary.index(context)] * p[p > 0] @ np.log(p[p > 0] / q[p > 0])
        assert ((context, word) in kept) == (loss > 2e-4) or math.isclose(loss, 2e-4, rel_tol=0.03)


def test_an_imported_model_stays_normalised(tmp_path):
    fstlm.train(LINES, 3, "katz").save(tmp_path / "m.arpa")
    model = fstlm.load(tmp_path / "m.arpa")
    pruned = fstlm.prune(model, threshold=1e-4)
    assert model.sizes[0] < sum(pruned.sizes) < sum(model.sizes)
    assert worst_sum(pruned) < 1e-5


def test_an_unnormalised_model_keeps_its_sums():
    model = fstlm.train(LINES, 3, "stupid-backoff")
    same = fstlm.prune(model, threshold=0)
    assert same.score_batch(LINES) == pytest.approx(model.score_batch(LINES))
    pruned = fstlm.prune(model, max_ngrams=200)
    for ngram in (ngram for ngram in listed(pruned)[0] if len(ngram) > 1):
        sums = [each.distribution(ngram[:-1]).sum() for each in (model, pruned)]
        assert sums[0] == pytest.approx(sums[1], 1e-5)


def test_a_model_without_unk_is_pruned(arpa):
    entries = {"a": (0.5, 0.4), "b": (0.3, 1), "</s>": 0.2, "a b": 0.72, "b a": 0.5, "b b": 0.3}
    pruned = fstlm.prune(arpa({**entries, "b </s>": 0.2}), max_ngrams=6)
    assert [ngram for ngram in listed(pruned)[0] if len(ngram) > 1] == [("a", "b")]
    assert worst_sum(pruned) < 1e-6


def test_by_count(tmp_path):
    model, counts = fstlm.train(LINES, cutoffs=[0, 1, 2]), reference.count(LINES, 3)
    assert set(listed(model)[0]) == {("<unk>",), *(k for k, c in counts.items() if c >= len(k))}
    assert worst_sum(model) < 1e-5
    assert model.provenance["discounts"] == fstlm.train(LINES).provenance["discounts"]
    fstlm.train(LINES).save(tmp_path / "m.arpa")
    imported = fstlm.load(tmp_path / "m.arpa")
    later = fstlm.prune(imported, cutoffs=[0, 1, 2], counts=fstlm.count(LINES, 4))
    assert later.score_batch(LINES) == pytest.approx(model.score_batch(LINES), abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "one of"),
        ({"max_ngrams": 99, "threshold": 0.1}, "one of"),
        ({"cutoffs": [0, 1]}, "--counts"),
        ({"max_ngrams": 3}, "unigrams all stay"),
        ({"threshold": -1}, "threshold"),
        ({"threshold": math.nan}, "threshold"),
    ],
)
def test_bad_criteria(arguments, message):
    with pytest.raises(FstlmError, match=message):
        fstlm.prune(fstlm.train(["a b"]), **arguments)


@pytest.mark.parametrize("smoothing", ["stupid-backoff", "kneser-ney"])
def test_the_check_finds_the_worst_context(smoothing):
    model = fstlm.train(LINES, 3, smoothing).quantize(8)
    assert normalization_error(model) == pytest.approx(worst_sum(model), 1e-4)
