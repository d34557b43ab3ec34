import math
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm import FstlmError, FstlmWarning
from fstlm.lm.smoothing.count_statistics import simple_good_turing
from fstlm.lm.smoothing.estimators import ESTIMATORS
from tests.lm import reference
from tests.lm.reference import NORMALIZED, corpora, worst_sum, zipf_corpus

LINES = zipf_corpus(0, sentences=500, size=400)
CONTEXTS = [(), ("w0",), ("<s>",), ("<s>", "w1"), ("w0", "w1"), ("w9", "w0"), ("w7", "zebra")]


def assert_matches(model, counts, step):
    words = [word for word in model.vocabulary if word != "<s>"]
    for context in CONTEXTS:
        expected = reference.recursive(counts, words, context, step)
        found = np.delete(model.distribution(context), 1)
        assert found == pytest.approx([expected[word] for word in words], rel=1e-4)


@pytest.mark.parametrize("smoothing", NORMALIZED)
@given(corpora(), st.integers(1, 4))
def test_every_context_sums_to_one(smoothing, lines, order):
    assert worst_sum(fstlm.train(lines, order, smoothing)) < 1e-5


@pytest.mark.parametrize("smoothing", sorted(set(ESTIMATORS) - {"mle"}))
@given(corpora(), st.integers(1, 4))
def test_every_word_is_possible(smoothing, lines, order):
    logp, backoff = reference.listed(fstlm.train(lines, order, smoothing))
    del logp["<s>",]
    assert np.isfinite([*logp.values(), *backoff.values()]).all()


@pytest.mark.parametrize("smoothing", sorted(set(NORMALIZED) - {"add-alpha", "interpolation"}))
def test_cut_counts_still_give_a_normalised_model(smoothing):
    counts = fstlm.count(zipf_corpus(1, size=12), 3).cut([0, 1, 3])
    assert worst_sum(fstlm.estimate(counts, smoothing)) < 1e-5


@pytest.mark.parametrize(
    ("smoothing", "options", "how_many"),
    [
        ("absolute", {}, 1),
        ("absolute", {"discounts": 3}, 3),
        ("kneser-ney", {}, 3),
        ("kneser-ney", {"discounts": 1}, 1),
        ("kneser-ney-backoff", {}, 1),
    ],
)
def test_absolute_discounts_match_the_reference(smoothing, options, how_many):
    counts = reference.count(LINES, 3)
    if smoothing != "absolute":
        counts = reference.continuation_counts(counts, 3)
    tally = reference.Counter((len(k), c) for k, c in counts.items() if k != ("<s>",))

    def discount(order, c):
        c, y = min(c, how_many), tally[order, 1] / (tally[order, 1] + 2 * tally[order, 2])
        return c - (c + 1) * y * tally[order, c + 1] / tally[order, c]

    step = reference.discounting(discount, blend=not smoothing.endswith("backoff"))
    assert_matches(fstlm.train(LINES, 3, smoothing, **options), counts, step)


def test_a_fixed_discount():
    model = fstlm.train(LINES, 3, "absolute", discount=0.75)
    assert_matches(model, reference.count(LINES, 3), reference.discounting(lambda *_: 0.75, True))


def test_katz_matches_the_reference():
    model = fstlm.train(LINES, 3, "katz")
    taken = model.provenance["discounts"]
    step = reference.discounting(lambda k, c: taken[k - 1][min(c, len(taken[k - 1])) - 1], False)
    assert_matches(model, reference.count(LINES, 3), step)


def test_katz_discounts_free_what_the_singletons_count():
    counts = fstlm.count(LINES, 3)
    taken = fstlm.estimate(counts, "katz").provenance["discounts"][2]
    n = np.bincount(counts.values[3])
    assert len(taken) > 2 and taken[-1] == 0
    assert np.dot(taken, n[1 : len(taken) + 1]) == pytest.approx(n[1])
    assert taken[0] / taken[1] == pytest.approx((1 - 2 * n[2] / n[1]) / (2 - 3 * n[3] / n[2]))


def test_witten_bell_matches_the_reference():
    def step(order, seen, lower):
        total = sum(seen.values()) + len(seen)
        return {word: (seen.get(word, 0) + len(seen) * q) / total for word, q in lower.items()}

    assert_matches(fstlm.train(LINES, 3, "witten-bell"), reference.count(LINES, 3), step)


