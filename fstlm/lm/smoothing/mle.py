"""Maximum likelihood.

    P(w | h) = c(hw) / c(h)

A word that was never seen after h has probability 0, and makes a perplexity infinite.
"""

from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.discounting import Estimate, event_counts, interpolated, split


def mle(counts: Counts) -> Estimate:
    return Estimate(interpolated(counts.ngrams, event_counts(counts), [split()] * counts.order), {})
