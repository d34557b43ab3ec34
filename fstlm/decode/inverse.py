"""E⁻¹: any channel transducer, arranged to be searched from its typed side.

Costs are pushed towards the start, so that none is negative and each is paid as early as it is
certain. Arcs are grouped by typed letter, cheapest first, so that a loop over them can stop early.
"""

from typing import NamedTuple

import numpy as np

from fstlm.decode.alphabet import SHARED, Alphabet
from fstlm.errors import FstlmError
from fstlm.fst.distances import shortest_distances
from fstlm.fst.machine import Machine
from fstlm.jit import Array, kernel

STATE = np.dtype(
    [
        ("typed", "i8"),  # the bits of the letters that its arcs read
        ("needs", "i8"),  # the bits of the intended letters that can come next
        ("first_group", "i4"),  # its arcs that read nothing; a group for each letter follows
        ("hub", "?"),  # whether paths can meet here, so that hypotheses are worth storing
        ("fails", "?"),  # whether a letter that it has no arc for takes the start state's arcs
    ],
    align=True,
)
ARC = np.dtype(
    [
        ("ahead", "i8"),  # the bits of the typed letters that can be read next
        ("needs", "i8"),  # the same for intended letters, this arc's included
        ("intended", "i4"),
        ("cost", "f4"),
        ("target", "i4"),
    ],
    align=True,
)
ANYTHING = -1


class Inverse(NamedTuple):
    start: int
    offset: float
    """What pushing took off every path."""
    states: Array
    """One more closes the last one's range."""
    letters: Array
    """The typed letter of each group."""
    first: Array
    """Group g has the arcs from `first[g]` to `first[g + 1]`."""
    arcs: Array


def looped(machine: Machine, separator: int) -> Machine:
    """(E separator)*: wherever E may stop, a separator, typed as itself, leads to the start."""
    stops = np.flatnonzero(machine.final < np.inf)
    final = np.where(np.arange(len(machine.final)) == machine.start, 0, np.inf)
    return machine._replace(final=final).with_arcs(
        stops, separator, separator, machine.final[stops], machine.start
    )


def followed_by(machine: Machine, intended: int, typed: int) -> Machine:
    """E, then one more arc, into a new last state."""
    stops, last = np.flatnonzero(machine.final < np.inf), len(machine.final)
    final = np.append(np.full(last, np.inf), 0)
    return machine._replace(final=final).with_arcs(
        stops, intended, typed, machine.final[stops], last
    )


@kernel
def _spread_ahead(sources: Array, targets: Array, ahead: Array) -> None:
    """What can be read after an arc that reads nothing can be read before it."""
    changed = True
    while changed:
        changed = False
        for i in range(len(sources) - 1, -1, -1):
            changed |= ahead[targets[i]] & ~ahead[sources[i]] != 0
            ahead[sources[i]] |= ahead[targets[i]]


def _bits(letters: Array) -> Array:
    return 1 << np.minimum(letters, SHARED).astype(np.int64)


def _next_letters(
    machine: Machine, sources: Array, letters: Array, targets: Array
) -> tuple[Array, Array]:
    """For each state, the bits of one side's letters: on its own arcs, and after epsilons too."""
    own, silent = np.zeros(len(machine.final), np.int64), letters == 0
    np.bitwise_or.at(own, sources[~silent], _bits(letters[~silent]))
    ahead = np.where(machine.final < np.inf, ANYTHING, own)
    _spread_ahead(sources[silent], targets[silent], ahead)
    return own, ahead


def _costs_to_finish(machine: Machine) -> Array:
    """Infinite for the states that are on no path."""
    sources, targets, costs = machine.sources(), machine.arcs["target"], machine.arcs["cost"]
    at_start = np.where(np.arange(len(machine.final)) == machine.start, 0, np.inf)
    reached = shortest_distances(at_start, sources, targets, np.where(costs < np.inf, 0, np.inf))
    assert reached is not None
    remaining = shortest_distances(
        machine.final + reached, targets, sources, costs + reached[sources]
    )
    if remaining is None:
        raise FstlmError(
            "the channel has a cycle of negative cost, so there is no best path; "
            "costs are -ln p, and those on a cycle must add up to zero or more"
        )
    if machine.start < 0 or remaining[machine.start] == np.inf:
        raise FstlmError(
            "the channel accepts nothing: no path leads from its start to a final state"
        )
    return remaining


def _hubs(machine: Machine, sources: Array, targets: Array) -> Array:
    """Every cycle has a hub. Elsewhere the search goes depth first, and stores nothing."""
    size = len(machine.final)
    anchors = np.zeros(size, bool)
    anchors[sources[sources == targets]] = anchors[machine.start] = True
    goes_far = np.bincount(sources[~anchors[targets]], minlength=size) > 0
    return anchors | (goes_far & (np.bincount(targets, minlength=size) > 1))


def invert(machine: Machine, alphabet: Alphabet, typed_alphabet: Alphabet | None = None) -> Inverse:
    """Arrange a machine whose only final state has cost 0.

    The alphabet has all its labels, unless the typed side has an alphabet of its own.
    """
    remaining, sources = _costs_to_finish(machine), machine.sources()
    useful = remaining[sources] + remaining[machine.arcs["target"]] + machine.arcs["cost"] < np.inf
    sources, old = sources[useful], machine.arcs[useful]
    costs = np.maximum(old["cost"] + remaining[old["target"]] - remaining[sources], 0)
    intended, typed = (
        numbering.letters(old[side]) * (old[side] > 0)
        for side, numbering in (("ilabel", alphabet), ("olabel", typed_alphabet or alphabet))
    )

    keys = sources.astype(np.int64) << 32 | typed
    order = np.lexsort((old["target"], intended, costs, keys))
    arcs = np.zeros(len(order), ARC)
    arcs["intended"], arcs["cost"], arcs["target"] = (
        intended[order],
        costs[order],
        old["target"][order],
    )
    keys, sources, typed = keys[order], sources[order], typed[order]
    distinct = np.append(True, (keys[1:] != keys[:-1]) | (arcs[1:] != arcs[:-1]))[: len(keys)]
    keys, sources, typed, arcs = (column[distinct] for column in (keys, sources, typed, arcs))

    size, targets = len(machine.final), arcs["target"].copy()
    groups = np.union1d(keys, np.arange(size + 1) << 32)
    states = np.zeros(size + 1, STATE)
    states["first_group"] = np.searchsorted(groups, np.arange(size + 1) << 32)
    states["hub"][:size] = _hubs(machine, sources, targets)
    states["typed"][:size], ahead = _next_letters(machine, sources, typed, targets)
    intended = arcs["intended"]
    states["needs"][:size] = needs = _next_letters(machine, sources, intended, targets)[1]
    arcs["ahead"], arcs["needs"] = (
        ahead[targets],
        np.where(intended, _bits(intended), needs[targets]),
    )
    letters = (groups & 0xFFFFFFFF).astype(np.int32)
    first = np.searchsorted(keys, groups).astype(np.int32)
    return Inverse(machine.start, float(remaining[machine.start]), states, letters, first, arcs)