def test_interpolation_matches_the_reference():
    weights = [0.9, 0, 0.3]

    def step(order, seen, lower):
        own, total = weights[order - 1], sum(seen.values())
        return {word: own * seen.get(word, 0) / total + (1 - own) * q for word, q in lower.items()}

    model = fstlm.train(LINES, 3, "interpolation", weights=weights)
    assert_matches(model, reference.count(LINES, 3), step)


def test_good_turing_matches_the_reference():
    model, counts = fstlm.train(LINES, 3, "good-turing"), reference.count(LINES, 3)
    adjusted, size = model.provenance["adjusted_counts"][2], len(model.vocabulary) - 1
    trigrams = {k: c for k, c in counts.items() if len(k) == 3}
    unseen = len({k[:2] for k in trigrams}) * size - len(trigrams)
    assert adjusted[0] == pytest.approx(list(trigrams.values()).count(1) / unseen)
    raw = [counts["w0", "w0", word] for word in model.vocabulary if word != "<s>"]
    assert max(raw) > len(adjusted)
    stars = np.array([adjusted[c] if c < len(adjusted) else c for c in raw])
    assert np.delete(model.distribution("w0 w0"), 1) == pytest.approx(stars / stars.sum(), rel=1e-4)


def test_simple_good_turing_trusts_large_tallies_and_fills_holes():
    tally = {1: 20000, 2: 2000, 3: 900, 4: 500, 6: 200, 7: 150, 12: 160, 30: 100}
    adjusted = simple_good_turing(np.repeat(list(tally), list(tally.values())), 10)
    assert adjusted[0] == pytest.approx(2 * 2000 / 20000)
    assert all(c - 2 < star < c for c, star in enumerate(adjusted, 1))


def test_good_turing_when_every_count_is_one():
    model = fstlm.train(["a b c"], 2, "good-turing")
    assert model.prob("b", "a") > model.prob("c", "a") > 0


def test_add_one():
    model = fstlm.train(["a b", "a c"], 2, "add-alpha", alpha=1)
    assert model.prob("b", "a") == pytest.approx(2 / 7)
    assert model.prob("a", "a") == pytest.approx(1 / 7)
    deeper = fstlm.train(["a b", "a c"], 4, "add-alpha", alpha=1)
    assert deeper.prob("a", "<s>") == pytest.approx(3 / 7)
    assert deeper.prob("b", "<s> a") == pytest.approx(2 / 7)


def test_maximum_likelihood_says_that_it_fails():
    model = fstlm.train(["a b", "a c", "a c"], 2, "mle")
    assert (model.prob("c", "a"), model.prob("a", "a")) == (pytest.approx(2 / 3), 0)
    with pytest.warns(FstlmWarning, match="probability 0"):
        assert model.perplexity(["a a"]).perplexity == math.inf


def test_stupid_backoff_is_marked():
    model = fstlm.train(["a b c", "d b e", "d b e"], 3, "stupid-backoff")
    assert model.prob("c", "a b") == pytest.approx(1)
    assert model.prob("e", "a b") == pytest.approx(0.4 * 2 / 3)
    assert model.prob("d", "a b") == pytest.approx(0.4 * 0.4 * model.prob("d"))
    assert model.info()["normalized"] is False and not fstlm.describe(model)["normalized"]
    with pytest.warns(FstlmWarning, match="not normalised"):
        model.perplexity(["a b"])


@pytest.mark.parametrize("smoothing", ESTIMATORS)
def test_an_unseen_context_gets_the_lower_order(smoothing):
    model = fstlm.train(LINES, 3, smoothing)
    found = model.distribution("zebra w1")
    assert found == pytest.approx(model.distribution("w1"))
    assert (len(set(found[found > 0])) == 1) == (smoothing in ("add-alpha", "good-turing"))


@pytest.mark.parametrize("smoothing", ["add-alpha", "good-turing", "interpolation", "katz"])
def test_scottish_beer(smoothing):
    lines = ["Scottish beer sells", "beer drinkers sing", "meat eaters sing"]
    model = fstlm.train(lines, 3, smoothing)
    drinkers, eaters = (model.prob(word, "Scottish beer") for word in ("drinkers", "eaters"))
    if smoothing in ("add-alpha", "good-turing"):
        assert drinkers == pytest.approx(eaters)
    else:
        assert drinkers > 2 * eaters


