"""Recursive interpolation of all orders (Jelinek and Mercer, 1980), ending in 1 / V.

    P(w | h) = lambda(h) c(hw) / c(h) + (1 - lambda(h)) P(w | h')

Histories of one length share a lambda if their counts c(h) fall into one bucket.

Multiplied out, this is a weighted sum of the orders' relative frequencies. Those weights, which sum
to 1, are what a model reports as `weights`; the lambdas above are its `shares`.
"""

from collections.abc import Sequence

import numpy as np

from fstlm import workspace
from fstlm.errors import FstlmError
from fstlm.jit import Array
from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.discounting import Estimate, event_counts, interpolated, outcomes, split
from fstlm.lm.smoothing.held_out import Events, HeldOut
from fstlm.lm.trie.operations import context_counts
from fstlm.parallel import slices

_BUCKETS_AN_OCTAVE = 2
_MOST_ROUNDS, _SETTLED = 200, 1e-3
_LEAST_WEIGHT, _ROUNDING = 1e-12, 1e-5


def _bucket(totals: Array, buckets: bool) -> Array:
    octaves = np.log2(np.maximum(totals, 1), dtype=np.float32)
    return (octaves * (_BUCKETS_AN_OCTAVE * buckets)).astype(np.intp)


def _fit(events: Events, size: int, buckets: bool) -> list[Array]:
    """Expectation maximisation. Returns the lambdas by order from 1, and by bucket.

    One imagined token on each side keeps a lambda away from 0 and 1. A bucket that the text never
    meets takes its lambda from its neighbours.
    """
    seen, bucket = events.totals > 0, _bucket(events.totals, buckets)
    frequency = events.counts / np.maximum(events.totals, 1)
    weights = np.full((len(bucket), bucket.max() + 1), 0.5)
    for _ in range(_MOST_ROUNDS):
        before, p, stopping = weights.copy(), np.full(seen.shape[1], 1 / size), []
        for k, row in enumerate(weights):
            weight = row[bucket[k]] * seen[k]
            own = weight * frequency[k]
            p = own + (1 - weight) * p
            stopping.append(own / p)
        reaching = np.ones(len(p))
        for k in reversed(range(len(weights))):
            stopped = reaching * stopping[k]
            used = np.bincount(bucket[k], stopped, weights.shape[1])
            offered = np.bincount(bucket[k], reaching * seen[k], weights.shape[1])
            weights[k] = (used + 1) / (offered + 2)
            reaching -= stopped
        if np.abs(weights - before).max() < _SETTLED:
            break
    fitted = []
    for k, row in enumerate(weights):
        met = np.flatnonzero(np.bincount(bucket[k][seen[k]])) if seen[k].any() else np.zeros(1, int)
        fitted.append(np.interp(np.arange(met[-1] + 1), met, row[met]))
    return fitted


def _weights(shares: Array) -> list[float]:
    """From shares by order and token, each order's mean weight. Order 1 takes all that is left."""
    reaching = np.cumprod(1 - shares[:0:-1], axis=0)[::-1]
    reaching = np.vstack([reaching, np.ones(shares.shape[1])])
    return np.diff(reaching.mean(axis=1), prepend=0).round(6).tolist()


def _fitted_weights(lambdas: list[Array], events: Events, buckets: bool) -> list[float]:
    """Over the held-out tokens whose whole history was seen, since only they use every order."""
    seen = (events.totals > 0).all(axis=0)
    bucket = _bucket(events.totals[:, seen] if seen.any() else events.totals, buckets)
    return _weights(np.stack([row.take(bucket[k], mode="clip") for k, row in enumerate(lambdas)]))


def _shares(weights: Sequence[float], order: int) -> Array:
    if np.ndim(weights) != 1 or len(weights) != order or not all(0 <= w <= 1 for w in weights):
        raise FstlmError(
            f"interpolation needs {order} weights from 0 to 1, one for each order from the "
            f"unigrams up, not {weights}"
        )
    given = np.array(weights, np.float64)
    if abs(given.sum() - 1) > _ROUNDING:
        return given
    return np.divide(given, given.cumsum(), out=np.ones(order), where=given.cumsum() > 0)


def interpolation(
    counts: Counts,
    held_out: HeldOut,
    *,
    weights: Sequence[float] | None = None,
    buckets: bool = True,
) -> Estimate:
    """By default the lambdas are fitted on the held-out text.

    Args:
        weights: One for each order from 1, in place of fitted ones. If they sum to 1 they are the
            weights of the sum, which then leaves nothing for unknown words. Otherwise they are the
            shares.
        buckets: False fits a single lambda for each order.
    """
    if weights is None:
        lambdas = _fit(held_out(), outcomes(counts), buckets)
        reported = _fitted_weights(lambdas, held_out(), buckets)
    else:
        shares = _shares(weights, counts.order)[:, None]
        lambdas, reported = list(shares), _weights(shares)
    values, splits = event_counts(counts), []
    for order, row in enumerate(lambdas, 1):
        totals = context_counts(counts.ngrams, order, values[order])
        odds, extra = (1 - row) / np.maximum(row, _LEAST_WEIGHT), workspace.zeros(len(totals), "f8")
        for at in slices(len(totals)):
            extra[at] = totals[at] * odds.take(_bucket(totals[at], buckets), mode="clip")
        splits.append(split(extra=extra))
    columns = interpolated(counts.ngrams, values, splits)
    # The unigrams have one history, so only its bucket's lambda is of interest.
    shown = [lambdas[0][-1:], *lambdas[1:]]
    return Estimate(columns, {"weights": reported, "shares": [r.round(6).tolist() for r in shown]})
