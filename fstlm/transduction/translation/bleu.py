"""BLEU, the share of an output's n-grams that a reference has too, as tuning needs it."""

import numpy as np

from fstlm.jit import Array, kernel

ORDER = 4


@kernel
def _count_matches(words: Array, first: Array, reference: Array, used: Array, found: Array) -> None:
    """Bit n of `used[j]` says that the reference's (n + 1)-gram at j has been matched."""
    for output in range(len(found)):
        end = first[output + 1]
        for j in range(len(reference)):
            used[j] = 0
        for i in range(first[output], end):
            matched = 0
            for j in range(len(reference)):
                for n in range(min(ORDER, end - i, len(reference) - j)):
                    if words[i + n] != reference[j + n]:
                        break
                    if not (matched | used[j]) >> n & 1:
                        matched, used[j] = matched | 1 << n, used[j] | 1 << n
                        found[output, n] += 1


def statistics(words: Array, lengths: Array, reference: Array) -> Array:
    """For each output, its matched n-grams of each order, and then all its n-grams of each.

    Args:
        words: The outputs' int32 word numbers, end to end.
    """
    found, used = np.zeros((len(lengths), ORDER), np.int64), np.empty(len(reference), np.int64)
    _count_matches(words, np.append(0, np.cumsum(lengths)), reference, used, found)
    return np.column_stack([found, np.maximum(lengths[:, None] - np.arange(ORDER), 0)])


def log_bleu(totals: Array, reference_words: int) -> tuple[float, Array]:
    """ln BLEU of summed `statistics`, and its gradient. Counts are raised a little, to avoid 0."""
    totals, signs = totals + 0.01, np.repeat([1, -1], ORDER) / ORDER
    shortfall, gradient = max(reference_words / totals[ORDER] - 1, 0), signs / totals
    gradient[ORDER] += (shortfall > 0) * reference_words / totals[ORDER] ** 2
    return float(signs @ np.log(totals) - shortfall), gradient
