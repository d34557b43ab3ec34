import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm import FstlmError
from tests.lm import contract
from tests.lm.reference import Repeater, corpora, zipf_corpus

LINES, TEST = zipf_corpus(0, size=20), zipf_corpus(1, 20, size=22)


@pytest.fixture(scope="module")
def parts():
    return [fstlm.train(LINES), fstlm.train_classes(LINES, 4)]


def test_it_is_the_weighted_sum(parts):
    mixed = fstlm.mix(parts, [3, 1])
    for word, context in [("w3", "w1 w0"), ("new", "<s>"), ("</s>", "new w2")]:
        first, second = (part.prob(word, context) for part in parts)
        assert mixed.prob(word, context) == pytest.approx(0.75 * first + 0.25 * second, 1e-5)


@given(corpora(), corpora(("a", "b", "z")), corpora(("a", "z", "q")), st.sampled_from([0, 0.3, 5]))
def test_differing_vocabularies(first, second, test, weight):
    models = [fstlm.train(first).quantize(16), fstlm.train_classes(second, 2)]
    mixed = fstlm.mix(models, [weight, 1])
    contract.assert_consistent(mixed, test[:4])
    contract.assert_steps_as_it_scores(mixed, test)


def test_a_mixture_in_a_mixture(parts, tmp_path):
    nested = fstlm.mix([fstlm.train_classes(TEST, 3, 2), fstlm.mix(parts, [1, 1])], [1, 2])
    loaded = contract.reloaded(nested, tmp_path / "m.fstlm")
    assert np.array_equal(loaded.score_batch(TEST), nested.score_batch(TEST))
    assert loaded.info() == nested.info()
    contract.assert_steps_as_it_scores(loaded, TEST)


def test_fitted_weights_are_the_best(parts):
    best = fstlm.mix(parts, held_out=TEST).perplexity(TEST).perplexity
    for weight in (0.1, 0.5, 0.9):
        assert best < fstlm.mix(parts, [weight, 1 - weight]).perplexity(TEST).perplexity


def test_samples(parts):
    contract.assert_samples_follow(fstlm.mix(parts, [1, 1]), "w1", 1000)


def test_what_it_cannot_do(parts, tmp_path):
    with pytest.raises(FstlmError, match="distil"):
        fstlm.mix(parts, [1, 1]).save(tmp_path / "m.arpa")
    with pytest.raises(FstlmError, match="not finite-state"):
        fstlm.mix([parts[0], Repeater(parts[0])], [1, 1]).source()
    with pytest.raises(FstlmError, match="too many states"):
        fstlm.mix(parts * 8, [1] * 16).source()


@pytest.mark.parametrize("weights", [[], [1, 1], [-1, 2], [0.5, 0.25, 0.25], [np.nan, 1]])
def test_damaged_weights(parts, tmp_path, weights):
    part = fstlm.mix(parts, [1, 1]).to_part()
    part.settings = {"weights": weights}
    contract.assert_damage_is_found(part, tmp_path / "m.fstlm")


def test_as_the_source_of_a_corrector(tmp_path):
    lines = ["we caught two salmon", "we ate two salmon", "they caught one trout"] * 3
    classes = fstlm.train_classes(lines, 4)
    for lm in (classes, fstlm.mix([fstlm.train(lines), classes], [1, 1])):
        fstlm.Corrector(lm).save(tmp_path / "c.fstlm")
        corrector = fstlm.Corrector.load(tmp_path / "c.fstlm")
        assert corrector.correct("they cauhgt two salmom") == "they caught two salmon"
