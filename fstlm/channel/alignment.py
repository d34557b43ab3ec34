"""Many-to-many alignment of pairs of strings, by expectation maximisation.

An alignment cuts both sides of a pair into chunks, and matches them in order: `t:T h: o:AO x:K S`.
Each matched pair of chunks is a *unit*, and an alignment's probability is the product of its
units' (Ristad and Yianilos, 1998; Jiampojamarn et al., 2007). Nothing is assumed of the symbols,
except that at first a symbol is most likely to stand for itself.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from fstlm import progress
from fstlm.fst.labels import Symbols, labels_of, symbol_of
from fstlm.jit import Array, i64, inline, kernel, scramble
from fstlm.parallel import slices

type Unit = tuple[tuple[str, ...], tuple[str, ...]]
"""A chunk of each side. One of them may be empty."""

_EDIT = 0.03
"""The prior weight of a unit that is no copy, for each symbol of its longer chunk."""

_BAND = 10
"""How far an alignment may stray from the diagonal, besides the difference in length."""

_NEGLIGIBLE = 1e-3
"""A unit is counted once some pair makes it this likely. In a large alphabet, few ever are."""

_PAIRS_A_CALL = 512
_FULL = -1

_EDGE = np.dtype([("weight", "f8"), ("before", "i4"), ("after", "i4"), ("key", "i8")])
_SLOT = np.dtype([("key", "i8"), ("count", "f8"), ("next_count", "f8")])


class Alignment(NamedTuple):
    """The likeliest alignment of each pair."""

    units: list[Unit]
    numbers: Array
    """The pairs' units end to end, as indices into `units`."""
    starts: Array
    """Pair i has the numbers from `starts[i]` to `starts[i + 1]`: none if it has no alignment."""

    def of_each_pair(self) -> Iterator[list[int]]:
        numbers = self.numbers.tolist()
        return (numbers[start:stop] for start, stop in pairwise(self.starts.tolist()))


class _Pairs(NamedTuple):
    chunks: Array
    """`chunks[p, n]` numbers the chunk of n symbols that ends before place p. The empty one is 0.
    A string of n symbols has n + 1 places."""
    starts: Array
    """The first place of each string. Pair i has strings 2i and 2i + 1."""
    weights: Array
    shapes: Array
    """A row for each pair of chunk sizes that a unit may have."""
    priors: Array
    """For each shape."""


class _Work(NamedTuple):
    table: Array
    """A hash table of _SLOT. A key is a unit's two chunk numbers, and 0 is no key."""
    filled: Array
    share: float
    """A unit's weight is its count plus its prior, times this."""
    edges: Array
    """Of dtype _EDGE: the ways between the cells of one pair's grid, in topological order."""
    forward: Array
    backward: Array
    scales: Array
    """What an edge that crosses n rows is multiplied by, so that long pairs do not underflow."""


@inline
def _slot_of(table: Array, key: int) -> int:
    """Where a unit is in the table, or the empty slot where it would go."""
    slot = scramble(key) & (len(table) - 1)
    while table[slot].key != key and table[slot].key != 0:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inline
def _forward(pairs: _Pairs, pair: int, work: _Work, best_only: bool) -> tuple[int, int]:
    """Sum, or maximise, over the ways to each cell. Returns the last cell and the count of edges.

    Cell (i, j) has read i symbols of the first side and j of the second.
    """
    first, second = pairs.starts[2 * pair], pairs.starts[2 * pair + 1]
    rows, columns = second - first - 1, pairs.starts[2 * pair + 2] - second - 1
    below, above = _BAND + max(rows - columns, 0), _BAND + max(columns - rows, 0)
    forward, scales, count, highest = work.forward, work.scales, 0, 1.0
    for i in range(rows + 1):
        for crossed in range(len(scales) - 1, 0, -1):
            scales[crossed] = scales[crossed - 1] / highest
        highest = 1e-30
        for j in range(max(i - below, 0), min(i + above, columns) + 1):
            after, total = i * (columns + 1) + j, 0.0 if i + j else 1.0
            for shape in range(len(pairs.shapes)):
                m, n = pairs.shapes[shape, 0], pairs.shapes[shape, 1]
                if m > i or n > j or not -below <= (j - n) - (i - m) <= above:
                    continue
                a, b = i64(pairs.chunks[first + i, m]), i64(pairs.chunks[second + j, n])
                edge, key, count = work.edges[count], a << 32 | b, count + 1
                edge.before, edge.after, edge.key = after - m * (columns + 1) - n, after, key
                prior, seen = 1.0 if a == b else pairs.priors[shape], _slot_of(work.table, key)
                edge.weight = (work.table[seen].count + prior) * work.share * scales[m]
                through = forward[edge.before] * edge.weight
                total = max(total, through) if best_only else total + through
            forward[after], work.backward[after], highest = total, 0.0, max(highest, total)
    return rows * (columns + 1) + columns, count


