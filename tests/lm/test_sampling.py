import numpy as np
import pytest

import fstlm
from fstlm.lm.smoothing.estimators import ESTIMATORS
from tests.lm.contract import assert_samples_follow
from tests.lm.reference import zipf_corpus

LINES = zipf_corpus(0, 60, size=8)


@pytest.mark.parametrize("smoothing", ESTIMATORS)
@pytest.mark.parametrize(("order", "start"), [(1, ""), (3, ""), (4, "w1 w0")])
def test_samples_follow_every_estimator(smoothing, order, start):
    assert_samples_follow(fstlm.train(LINES, order, smoothing), start, 10_000)


def test_a_context_that_lists_nearly_all_of_its_suffix(arpa):
    """Redrawing would take millions of tries to find `b` or `c` after `<s>`."""
    unigrams = {"<s>": (1e-99, 1.25e5), "a": 1 - 4e-6, "b": 1e-6, "c": 3e-6}
    assert_samples_follow(arpa({**unigrams, "<s> a": 0.5}), "", 2000)


def test_temperature():
    assert_samples_follow(fstlm.train(LINES), "w1", 1000, temperature=2)


def test_tokens_in_bulk_are_the_sentences(monkeypatch):
    lm = fstlm.train(LINES)
    batches = list(lm.sample_tokens(9000, seed=3, max_tokens=5))
    words = [lm.vocabulary[number] for number in np.concatenate(batches).tolist()]
    monkeypatch.setattr("fstlm.parallel.cores", lambda: 1)
    sentences = lm.sample(9000, seed=3, max_tokens=5)
    assert words == " ".join(f"{sentence} </s>" for sentence in sentences).split()
    assert sentences[:50] != sentences[4096:4146]
    assert max(len(sentence.split()) for sentence in sentences) == 5


def test_a_sentence_longer_than_a_buffer(arpa):
    endless = arpa({"<s>": 1e-99, "a": 1})
    assert endless.sample(2, max_tokens=70_000) == [" ".join(["a"] * 70_000)] * 2
