"""Katz back-off (Katz, 1987).

    P(w | h) = d(c(hw)) c(hw) / c(h)    if hw was seen
             = alpha(h) P(w | h')       otherwise

    d(c) = (c* / c - A) / (1 - A),   c* = (c + 1) N(c + 1) / N(c),   A = (k + 1) N(k + 1) / N(1)

Counts above k are not discounted, and a context that has only those gets one extra count to hand
down. Where the counts of counts give a d outside (0, 1), k is lowered until they do not.
"""

from fstlm.jit import Array
from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.count_statistics import (
    FALLBACK_DISCOUNTS,
    counts_of_counts,
    warn_of_fallback,
)
from fstlm.lm.smoothing.discounting import Estimate, backed_off, event_counts, split

HIGHEST_DISCOUNTED = 7
"""k, as SRILM has it."""


def _taken(counts: Array) -> list[float]:
    """(1 - d(c)) c for c from 1 to k, or nothing if no k will do."""
    n = counts_of_counts(counts, HIGHEST_DISCOUNTED + 1).tolist()
    for k in range(HIGHEST_DISCOUNTED, 1, -1):
        if all(n[1 : k + 1]) and (a := (k + 1) * n[k + 1] / n[1]) < 1:
            taken = [(c - (c + 1) * n[c + 1] / n[c]) / (1 - a) for c in range(1, k + 1)]
            if all(0 < amount < c for c, amount in enumerate(taken, 1)):
                return taken
    return []


def katz(counts: Counts) -> Estimate:
    values, fallback = event_counts(counts), FALLBACK_DISCOUNTS[0]
    found = [_taken(order) for order in values[1:]]
    warn_of_fallback([order for order, row in enumerate(found, 1) if not row], str(fallback))
    taken = [[*row, 0.0] if row else [fallback] for row in found]
    columns = backed_off(counts.ngrams, values, [split(row, reserve=1) for row in taken])
    return Estimate(columns, {"discounts": taken})
