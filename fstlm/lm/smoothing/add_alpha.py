"""Add-alpha (Lidstone). With alpha = 1 it is Laplace's add-one.

    P(w | h) = (c(hw) + alpha) / (c(h) + alpha V)

Unseen words share evenly, so the lower orders hold 1 / V, except for n-grams that start with `<s>`.
"""

import numpy as np

from fstlm import limits
from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.discounting import Estimate, interpolated, longest_counts, outcomes, split
from fstlm.lm.smoothing.held_out import Events, HeldOut

_LEAST, _MOST = 1e-12, 1e6
_GRID, _REFINEMENTS = 11, 6


def _likeliest_alpha(events: Events, size: int) -> float:
    """A grid over log alpha, made finer again and again around its best point."""
    longest = np.minimum(events.positions + 1, len(events.counts) - 1)
    count, total = (rows[longest, np.arange(len(longest))] for rows in events[:2])
    # One more token, seen once in its context and missed once, keeps alpha sane on tiny texts.
    count, total = np.append(count, [1, 0]), np.append(total, [1, 1])
    count, total = count[total > 0], total[total > 0]
    low, high = _LEAST, _MOST
    for _ in range(_REFINEMENTS):
        grid = np.geomspace(low, high, _GRID)
        best = int(np.argmax([np.log((count + a) / (total + a * size)).sum() for a in grid]))
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, _GRID - 1)]
    return float(grid[best])


def add_alpha(counts: Counts, held_out: HeldOut, *, alpha: float | None = None) -> Estimate:
    """By default alpha is the one under which the held-out text is likeliest."""
    if alpha is None:
        alpha = _likeliest_alpha(held_out(), outcomes(counts))
    limits.check_range("alpha", alpha, _LEAST, _MOST)
    splits = [split(extra=alpha * outcomes(counts))] * counts.order
    columns = interpolated(counts.ngrams, longest_counts(counts), splits)
    return Estimate(columns, {"alpha": float(alpha)})
