"""Kneser-Ney in its original back-off form, with one discount (Kneser and Ney, 1995).

    P(w | h) = (a(hw) - D) / a(h .)    if hw was seen
             = alpha(h) P(w | h')      otherwise

a is as in `kneser_ney`, and alpha(h) makes the context sum to 1.
"""

from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.count_statistics import absolute_discounts
from fstlm.lm.smoothing.discounting import Estimate, backed_off, split
from fstlm.lm.smoothing.kneser_ney import continuation_counts


def kneser_ney_backoff(counts: Counts, *, discount: float | None = None) -> Estimate:
    adjusted = continuation_counts(counts)
    taken = absolute_discounts(adjusted, 1, discount)
    columns = backed_off(counts.ngrams, adjusted, [split(row) for row in taken])
    return Estimate(columns, {"discounts": taken})
