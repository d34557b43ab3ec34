"""Fitting the weights to held-out pairs, by maximising expected BLEU.

Each round translates the pairs, draws good translations from each search, adds them to those of
earlier rounds, and moves the weights to favour the ones that are closest to the references.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from fstlm import progress
from fstlm.fst.compose import Product
from fstlm.jit import Array
from fstlm.parallel import ordered_map
from fstlm.text.vocabulary import EOS
from fstlm.transduction.translation.bleu import log_bleu, statistics
from fstlm.transduction.translation.features import Features
from fstlm.transduction.translation.phrase_pairs import PAD
from fstlm.transduction.translation.sentence import Sentence

_ROUNDS, _DRAWS, _BEAM = 4, 60, 5.0
_STEPS, _RATE = 80, 0.03
_SHARPNESS = 2.0
"""A candidate's probability is proportional to exp(-cost × this)."""


class _Candidates(NamedTuple):
    """Translations of one sentence."""

    features: Array
    """Candidates × (Features and then G's cost)."""
    statistics: Array


def _draw_paths(product: Product, random: np.random.Generator) -> Array:
    """Paths × steps, filled with -1 at the start. The first is the best, and the rest ever freer.

    A path is drawn from its end. A step is likelier the less it loses against the best way there.
    """
    steps, cost = product.steps, product.states["cost"]
    order = np.argsort(steps["after"], stable=True)
    first = np.searchsorted(steps["after"][order], np.arange(len(cost) + 1))
    loss = (cost[steps["before"]] + product.step_costs() - cost[steps["after"]])[order]
    temperatures = np.array([0.001, 0.5, 1.0, 2.0])
    running = np.append(0, np.cumsum(np.exp(-loss / temperatures[:, None])))
    row = np.ceil(np.linspace(0, len(temperatures) - 1, _DRAWS)).astype(int) * len(steps)
    state, columns = np.full(_DRAWS, product.finals()[0]), []
    while state.any():
        low, high = row + first[state], row + first[state + 1]
        drawn = running[low] + random.random(_DRAWS) * (running[high] - running[low])
        step = order[np.minimum(np.searchsorted(running, drawn, "right"), high) - 1 - row]
        columns.append(np.where(state > 0, step, -1))
        state = np.where(state > 0, steps["before"][step], 0)
    return np.column_stack(columns[::-1])


def _candidates(weights: Features, seed: int, pair: tuple[Sentence, list[str]]) -> _Candidates:
    sentence, reference = pair
    product, arcs, source = sentence.search(weights, _BEAM, keep_steps=True)
    drawn = _draw_paths(product, np.random.default_rng([seed, len(product.steps)]))
    path, steps = np.nonzero(drawn >= 0)[0], product.steps[drawn[drawn >= 0]]
    taken = product.lattice.arcs[steps["arc"]]
    lm_costs = steps["source_cost"] + source.prepaid[taken["label"]]
    features = np.column_stack([arcs.features(sentence.options, taken["tag"]), lm_costs])
    phrases, starts = source.phrases[taken["label"]], np.searchsorted(path, np.arange(_DRAWS))
    is_word = (phrases != PAD) & (phrases != EOS)
    lengths = np.add.reduceat(is_word.sum(axis=1), starts)
    found = statistics(phrases[is_word], lengths, sentence.numbers(reference))
    return _Candidates(np.add.reduceat(features, starts), found)


def _fit(weights: Features, pools: list[_Candidates], reference_words: int) -> Features:
    """Gradient ascent with Adam's step sizes. G's weight stays 1, so that costs stay in nats."""
    sizes = [len(pool.features) for pool in pools]
    starts = np.cumsum(sizes) - sizes
    features = np.concatenate([pool.features - pool.features[0] for pool in pools], dtype="f4")
    found = np.concatenate([pool.statistics for pool in pools], dtype="f4")
    vector = np.append(weights, 1)
    mean, square = np.zeros((2, len(vector)))
    for step in range(1, _STEPS + 1):
        costs = features @ (_SHARPNESS * vector).astype("f4")
        chance = np.exp(
            np.maximum(np.repeat(np.minimum.reduceat(costs, starts), sizes) - costs, -30)
        )
        chance /= np.repeat(np.add.reduceat(chance, starts), sizes)
        gain = found @ log_bleu(chance @ found, reference_words)[1].astype("f4")
        gain -= np.repeat(np.add.reduceat(chance * gain, starts), sizes)
        gradient = -(chance * gain) @ features
        mean += 0.2 * (gradient - mean)
        square += (gradient**2 - square) / step
        vector += _RATE * (1 - step / _STEPS) * mean / (np.sqrt(square) + 1e-9)
        vector[-1] = max(vector[-1], 0.2)
    return Features(*(vector[:-1] / vector[-1]).tolist())


def _merged(old: _Candidates, new: _Candidates) -> _Candidates:
    """Without repeats. Two candidates with the same features are the same."""
    features, found = (np.concatenate(both) for both in zip(old, new, strict=True))
    kept = np.unique((features @ np.sqrt(np.arange(features.shape[1]) + 2)).round(4), True)[1]
    return _Candidates(features[kept], found[kept])


def tune(pairs: list[tuple[Sentence, list[str]]]) -> tuple[Features, float]:
    """The best weights of any round, and their BLEU on these sentences and their references."""
    weights, reference_words = Features(), sum(len(reference) for _, reference in pairs)
    tried: list[tuple[Features, float]] = []
    pools: list[_Candidates] = []
    with progress.task("tuning weights", _ROUNDS + 1) as advance:
        for seed in range(_ROUNDS + 1):
            fresh = list(ordered_map(partial(_candidates, weights, seed), pairs))
            totals = np.sum([candidates.statistics[0] for candidates in fresh], axis=0)
            tried.append((weights, 100 * float(np.exp(log_bleu(totals, reference_words)[0]))))
            if seed < _ROUNDS:
                pools = list(map(_merged, pools or fresh, fresh, strict=True))
                weights = _fit(weights, pools, reference_words)
            advance(1)
    return max(tried, key=lambda attempt: attempt[1])
