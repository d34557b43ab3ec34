"""An index that cuts a context's many children into runs of about eight, to shorten the search.

Words are numbered commonest first, so those of a context are spread about evenly on a logarithmic
scale. That scale gives each word its run, and a fence is where one run ends and the next begins.
The children from `low` to `high` own the fences from `low // 8` to `high // 8`, so no pointer is
needed. A spread that is not as expected makes runs longer, and changes no result.
"""

import numpy as np

from fstlm import workspace
from fstlm.jit import Array, frozen, i64, inline, kernel, u64
from fstlm.lm.trie.table import Table, first_child, word_at
from fstlm.parallel import for_slices

SHORT_RUN = 16
"""So many children or fewer have no fences."""

_SHIFT = 3


@inline
def _logarithm(number: int) -> int:
    """A float's bits grow with its logarithm."""
    return i64(np.float32(number).view(np.int32))


@inline
def fence_count(table: Table, low: int, high: int) -> int:
    fenced = (high - low > SHORT_RUN) & (len(table.fences) > 1)
    return ((high >> _SHIFT) - (low >> _SHIFT)) * fenced


@inline
def run_of(table: Table, count: int, word: int) -> int:
    """Which of the runs between `count` fences holds the word."""
    offset = count + 1  # The commonest words are all there, so the scale starts out linear.
    zero = _logarithm(offset)
    scale = np.float32(offset) / np.float32(_logarithm(offset + table.starts[2]) - zero + 1)
    return min(i64(np.float32(_logarithm(offset + word) - zero) * scale), count)


@inline
def fence_after(low: int, count: int, run: int) -> int:
    """Its place among all the fences."""
    return (low >> _SHIFT) * (count > 0) + run


@inline
def run_bounds(table: Table, low: int, high: int, count: int, run: int) -> tuple[int, int]:
    after = fence_after(low, count, run)
    before, beyond = table.fences[u64(after - (run > 0))], table.fences[u64(after)]
    return before if run > 0 else low, beyond if run < count else high


@kernel
def _place(table: Table, start: int, stop: int, fences: Array) -> None:
    for context in range(start, stop):
        low, high = first_child(table, context), first_child(table, context + 1)
        count = fence_count(table, low, high)
        if count:
            own = fences[low >> _SHIFT : high >> _SHIFT]
            for node in range(low, high):
                run = run_of(table, count, word_at(table, node))
                own[u64(min(run, count - 1))] += run < count
            for run in range(count):
                own[run] = low = low + own[run]


def fenced(table: Table) -> Table:
    """The table with its fences, which take half a byte for each n-gram and are never saved."""
    fences = workspace.zeros((int(table.starts[-1]) >> _SHIFT) + 2, np.int32)
    table = table._replace(fences=frozen(fences))
    for_slices(lambda at: _place(table, at.start, at.stop, fences), int(table.starts[-2]))
    return table