@kernel
def _sweep(pairs: _Pairs, start: int, stop: int, work: _Work, best: Array) -> int:
    """Add each unit's expected count to its next count. Returns _FULL if the table is too small.

    If `best` is not empty, write each pair's best keys into it instead, so that they end at the
    pair's last place.
    """
    forward, backward = work.forward, work.backward
    for pair in range(start, stop):
        cell, count = _forward(pairs, pair, work, len(best) > 0)
        if forward[cell] < 1e-250:
            continue
        backward[cell], place = 1 / forward[cell], pairs.starts[2 * pair + 2]
        for index in range(count - 1, -1, -1):
            edge = work.edges[index]
            through = forward[edge.before] * edge.weight
            if not len(best):
                backward[edge.before] += backward[edge.after] * edge.weight
                unit, likelihood = (
                    work.table[_slot_of(work.table, edge.key)],
                    through * backward[edge.after],
                )
                if unit.key == 0 and likelihood > _NEGLIGIBLE:
                    unit.key = edge.key
                    work.filled[0] += 1
                    if 2 * work.filled[0] > len(work.table):
                        return _FULL
                unit.next_count += pairs.weights[pair] * likelihood * (unit.key != 0)
            elif edge.after == cell and through >= forward[cell] * (1 - 1e-9):
                cell, place = i64(edge.before), place - 1
                best[place] = edge.key
    return 0


def _number_chunks(labels: Array, longest: int) -> tuple[Array, Array]:
    """`_Pairs.chunks`, and for each chunk number a place that it ends before and its size."""
    chunks, examples = np.zeros((len(labels), longest + 1), np.int32), [np.zeros((1, 2), np.int64)]
    for size in range(1, longest + 1):
        keys = chunks[:, size - 1].astype(np.int64) << 32 | np.roll(labels, size)
        distinct, numbers = np.unique(keys, return_inverse=True)
        chunks[:, size] = numbers + sum(map(len, examples))
        examples.append(np.full((len(distinct), 2), size))
        examples[-1][numbers, 0] = np.arange(len(labels))
    return chunks, np.concatenate(examples)


def _work_for(pairs: _Pairs) -> _Work:
    rows, columns = np.diff(pairs.starts).reshape(-1, 2).T
    width = np.minimum(columns, 2 * _BAND + 1 + abs(rows - columns))
    edges = np.empty((rows * width).max() * len(pairs.shapes), _EDGE)
    forward, backward = np.empty((2, (rows * columns).max()))
    scales = np.ones(pairs.shapes[:, 0].max() + 1)
    table, filled = np.zeros(1 << 12, _SLOT), np.zeros(1, np.int64)
    return _Work(table, filled, 1.0, edges, forward, backward, scales)


def _sweep_all(pairs: _Pairs, work: _Work, best: Array) -> bool:
    """Whether the table was large enough."""
    batches = slices(len(pairs.weights), _PAIRS_A_CALL)
    return all(_sweep(pairs, some.start, some.stop, work, best) != _FULL for some in batches)


@kernel
def _move_counts(old: Array, new: Array) -> None:
    for unit in old:
        if unit.key:
            slot = new[_slot_of(new, unit.key)]
            slot.key, slot.count = unit.key, unit.count


def _reestimated(pairs: _Pairs, work: _Work) -> _Work:
    """After one round of expectation maximisation."""
    while not _sweep_all(pairs, work, np.empty(0, np.int64)):
        larger = np.zeros(4 * len(work.table), _SLOT)
        _move_counts(work.table, larger)
        work = work._replace(table=larger)
    work.table["count"], work.table["next_count"] = work.table["next_count"], 0
    return work._replace(share=1 / (1 + work.table["count"].sum()))


def align(
    pairs: Sequence[tuple[Symbols, Symbols]],
    shapes: Sequence[tuple[int, int]],
    *,
    weights: Sequence[float] | None = None,
    rounds: int = 4,
) -> Alignment:
    """Learn which chunks stand for which, and align each pair. Its length is the caller's to limit.

    Args:
        shapes: The sizes that a unit's two chunks may have. With (0, 1) and (1, 0) among them,
            any pair can be aligned. Of alignments that tie, the one that ends in the later shape
            wins.
        weights: How much each pair counts, 1 on average.
        rounds: Of expectation maximisation.
    """
    strings = list(chain.from_iterable(pairs))
    starts = np.cumsum([0, *(len(string) + 1 for string in strings)])
    labels = labels_of([symbol for string in strings for symbol in (*string, "\0")])
    sizes = np.array(shapes, np.int64)
    chunks, examples = _number_chunks(labels, int(sizes.max()))
    counted = np.ones(len(pairs)) if weights is None else np.array(weights, np.float64)
    # A symbol that comes from nothing is the last resort.
    priors = _EDIT ** sizes.max(axis=1) * np.where(sizes[:, 0], 1, _EDIT)
    data = _Pairs(chunks, starts, counted, sizes, priors)

    best, work = np.full(len(labels), -1), _work_for(data)
    with progress.task("aligning", rounds) as advance:
        for _ in range(rounds):
            work = _reestimated(data, work)
            advance(1)
    _sweep_all(data, work, best)

    def chunk(number: int) -> tuple[str, ...]:
        place, size = examples[number]
        return tuple(map(symbol_of, labels[place - size : place].tolist()))

    places = np.flatnonzero(best >= 0)
    keys, numbers = np.unique(best[places], return_inverse=True)
    units = [(chunk(key >> 32), chunk(key & 0xFFFFFFFF)) for key in keys.tolist()]
    return Alignment(units, numbers, np.searchsorted(places, starts[::2]))
