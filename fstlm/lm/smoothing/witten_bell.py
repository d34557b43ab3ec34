"""Interpolated Witten-Bell (Witten and Bell, 1991, method C).

    P(w | h) = (c(hw) + T(h) P(w | h')) / (c(h) + T(h))

T(h) is the number of distinct words seen after h.
"""

from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.discounting import Estimate, event_counts, interpolated, split


def witten_bell(counts: Counts) -> Estimate:
    splits = [split(given=1)] * counts.order
    return Estimate(interpolated(counts.ngrams, event_counts(counts), splits), {})
