"""A sentence's lattice: its phrases' translations, in every order that local swaps allow.

A node says which source words are translated: all before some place, or those and one phrase
further on, which has gone early. From there the only way on is the phrase that was jumped over.
"""

from typing import NamedTuple

import numpy as np

from fstlm.fst.compose import Lattice
from fstlm.jit import Array
from fstlm.transduction.translation.features import Features
from fstlm.transduction.translation.phrase_pairs import EARLY, LATE, LONGEST, STAY

WINDOW = 6
"""Most source words in two phrases that swap."""


class Options(NamedTuple):
    """The translations of a sentence's spans, sorted by span. The last one is `</s>`."""

    start: Array
    end: Array
    targets: Array
    """int32 rows of word numbers, filled with PAD."""
    features: Array
    """Options × Features, with 0 for those that depend on the order."""
    moves: Array
    """Options × MOVES: -ln P(move)."""


class Arcs(NamedTuple):
    """The ways to use the options. A lattice arc's tag is its row here."""

    option: Array
    move: Array
    distance: Array
    """How many source words an early phrase jumps over."""

    def features(self, options: Options, rows: Array) -> Array:
        """Rows × Features."""
        option, move = self.option[rows], self.move[rows]
        features, column = options.features[option], Features._fields.index
        features[:, column("order")] = options.moves[option, move]
        features[:, column("swaps")] = move == EARLY
        features[:, column("distance")] = self.distance[rows]
        return features


def ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every number in some ranges, as the index of its range and the number itself."""
    sizes = ends - starts
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(len(which)) + (ends - np.cumsum(sizes))[which]


def reordering_lattice(options: Options, weights: Features, prepaid: Array) -> tuple[Lattice, Arcs]:
    """Labels are rows of `options`, and each arc's cost includes its option's `prepaid`."""
    first = np.flatnonzero(np.diff(options.start * (LONGEST + 1) + options.end, prepend=-1))
    start, end = options.start[first], options.end[first]
    late, early = ranges(np.searchsorted(start, end), np.searchsorted(start, end, "right"))
    allowed = (end[early] - start[late] <= WINDOW) & (end[early] < end[-1])
    late, early = late[allowed], early[allowed]

    # A swap's node comes just before the place where it ends, by when that has a beam to prune by.
    places = end[-1] + 1
    node = np.argsort(np.argsort(np.append(end[early], np.arange(places)), kind="stable"))
    swap, place = node[: len(early)], node[len(early) :]
    span = np.concatenate([np.arange(len(first)), early, late])
    source = np.concatenate([place[start], place[start[late]], swap])
    target = np.concatenate([place[end], swap, place[end[early]]])
    move = np.repeat([STAY, EARLY, LATE], [len(first), len(early), len(late)])
    distance = np.concatenate([0 * first, end[late] - start[late], 0 * late])

    use, option = ranges(first[span], np.append(first[1:], len(options.start))[span])
    arcs = Arcs(option, move[use], distance[use])
    cost = (options.features @ weights + prepaid)[option]
    cost += weights.order * options.moves[option, arcs.move]
    cost += (weights.swaps * (move == EARLY) + weights.distance * distance)[use]
    tag = np.arange(len(use))
    return Lattice.from_arcs(len(node), source[use], target[use], option, cost, tag), arcs
