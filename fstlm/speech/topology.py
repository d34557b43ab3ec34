"""T, the CTC topology: the channel from letters to one label for each frame.

A label may last for several frames, blanks may come anywhere, and a label that is said twice has
a blank in between. So there is a state for the blank and one for each label. Each label's state
has a loop, and a failure arc to the blank's state for any other label, which keeps the machine
as small as the list of labels and still exact.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fstlm.decode.alphabet import Alphabet
from fstlm.decode.inverse import ANYTHING, Inverse, invert
from fstlm.fst.labels import labels_of
from fstlm.fst.machine import Machine
from fstlm.jit import Array

END = "\U0010fffe"
"""What the frame after the last one spells."""

BLANK_STATE = 0


class Place(NamedTuple):
    """A point between two words."""

    frame: int
    topology: int = BLANK_STATE
    """T's state."""
    context: int | None = None
    """G's state, or None at its start."""


class Topology(NamedTuple):
    channel: Inverse
    """It reads column c as the letter c + 1, and the end as the letter after the last column's."""
    columns: Array
    """For each state, the column that was read last, or -1 for the blank."""
    pending: Array
    """For each state, how many letters of that label are still to be spelled."""
    fineness: int
    """The most letters in one label."""

    @classmethod
    def of(cls, spellings: Sequence[Sequence[str]], blank: int, alphabet: Alphabet) -> Topology:
        """From the ways to spell each column, and then the end. `alphabet` is L's."""
        *labels, ends = spellings
        states, final = [(-1, 0)], 0
        arcs: list[tuple[int, int, int, int]] = []
        for column, ways in enumerate(spellings):
            if not any(ways):
                arcs.append((BLANK_STATE, 0, column + 1, BLANK_STATE))
                continue
            final = own = len(states)
            states.append((column, 0))
            if ways is not ends:
                arcs += [(own, 0, column + 1, own), (own, 0, blank + 1, BLANK_STATE)]
            for way in ways:
                source, read = BLANK_STATE, column + 1
                for place, letter in enumerate(way, 1):
                    target = own if place == len(way) else len(states)
                    states += [(column, len(way) - place)] * (target != own)
                    arcs.append((source, ord(letter), read, target))
                    source, read = target, 0
        sources, intended, read_labels, targets = np.array(arcs, np.int32).T
        stops = np.where(np.arange(len(states)) == final, 0, np.inf)
        machine = Machine.from_arcs(0, stops, sources, intended, read_labels, 0 * sources, targets)
        alphabet = alphabet.extended(labels_of("".join(map("".join, spellings))))
        channel = invert(machine, alphabet, Alphabet(np.arange(len(labels) + 2)))

        columns, pending = np.array(states).T
        pending[columns == len(labels)] = 0
        fails = (pending == 0) & (columns >= 0) & (columns < len(labels))
        channel.states["fails"][:-1] = fails
        channel.states["needs"][:-1][fails] = ANYTHING
        channel.arcs["ahead"][(columns < len(labels))[channel.arcs["target"]]] = ANYTHING
        channel.arcs["needs"][channel.arcs["intended"] == 0] = ANYTHING
        return cls(channel, columns, pending, int(pending.max()) + 1)

    def refine(self, spans: Array, state: int, copies: int) -> None:
        """Renumber spans' positions by letters, so that words within one label stay in order.

        The search started in `state`, and had this many copies of each position.
        """
        if self.fineness > 1:
            for position, at in (("start", "before"), ("end", "after")):
                step, copy = np.divmod(spans[position], copies)
                step = step * self.fineness + self.pending[state] - self.pending[spans[at]]
                spans[position] = step * copies + copy

    def positions(self, refined: Array, state: int) -> Array:
        """The int64 positions that refined ones stand for."""
        return -((self.pending[state] - refined) // self.fineness)
