"""Interpolated Kneser-Ney (Chen and Goodman, 1998). With three discounts it is `lmplz`'s.

    P(w | h) = (a(hw) - D(a(hw))) / a(h .) + gamma(h) P(w | h')

At the top order, and for an n-gram that starts with `<s>`, a is the count. Otherwise it is the
number of distinct words seen before the n-gram. gamma(h) is the share that the discounts free.
"""

from fstlm import workspace
from fstlm.jit import Array, kernel, prefetch
from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.count_statistics import absolute_discounts
from fstlm.lm.smoothing.discounting import Estimate, event_counts, interpolated, split
from fstlm.lm.trie.operations import openings
from fstlm.parallel import ordered_map


@kernel
def _count_left_neighbours(suffixes: Array, neighbours: Array) -> None:
    for i in range(len(suffixes)):
        prefetch(neighbours, neighbours.itemsize * suffixes[min(i + 32, len(suffixes) - 1)])
        neighbours[suffixes[i]] += 1


def continuation_counts(counts: Counts) -> list[Array]:
    """The a of the formula, by order from 0."""
    ngrams, top, values = counts.ngrams, counts.order, event_counts(counts)
    ngrams.suffixes(top)  # Links each order to the one below before the threads ask for it.

    def adjust(order: int) -> Array:
        adjusted = workspace.zeros(ngrams.sizes[order], values[order].dtype)
        at = openings(ngrams, order)
        _count_left_neighbours(ngrams.suffixes(order + 1), adjusted)
        adjusted[at] = values[order][at]
        return adjusted

    return [values[0], *ordered_map(adjust, range(1, top)), values[top]]


def kneser_ney(counts: Counts, *, discounts: int = 3, discount: float | None = None) -> Estimate:
    """`discounts` is how many are estimated at each order, 1 or 3. `discount` fixes one."""
    adjusted = continuation_counts(counts)
    taken = absolute_discounts(adjusted, discounts, discount)
    columns = interpolated(counts.ngrams, adjusted, [split(row) for row in taken])
    return Estimate(columns, {"discounts": taken})
