"""Writing AT&T text: `from to input output cost` for an arc, and `state cost` for a final state.

Fields are separated by tabs. States come in order, and the start changes places with state 0,
because HFST and k2 start there. Costs have nine significant digits, which is all a float32 holds.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fstlm import progress
from fstlm.files import StrPath, write_compressed
from fstlm.fst.machine import Machine
from fstlm.fst.symbols import Symbols, as_fields
from fstlm.jit import Array, f64, frozen, i64, inline, kernel, store64
from fstlm.parallel import ordered_map

_TAB, _NEWLINE, _MINUS, _POINT, _ZERO = b"\t\n-.0"
_INFINITY = int.from_bytes(b"Infinity", "little")
_POWERS = 10.0 ** np.arange(-30, 54)
_NUMBERS_ROOM = 104
_ARCS_A_BLOCK = 1 << 15


class _Names(NamedTuple):
    """Symbols for a kernel. With none, labels are written as numbers."""

    labels: Array
    """Increasing."""
    offsets: Array
    text: Array

    @classmethod
    def of(cls, symbols: Symbols | None) -> _Names:
        table = as_fields(symbols or ())
        labels = sorted(table)
        spelled = [table[label].encode() for label in labels]
        offsets = np.cumsum([0, *map(len, spelled)])
        return cls(np.array(labels, np.int64), offsets, np.frombuffer(b"".join(spelled), np.uint8))

    def places(self, labels: Array) -> Array:
        """What `_put_label` takes for each label."""
        if not len(self.labels):
            return labels.astype(np.int64)
        places = np.searchsorted(self.labels, labels)
        if (self.labels.take(places, mode="clip") != labels).any():
            raise KeyError("a label has no symbol")
        return places

    def size(self, places: Array) -> int:
        """The bytes that these symbols take."""
        if not len(self.labels):
            return 0
        return int((self.offsets[places + 1] - self.offsets[places]).sum())


@inline
def _put_digits(out: Array, at: int, number: int, decimals: int) -> int:
    """Write number / 10 ** decimals, and return where it ends."""
    size, rest = 1, number // 10
    while rest:
        size, rest = size + 1, rest // 10
    end = at + max(size, decimals + 1) + (decimals > 0)
    for i in range(end - 1, at - 1, -1):
        if decimals and i == end - 1 - decimals:
            out[i] = _POINT
        else:
            out[i], number = _ZERO + number % 10, number // 10
    return end


@inline
def _put_cost(out: Array, at: int, cost: float) -> int:
    out[at] = _MINUS
    at, size = at + (cost < 0), abs(f64(cost))
    if size == np.inf:
        store64(out, at, _INFINITY)
        at += 8
    else:
        decimals = 8 - math.floor(math.log10(size)) if size > 0 else 0
        at = _put_digits(out, at, i64(size * _POWERS[decimals + 30] + 0.5), max(decimals, 0))
        for _ in range(-decimals):
            out[at] = _ZERO
            at += 1
    out[at] = _NEWLINE
    return at + 1


@inline
def _put_integer(out: Array, at: int, number: int) -> int:
    at = _put_digits(out, at, number, 0)
    out[at] = _TAB
    return at + 1


@inline
def _put_label(out: Array, at: int, names: _Names, place: int) -> int:
    if len(names.labels) == 0:
        return _put_integer(out, at, place)
    for i in range(names.offsets[place], names.offsets[place + 1]):
        out[at] = names.text[i]
        at += 1
    out[at] = _TAB
    return at + 1


@inline
def _renumbered(state: int, start: int) -> int:
    return 0 if state == start else start if state == 0 else state


@kernel
def _format(
    machine: Machine,
    low: int,
    high: int,
    names: tuple[_Names, _Names],
    places: tuple[Array, Array],
    out: Array,
) -> int:
    """Write the states from `low` to `high`, and return the bytes used."""
    at = 0
    for state in range(low, high):
        number = _renumbered(state, machine.start)
        for index in range(machine.first[state], machine.first[state + 1]):
            arc = machine.arcs[index]
            at = _put_integer(out, at, number)
            at = _put_integer(out, at, _renumbered(i64(arc.target), machine.start))
            for side in range(2):
                at = _put_label(out, at, names[side], places[side][index - machine.first[low]])
            at = _put_cost(out, at, arc.cost)
        # Without a line of its own, a start that has no arcs would not come first.
        bare_start = number == 0 and machine.first[state] == machine.first[state + 1]
        if machine.final[state] < np.inf or bare_start:
            at = _put_cost(out, _put_integer(out, at, number), machine.final[state])
    return at


def _blocks(machine: Machine) -> list[tuple[int, int]]:
    """Ranges of states, in the order in which they are written."""
    start, states = machine.start, len(machine.final)
    cuts = np.searchsorted(machine.first, np.arange(0, len(machine.arcs), _ARCS_A_BLOCK))
    blocks = list(pairwise(sorted({0, 1, start, start + 1, states, *cuts.tolist()})))
    at = blocks.index((start, start + 1))
    blocks[0], blocks[at] = blocks[at], blocks[0]
    return blocks


def write(
    path: StrPath, machine: Machine, inputs: Symbols | None = None, outputs: Symbols | None = None
) -> None:
    """Write symbols on a side that has a table, which must name every label, or else numbers."""
    names = _Names.of(inputs), _Names.of(outputs)
    machine = Machine(machine.start, *map(frozen, machine[1:]))

    def text(block: tuple[int, int]) -> Array:
        low, high = block
        arcs = machine.arcs[machine.first[low] : machine.first[high]]
        places = names[0].places(arcs["ilabel"]), names[1].places(arcs["olabel"])
        room = _NUMBERS_ROOM * (len(arcs) + high - low) + sum(
            map(_Names.size, names, places, strict=True)
        )
        out = np.empty(room, np.uint8)
        return out[: _format(machine, low, high, names, places, out)]

    blocks = _blocks(machine) if machine.start >= 0 else []
    with write_compressed(path) as stream, progress.task("Writing text", len(blocks)) as advance:
        for lines in ordered_map(text, blocks):
            stream.write(lines.data)
            advance(1)
