"""Aligning intended with typed strings, under edit probabilities that EM re-estimates.

Each intended symbol is typed as a chunk of up to `longest` letters, perhaps none, and single
letters may be inserted between chunks.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fstlm.fst.labels import labels_of
from fstlm.jit import Array, i64, inline, kernel

_ROUNDS = 4


class _Pairs(NamedTuple):
    symbols: Array
    """The intended strings end to end, as rows of the table. Row 0 is for insertions."""
    symbol_starts: Array
    chunks: Array
    """`chunks[j, n]` is the table's column for the n typed letters that end before letter j."""
    chunk_starts: Array
    weights: Array


@inline
def _way(pairs: _Pairs, pair: int, i: int, j: int, move: int) -> tuple[int, int, int, int]:
    """A way into cell (i, j): the cell it leaves, and its row and column. Move -1 inserts."""
    size = abs(move)
    row = pairs.symbols[pairs.symbol_starts[pair] + i - 1] if move >= 0 and i else 0
    return i - (move >= 0), j - size, row, pairs.chunks[pairs.chunk_starts[pair] + j, size]


@kernel
def _align(pairs: _Pairs, table: Array, grids: Array, counts: Array, moves: Array) -> None:
    """Add each edit's expected count to `counts`, and write the best moves, last first."""
    forward, backward, best, best_move = grids[0], grids[1], grids[2], grids[3]
    written = 0
    for pair in range(len(pairs.weights)):
        rows = pairs.symbol_starts[pair + 1] - pairs.symbol_starts[pair]
        columns = pairs.chunk_starts[pair + 1] - pairs.chunk_starts[pair] - 1
        for i in range(rows + 1):
            for j in range(columns + 1):
                forward[i, j] = best[i, j] = i + j == 0
                backward[i, j], best_move[i, j] = 0.0, -1 if j else 0
                for move in range(-1, pairs.chunks.shape[1]):
                    a, b, row, column = _way(pairs, pair, i, j, move)
                    if a >= 0 and b >= 0:
                        forward[i, j] += forward[a, b] * table[row, column]
                        if best[a, b] * table[row, column] > best[i, j] * (1 + 1e-9):
                            best[i, j], best_move[i, j] = best[a, b] * table[row, column], move
        backward[rows, columns] = pairs.weights[pair] / max(forward[rows, columns], 1e-300)
        for i in range(rows, -1, -1):
            for j in range(columns, -1, -1):
                for move in range(-1, pairs.chunks.shape[1]):
                    a, b, row, column = _way(pairs, pair, i, j, move)
                    if a >= 0 and b >= 0:
                        backward[a, b] += backward[i, j] * table[row, column]
                        counts[row, column] += forward[a, b] * table[row, column] * backward[i, j]
        i, j = rows, columns
        while i or j:
            moves[written] = move = i64(best_move[i, j])
            i, j, written = i - (move >= 0), j - abs(move), written + 1


def _number_chunks(typed: Array, longest: int) -> tuple[Array, Array]:
    """The chunks ending before each letter, and the size of each distinct one."""
    chunks, sizes = np.zeros((len(typed), longest + 1), np.int32), [0]
    for size in range(1, longest + 1):
        keys = chunks[:, size - 1].astype(np.int64) << 21 | np.roll(typed, size)
        distinct, numbers = np.unique(keys, return_inverse=True)
        chunks[:, size] = numbers + len(sizes)
        sizes += [size] * len(distinct)
    return chunks, np.array(sizes)


def align(
    examples: Sequence[tuple[str, str, float]], longest: int
) -> Iterator[list[tuple[str, str]]]:
    """Yield each (typed, intended, weight) as a list of (intended, typed) pieces."""
    typed = labels_of("".join(text + "\0" for text, _, _ in examples))
    names, symbols = np.unique(labels_of("".join(e[1] for e in examples)), return_inverse=True)
    chunks, sizes = _number_chunks(typed, longest)
    lengths = np.array([(0, 0), *((len(e[1]), len(e[0]) + 1) for e in examples)])
    starts, weights = np.cumsum(lengths.T, axis=1), np.array([e[2] for e in examples], np.float64)
    pairs = _Pairs(symbols + 1, starts[0].copy(), chunks, starts[1].copy(), weights)

    # To begin with, a symbol is most likely typed as itself, if it can be, and else as one letter.
    prior = np.tile(np.where(sizes, 0.03**sizes, 0.03), (len(names) + 1, 1))
    letters = np.unique(typed)
    copied = np.flatnonzero(np.isin(names, letters))
    prior[copied + 1, 1 + np.searchsorted(letters, names[copied])] = 1
    prior[0] *= 1 if len(copied) else 0.01
    table, moves = prior, np.empty(lengths.sum(), np.int8)
    grids = np.empty((4, *(lengths.max(axis=0) + 1)))
    for _ in range(_ROUNDS * longest):
        counts = prior.copy()
        _align(pairs, table, grids, counts, moves)
        totals = counts.sum(axis=1, keepdims=True)
        totals[0] = totals.sum()
        table = counts / totals

    remaining = iter(moves.tolist())
    for letters_typed, intended, _ in examples:
        i, j, pieces = len(intended), len(letters_typed), []
        while i or j:
            move = next(remaining)
            a, b = i - (move >= 0), j - abs(move)
            pieces.append((intended[a:i], letters_typed[b:j]))
            i, j = a, b
        yield pieces[::-1]
