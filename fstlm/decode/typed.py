"""The input: an acyclic lattice of typed letters, with what lies ahead of each position."""

from typing import NamedTuple

import numpy as np

from fstlm.decode.alphabet import bit
from fstlm.decode.inverse import ANYTHING
from fstlm.decode.lexicon import FAR
from fstlm.jit import Array, inline, kernel

OPEN, COVERED, EDGE = range(3)
"""The roles of a position.

Words that start at a COVERED position, in the channel's start state, are already known, and are
not searched again. An EDGE is covered, and what is unfinished there is handed back, not continued.
"""

POSITION = np.dtype(
    [
        ("ceiling", "f8"),  # the highest score that a hypothesis may have; the search lowers it
        ("next", "i8"),  # the bits of the letters on its arcs
        ("certain", "i8"),  # the bits of the letters that every path reads before a space
        ("first", "i4"),  # its first arc
        ("queue", "i4"),  # where the search keeps its hypotheses here, or -1
        ("shortest", "u1"),  # the fewest and the most letters up to and including that space
        ("longest", "u1"),
        ("role", "u1"),
        ("halvings", "u1"),  # how many times the beam's size is halved here
    ],
    align=True,
)
LETTER = np.dtype([("letter", "i4"), ("cost", "f4"), ("target", "i4")])


class Typed(NamedTuple):
    """Positions are in topological order. One more closes the last one's range."""

    positions: Array
    arcs: Array


class Bounds(NamedTuple):
    """For each token, what its positions start with."""

    ceilings: Array
    halvings: Array
    """uint8."""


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


@kernel
def _string(
    letters: Array, starts: Array, bounds: Bounds, slack: float, space: int, typed: Typed
) -> None:
    """With slack, each token ends at an EDGE of its own, and the next starts one further on."""
    apart, positions, (ceilings, halvings) = slack >= 0, typed.positions, bounds
    at = len(positions) - 1
    positions[at].first = starts[-1]
    for token in range(len(ceilings) - 1, -1, -1):
        if apart or token == len(ceilings) - 1:
            at -= 1
            positions[at].first, positions[at].role = starts[token + 1], COVERED + apart
            _look_ahead(typed, at, space)
            positions[at].ceiling, positions[at].halvings = -np.inf, halvings[token]
        positions[at].ceiling = max(positions[at].ceiling, ceilings[token] + max(slack, 0.0))
        for i in range(starts[token + 1] - 1, starts[token] - 1, -1):
            arc, at = typed.arcs[i], at - 1
            arc.letter = space if i == starts[token + 1] - 1 else letters[i]
            arc.cost, arc.target = 0.0, at + 1
            here = positions[at]
            here.first, here.ceiling, here.halvings = i, ceilings[token], halvings[token]
            here.role = COVERED if i == starts[token] else OPEN
            _look_ahead(typed, at, space)


def from_tokens(
    letters: Array, starts: Array, bounds: Bounds, space: int, *, edge_slack: float | None = None
) -> Typed:
    """Tokens one after another. The last letter of each stands for the space after it.

    Args:
        starts: Where each token starts in `letters`, and where the last ends.
        edge_slack: If given, tokens are searched apart: token i starts at `starts[i] + i`, and
            ends at an EDGE whose ceiling is this much higher.
    """
    ends = 1 if edge_slack is None else len(starts) - 1
    typed = Typed(np.empty(len(letters) + ends + 1, POSITION), np.empty(len(letters), LETTER))
    _string(letters, starts, bounds, -1.0 if edge_slack is None else edge_slack, space, typed)
    return typed