@pytest.mark.parametrize("smoothing", ["kneser-ney", "kneser-ney-backoff", "absolute"])
def test_york_is_unlikely_in_a_new_context(smoothing):
    lines = ["New York"] * 6 + [f"{word} food" for word in "abcdef"] + ["we like it"]
    model = fstlm.train(lines, 2, smoothing)
    ratio = model.prob("food", "like") / model.prob("York", "like")
    assert ratio == pytest.approx(1) if smoothing == "absolute" else ratio > 3


def test_fitted_alpha_is_the_best_on_the_held_out_text():
    held = zipf_corpus(9, size=400)
    model = fstlm.train(LINES, 2, "add-alpha", held_out=held)
    for factor in (0.8, 1.25):
        other = fstlm.train(LINES, 2, "add-alpha", alpha=factor * model.provenance["alpha"])
        assert model.perplexity(held).perplexity < other.perplexity(held).perplexity


def test_fitted_weights_are_the_best_on_the_held_out_text():
    held = zipf_corpus(9, size=400)

    def perplexity(**options):
        model = fstlm.train(LINES, 3, "interpolation", **options)
        return model.perplexity(held).perplexity, np.hstack(model.provenance["shares"])

    best, weights = perplexity(held_out=held, buckets=False)
    for change in (*np.eye(3), *-np.eye(3)):
        assert best < perplexity(weights=np.clip(weights + 0.04 * change, 0, 1))[0]
    assert perplexity(held_out=held)[0] < best


@pytest.mark.parametrize(
    ("smoothing", "key"), [("add-alpha", "alpha"), ("interpolation", "weights")]
)
def test_setting_text_aside_is_training_without_it(smoothing, key):
    counts = fstlm.count(LINES, 3)
    with pytest.warns(FstlmWarning, match="50 of the 500 sentences were set aside"):
        model = fstlm.estimate(counts, smoothing)
    held = [line for i, line in enumerate(LINES) if i % 50 >= 45]
    rest = [line for i, line in enumerate(LINES) if i % 50 < 45]
    with warnings.catch_warnings(action="error"):
        other = fstlm.train(rest, 3, smoothing, held_out=held, vocabulary=counts.vocabulary)
    found, expected = (
        np.hstack([*np.array(m.provenance[key], object).flat]) for m in (model, other)
    )
    assert found == pytest.approx(expected)
    assert model.provenance["sentences"] == 500


def test_held_out_text_is_not_ignored_in_silence():
    with pytest.warns(FstlmWarning, match="not used"):
        fstlm.train(LINES, 2, "add-alpha", alpha=1, held_out=LINES)


def test_counts_without_sentences_ask_for_held_out_text():
    with pytest.raises(FstlmError, match="--held-out"):
        fstlm.estimate(fstlm.count(LINES).cut([0]), "interpolation")


@pytest.mark.parametrize(
    ("smoothing", "options", "message"),
    [
        ("laplace", {}, "choose from mle, add-alpha"),
        ("katz", {"alpha": 1}, "it is for add-alpha, stupid-backoff"),
        ("katz", {"held_out": ["a"]}, "it is for add-alpha, interpolation"),
        ("absolute", {"colour": 1}, "it takes discounts, discount"),
        ("add-alpha", {"alpha": 0}, "alpha must be"),
        ("add-alpha", {"alpha": math.nan}, "alpha must be"),
        ("add-alpha", {"held_out": [" "]}, "held-out text has no words"),
        ("stupid-backoff", {"alpha": 2}, "at most 1"),
        ("interpolation", {"weights": [0.5]}, "needs 3 weights"),
        ("interpolation", {"weights": [0.5, 2, 0.5]}, "from 0 to 1"),
        ("kneser-ney", {"discounts": 2}, "1 or 3"),
        ("kneser-ney", {"discount": 1.5}, "below 1"),
    ],
)
def test_bad_options(smoothing, options, message):
    with pytest.raises(FstlmError, match=message):
        fstlm.train(["a b"], 3, smoothing, **options)
