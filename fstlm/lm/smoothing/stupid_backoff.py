"""Stupid back-off (Brants et al., 2007). Its scores are not probabilities: they sum to over 1.

    S(w | h) = c(hw) / c(h)       if hw was seen
             = alpha S(w | h')    otherwise

The unigrams share one extra count evenly, so that an unknown word scores above 0.
"""

import math

import numpy as np

from fstlm.errors import FstlmError
from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.discounting import Estimate, event_counts, interpolated, split


def stupid_backoff(counts: Counts, *, alpha: float = 0.4) -> Estimate:
    if not 0 < alpha <= 1:
        raise FstlmError(f"stupid back-off's alpha must be above 0 and at most 1, not {alpha}")
    splits = [split(extra=1), *[split()] * (counts.order - 1)]
    columns = interpolated(counts.ngrams, event_counts(counts), splits)
    for backoff in columns.backoff:
        backoff[np.isinf(backoff)] = math.log10(alpha)
    return Estimate(columns, {"alpha": float(alpha), "normalized": False})
