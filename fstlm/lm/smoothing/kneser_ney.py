"""Modified interpolated Kneser-Ney (Chen and Goodman, 1998), as `lmplz` estimates it.

    P(w | h) = (a(hw) - D(a(hw))) / a(h .) + gamma(h) P(w | h')

At the top order, and for an n-gram that starts with `<s>`, a is the count. Otherwise it is the
number of distinct words seen before the n-gram.
"""

import numpy as np

from fstlm.jit import Array, kernel, prefetch
from fstlm.lm.backoff import BackoffModel
from fstlm.lm.counts import Counts
from fstlm.lm.smoothing.discounting import interpolated, three_discounts
from fstlm.parallel import ordered_map
from fstlm.text.vocabulary import BOS


@kernel
def _count_left_neighbours(suffixes: Array, neighbours: Array) -> None:
    for i in range(len(suffixes)):
        prefetch(neighbours, 8 * suffixes[min(i + 32, len(suffixes) - 1)])
        neighbours[suffixes[i]] += 1


def continuation_counts(counts: Counts) -> list[Array]:
    """The a of the formula, by order from 0."""
    ngrams, top = counts.ngrams, counts.order
    ngrams.suffixes(top)  # Links each order to the one below before the threads ask for it.

    def adjust(order: int) -> Array:
        if order == top:
            return counts.values[top]
        adjusted = np.zeros(ngrams.sizes[order], np.int64)
        _count_left_neighbours(ngrams.suffixes(order + 1), adjusted)
        low, high = BOS, BOS + 1
        for first in ngrams.first[1:order]:
            low, high = first[low], first[high]
        adjusted[low:high] = counts.values[order][low:high]
        return adjusted

    unigrams, *higher = ordered_map(adjust, range(1, top + 1))
    return [counts.values[0], np.where(ngrams.words[1] == BOS, 0, unigrams), *higher]


def kneser_ney(counts: Counts) -> BackoffModel:
    adjusted = continuation_counts(counts)
    discounts = three_discounts(adjusted)
    provenance = {"smoothing": "kneser-ney", "discounts": discounts}
    columns = interpolated(counts.ngrams, adjusted, discounts)
    return BackoffModel(counts.vocabulary, counts.tokenizer, provenance, columns)
