"""Good-Turing (Good, 1953), normalised for each history.

    P(w | h) = c*(hw) / sum over v of c*(hv),   c* = (c + 1) N(c + 1) / N(c)

N(c) is the number of n-grams seen c times, with its holes filled by Simple Good-Turing's
regression. N(0) is the number not seen after a history that was. High counts stay as they are.
Unseen words share evenly, so the lower orders hold 1 / V, except for n-grams that start with `<s>`.
"""

import numpy as np

from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.count_statistics import (
    FALLBACK_DISCOUNTS,
    counts_of_counts,
    simple_good_turing,
    warn_of_fallback,
)
from fstlm.lm.smoothing.discounting import Estimate, interpolated, longest_counts, outcomes, split
from fstlm.lm.trie.operations import context_counts

HIGHEST_DISCOUNTED = 10


def good_turing(counts: Counts) -> Estimate:
    values, size = longest_counts(counts), outcomes(counts)
    low_counts = np.arange(1, HIGHEST_DISCOUNTED + 1)
    splits, tables, failed = [], [], []
    for order in range(1, counts.order + 1):
        histories = np.count_nonzero(context_counts(counts.ngrams, order, values[order]))
        adjusted = simple_good_turing(values[order], HIGHEST_DISCOUNTED)
        if adjusted is None:
            adjusted = low_counts - FALLBACK_DISCOUNTS[0]
            failed += [order] * bool(histories)
        missing, singletons = counts_of_counts(values[order], 1).tolist()
        unseen = histories * size - (len(values[order]) - missing)
        # Without singletons N(1) is a hole too, and no unseen word should outweigh a seen one.
        zero = min(max(singletons, 1) / max(unseen, 1), adjusted[0] / 2)
        # Every word gets c*(0) from the even share, so a seen one keeps that much less.
        taken = np.append(low_counts - adjusted, 0) + zero
        splits.append(split(taken, given=0, extra=zero * size))
        tables.append([float(zero), *adjusted.tolist()] if histories else [])
    warn_of_fallback(failed, str(FALLBACK_DISCOUNTS[0]))
    return Estimate(interpolated(counts.ngrams, values, splits), {"adjusted_counts": tables})
