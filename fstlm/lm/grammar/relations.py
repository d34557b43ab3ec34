"""Weighted relations between numbered things, as sparse matrices, and their closures."""

from typing import NamedTuple

import numpy as np

from fstlm.jit import Array, frozen


class DivergenceError(ValueError):
    """The cycles through `row` weigh 1 or more, so the sum over paths has no limit."""

    def __init__(self, row: int) -> None:
        super().__init__("a recursion never ends")
        self.row = row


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
        join = np.maximum if best else np.add
        sources, rows = np.unique(self.rows(), return_inverse=True)
        paths = np.zeros((len(sources), self.size))
        join.at(paths, (rows, self.columns), self.weights)
        for row, pivot in enumerate(sources.tolist()):
            loop = 0.0 if best else paths[row, pivot]
            if loop >= 1:
                raise DivergenceError(pivot)
            into = np.flatnonzero(paths[:, pivot])
            paths[into] = join(paths[into], np.outer(paths[into, pivot] / (1 - loop), paths[row]))
        itself, loops = np.arange(self.size), (np.arange(len(sources)), sources)
        diagonal = np.ones(self.size)
        diagonal[sources], paths[loops] = join(1, paths[loops]), 0
        rows, columns = np.nonzero(paths)
        weights = np.append(diagonal, paths[rows, columns])
        return Relation.of(
            self.size, np.append(itself, sources[rows]), np.append(itself, columns), weights
        )

    def components(self) -> Array:
        """For each row of a square matrix, the lowest row with which it shares a cycle."""
        reach = self._replace(weights=np.ones(len(self.weights))).closure(best=True)
        rows, columns, lowest = reach.rows(), reach.columns, np.arange(self.size)
        mutual = np.isin(rows * self.size + columns, columns * self.size + rows)
        np.minimum.at(lowest, rows[mutual], columns[mutual])
        return lowest


def sum_by(groups: Array, values: Array, size: int) -> Array:
    """The float64 sum of the values in each of `size` groups."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)
