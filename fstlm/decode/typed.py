"""The input: an acyclic lattice of typed letters, with what lies ahead of each position."""

from typing import NamedTuple

import numpy as np

from fstlm.decode.alphabet import bit
from fstlm.decode.inverse import ANYTHING
from fstlm.decode.lexicon import FAR
from fstlm.jit import Array, inline, kernel

POSITION = np.dtype(
    [
        ("ceiling", "f8"),  # the highest score that a hypothesis may have; the search lowers it
        ("next", "i8"),  # the bits of the letters on its arcs
        ("certain", "i8"),  # the bits of the letters that every path reads before a space
        ("first", "i4"),  # its first arc
        ("queue", "i4"),  # where the search keeps its hypotheses here, or -1
        ("shortest", "u1"),  # the fewest and the most letters up to and including that space
        ("longest", "u1"),
    ],
    align=True,
)
LETTER = np.dtype([("letter", "i4"), ("cost", "f4"), ("target", "i4")])


class Typed(NamedTuple):
    """Positions are in topological order. One more closes the last one's range."""

    positions: Array
    arcs: Array


@inline
def _look_ahead(typed: Typed, at: int, space: int) -> None:
    here = typed.positions[at]
    following, certain, shortest, longest = 0, ANYTHING, FAR, 0
    for i in range(here.first, typed.positions[at + 1].first):
        arc = typed.arcs[i]
        there, goes_on = typed.positions[arc.target], arc.letter != space
        following |= bit(arc.letter)
        certain &= (bit(arc.letter) | there.certain) * goes_on
        shortest = min(shortest, 1 + there.shortest * goes_on)
        longest = max(longest, min(1 + there.longest * goes_on, FAR))
    if not following:
        following, certain, shortest, longest = ANYTHING, 0, 0, FAR
    here.next, here.certain, here.shortest, here.longest = following, certain, shortest, longest
    here.queue = -1


@kernel
def _describe(typed: Typed, space: int) -> None:
    for at in range(len(typed.positions) - 2, -1, -1):
        _look_ahead(typed, at, space)


def from_arcs(
    size: int, sources: Array, letters: Array, costs: Array, targets: Array, space: int
) -> Typed:
    """Any lattice, with its arcs sorted by source, and no ceiling."""
    typed = Typed(np.zeros(size + 1, POSITION), np.empty(len(sources), LETTER))
    typed.positions["first"] = sources.searchsorted(np.arange(size + 1, dtype=sources.dtype))
    typed.positions["ceiling"] = np.inf
    typed.arcs["letter"], typed.arcs["cost"], typed.arcs["target"] = letters, costs, targets
    _describe(typed, space)
    return typed
