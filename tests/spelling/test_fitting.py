import itertools
import math

import numpy as np
import pytest

import fstlm
from fstlm.spelling.model.weights import Costing, Weights
from fstlm.spelling.train.examples import Examples, marked
from fstlm.spelling.train.fitting import fit_network, fit_weights, loss


def examples(features, right):
    """One correction for each token, with these features by name."""
    rows, starts = np.zeros((len(right), len(Weights._fields)), np.float32), np.arange(len(right))
    for name, values in features.items():
        rows[:, Weights._fields.index(name)] = values
    return Examples(
        rows, np.zeros(len(right), np.float32), starts, starts + 1, np.array(right, bool)
    )


def test_posteriors_against_listing_every_path():
    spans = [(0, 1), (0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (5, 6)]
    costs, (starts, stops) = (
        np.random.default_rng(0).normal(size=7),
        map(np.array, zip(*spans, strict=True)),
    )
    paths = {
        chosen: math.exp(-costs[list(chosen)].sum())
        for size in range(8)
        for chosen in itertools.combinations(range(7), size)
        if all(stops[a] <= starts[b] for a, b in itertools.pairwise(chosen))
    }
    right, total = np.isin(range(7), (2, 6)), sum(paths.values())
    value, chances = loss(Examples(None, np.zeros(7), starts, stops, right), costs)
    assert value == pytest.approx(-math.log(paths[2, 6] / total))
    expected = [sum(p for chosen, p in paths.items() if arc in chosen) / total for arc in range(7)]
    assert chances.tolist() == pytest.approx(expected, abs=1e-6)


def test_a_weight_is_the_log_odds_against_its_corrections():
    found = examples({"error": 1}, [True] * 100 + [False] * 900)
    fitted = fit_weights(found, Costing(Weights()), ["error"], caution=1e-6)
    assert fitted == Weights(error=pytest.approx(math.log(9), abs=1e-2))


def test_a_network_learns_what_no_sum_can():
    a, b = np.random.default_rng(0).integers(0, 2, (2, 8000))
    found = examples({"split": a, "join": b}, a != b)
    network = fit_network(found, np.zeros(8000, np.float32), (16,), epochs=25)
    assert ((network(found.rows)[:, 0] < 0) == found.right).all()


def test_the_right_arcs_are_those_that_lead_to_the_intended_text():
    english = fstlm.Corrector.english()
    lattice = english.first_pass(["fine", "I saw teh the trian yester day alot", "a cup of tez"])
    right = marked(lattice, ["fine", "I saw the the train yesterday a lot", "a cup of tez"]).right
    words = [lattice.speller.words.key(entry) for entry in lattice.arcs["entry"][right]]
    assert words == ["the", "train", "yesterday", "a"]
