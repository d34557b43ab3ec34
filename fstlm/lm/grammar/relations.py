"""Weighted relations between numbered things, as sparse matrices, and their closures."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fstlm.jit import Array, frozen, inline, kernel, u64

_MOST_TERMS = 3000


class DivergenceError(ValueError):
    """The cycles through `row` weigh 1 or more, so the sum over paths has no limit."""

    def __init__(self, row: int) -> None:
        super().__init__("a recursion never ends")
        self.row = row


@inline
def join(a: float, b: float, best: bool) -> float:
    """The weight of two alternatives: the heavier, or their sum."""
    return (a if a > b else b) if best else a + b


@kernel
def _eliminate(paths: Array, row: int, pivot: int, columns: Array, best: bool) -> None:
    """Let every path pass through `pivot`, whose row is `row` and has weights in `columns`."""
    loops = 1.0 if best else 1 / (1 - paths[row, pivot])
    for other in range(len(paths)):
        into = paths[other, pivot] * loops
        if into > 0 and other != row:
            for column in columns:
                through = into * paths[row, u64(column)]
                paths[other, u64(column)] = join(paths[other, u64(column)], through, best)
    for column in columns:
        paths[row, column] *= loops


class Relation(NamedTuple):
    """A sparse matrix. Row i has the entries from `first[i]` to `first[i + 1]`."""

    first: Array
    columns: Array
    weights: Array

    @classmethod
    def of(cls, size: int, rows: Array, columns: Array, weights: Array) -> Relation:
        """A matrix of `size` rows, from entries in any order. Those of weight 0 are dropped."""
        kept = np.flatnonzero(weights)
        order = kept[np.argsort(rows[kept], kind="stable")]
        first = np.searchsorted(rows[order], np.arange(size + 1))
        return cls(frozen(first), frozen(columns[order].astype(np.int64)), frozen(weights[order]))

    @classmethod
    def listing(cls, size: int, entries: dict[tuple[int, int], float]) -> Relation:
        """The same from the weight of each (row, column)."""
        rows, columns = np.array(list(entries), np.int64).reshape(-1, 2).T
        return cls.of(size, rows, columns, np.array(list(entries.values()), np.float64))

    @property
    def size(self) -> int:
        return len(self.first) - 1

    def rows(self) -> Array:
        """The row of each entry."""
        return np.repeat(np.arange(self.size), np.diff(self.first))

    def row(self, index: int) -> tuple[Array, Array]:
        """The columns and weights of one row."""
        entries = slice(self.first[index], self.first[index + 1])
        return self.columns[entries], self.weights[entries]

    def times(self, vector: Array) -> Array:
        """The product with a column vector."""
        return sum_by(self.rows(), self.weights * vector[self.columns], self.size)

    def transposed(self) -> Relation:
        """Of a square matrix."""
        return Relation.of(self.size, self.columns, self.rows(), self.weights)

    def closure(self, *, best: bool = False) -> Relation:
        """I + M + M² + ... of a square matrix: the weight of all paths between each pair.

        This is Lehmann's elimination. Unlike a matrix inverse, it leaves an exact 0 where there is
        no path.

        Args:
            best: The weight of the heaviest path instead.
        """
        plus = np.maximum if best else np.add
        sources, rows = np.unique(self.rows(), return_inverse=True)
        paths = np.zeros((len(sources), self.size))
        plus.at(paths, (rows, self.columns), self.weights)
        # Pivots with few neighbours go first, which keeps the matrix sparse for longest.
        degrees = np.diff(self.first) * np.bincount(self.columns, minlength=self.size)
        for row in np.argsort(degrees[sources], kind="stable").tolist():
            pivot = int(sources[row])
            if not best and paths[row, pivot] >= 1:
                raise DivergenceError(pivot)
            _eliminate(paths, row, pivot, np.flatnonzero(paths[row]), best)
        itself, loops = np.arange(self.size), (np.arange(len(sources)), sources)
        diagonal = np.ones(self.size)
        diagonal[sources], paths[loops] = plus(1, paths[loops]), 0
        rows, columns = np.nonzero(paths)
        weights = np.append(diagonal, paths[rows, columns])
        return Relation.of(
            self.size, np.append(itself, sources[rows]), np.append(itself, columns), weights
        )

    def series(self, vector: Array) -> Array:
        """`closure().times(vector)`, term by term if that settles soon, as it mostly does."""
        total, term, rows = vector.copy(), vector, self.rows()
        for _ in range(_MOST_TERMS):
            term = sum_by(rows, self.weights * term[self.columns], self.size)
            total += term
            if (term <= 1e-15 * total).all():
                return total
            if term.max() > 1e100:
                break
        return self.closure().times(vector)

    def _finishing_order(self, roots: list[int]) -> Iterator[tuple[int, int]]:
        """Each row as a depth-first search leaves it, with the root that it was reached from."""
        seen = set[int]()
        for root in roots:
            stack = [(-1, iter([root]))]
            while stack:
                if (row := next((r for r in stack[-1][1] if r not in seen), None)) is not None:
                    seen.add(row)
                    stack.append((row, iter(self.row(row)[0].tolist())))
                elif (row := stack.pop()[0]) >= 0:
                    yield row, root

    def components(self) -> Array:
        """For each row of a square matrix, one row that stands for all on a cycle with it.

        This is Kosaraju's algorithm.
        """
        order = [row for row, _ in self._finishing_order(list(range(self.size)))]
        roots = dict(self.transposed()._finishing_order(order[::-1]))
        return np.array([roots[row] for row in range(self.size)])


def sum_by(groups: Array, values: Array, size: int) -> Array:
    """The float64 sum of the values in each of `size` groups."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)
