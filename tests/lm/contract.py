"""What every kind of model has to do, as checks that the tests of each kind call."""

import math
from collections import Counter

import numpy as np
import pytest

import fstlm
from fstlm import store
from fstlm.fst.compose import Lattice, compose


def assert_consistent(model, sentences):
    """Scores of a whole batch are those of the next-word distributions, which sum to 1."""
    expected = []
    for sentence in sentences:
        words = ["<s>", *sentence.split(), "</s>"]
        rows = [model.distribution(words[:i]) for i in range(1, len(words))]
        assert [row.sum() for row in rows] == pytest.approx([1] * len(rows), abs=1e-4)
        numbers = model.vocabulary.numbers(words[1:])
        expected.append(sum(math.log10(row[n]) for row, n in zip(rows, numbers, strict=True)))
    assert model.score_batch(sentences) == pytest.approx(expected, rel=1e-4, abs=1e-4)


def assert_steps_as_it_scores(model, sentences):
    """One path through all the sentences, so that `</s>` has to lead back to the start."""
    labels = model.vocabulary.numbers(" ".join(f"{s} </s>" for s in sentences).split())
    nodes, zeros = np.arange(len(labels)), np.zeros(len(labels))
    chain = Lattice.from_arcs(len(labels) + 1, nodes, nodes + 1, labels, zeros, nodes)
    product = compose(chain, model.source())
    (end,) = product.states[product.finals()]
    assert end["inner"] == model.source().start
    assert end["cost"] == pytest.approx(-math.log(10) * model.score_batch(sentences).sum(), 1e-5)


def assert_samples_follow(model, start, n=20_000, temperature=1.0):
    """The first two words, to within five standard deviations."""

    def after(words):
        p = model.distribution(f"<s> {words}") ** (1 / temperature)
        return [(w, share) for w, share in zip(model.vocabulary, p / p.sum(), strict=True) if share]

    expected = Counter()
    for first, p in after(start):
        for second, q in [("", 1)] if first == "</s>" else after(f"{start} {first}"):
            expected[" ".join(f"{start} {first} {second}".replace("</s>", "").split())] += p * q
    drawn = Counter(model.sample(n, seed=0, start=start, max_tokens=2, temperature=temperature))
    assert drawn.keys() <= expected.keys()
    for sentence, p in expected.items():
        assert abs(drawn[sentence] - n * p) < 5 * math.sqrt(n * p) + 2, sentence


def reloaded(model, path):
    model.save(path)
    return fstlm.load(path)


def assert_damage_is_found(part, path):
    store.save(path, part)
    with pytest.raises(fstlm.FstlmError, match="is damaged"):
        fstlm.load(path)
