"""Interpolated absolute discounting (Ney, Essen and Kneser, 1994).

    P(w | h) = (c(hw) - D) / c(h) + gamma(h) P(w | h')

gamma(h) is the share that the discounts free.
"""

from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.count_statistics import absolute_discounts
from fstlm.lm.smoothing.discounting import Estimate, event_counts, interpolated, split


def absolute(counts: Counts, *, discounts: int = 1, discount: float | None = None) -> Estimate:
    """`discounts` is how many are estimated at each order, 1 or 3. `discount` fixes one."""
    values = event_counts(counts)
    taken = absolute_discounts(values, discounts, discount)
    return Estimate(interpolated(counts.ngrams, values, [*map(split, taken)]), {"discounts": taken})
