"""P(unit | the input symbols on both sides of it), from a network with one hidden layer.

A joint n-gram model sees only what lies to the left, and only exact repeats of it. This one also
looks ahead, to the silent `e` that lengthens a vowel, and it generalises. Its costs depend on the
input alone, so they go on the lattice's arcs, and the units that it rules out are never searched.

    hidden      = max(0, sum over offsets k of inputs[k, symbol at k])
    P(unit)     ∝ exp(outputs[unit] · hidden), among the units that read the middle symbol
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from fstlm import progress
from fstlm.jit import Array, inline, kernel, scratch
from fstlm.parallel import slices
from fstlm.store import Part, expect
from fstlm.transduction.pairs.units import END, Units

_REACH, _HIDDEN = 5, 256
_WIDTH = 2 * _REACH + 1
_SYMBOLS = 512
"""Symbols rarer than this many look alike to the hidden layer."""

_EPOCHS, _RATE = 6, 0.03
_MOST_STEPS, _STEPS_A_CALL = 6_000_000, 1 << 16
_SETTLED, _NEGLIGIBLE = 0.995, 2e-3
"""Learning skips an example whose unit is this likely, and a unit whose error is this small."""


class _Input(NamedTuple):
    groups: Array
    """For each symbol of some lines, its group in `Units`."""
    end: int
    """The group that follows each line. The window sees nothing past it."""
    first: Array
    """`Units.first`."""


class Window(NamedTuple):
    inputs: Array
    """float32, offsets × groups × hidden."""
    outputs: Array
    """float32, `Units.members` × hidden."""

    def costs(self, units: Units, groups: Array) -> Array:
        """-ln p of each member of each group in turn."""
        costs = np.empty(np.diff(units.first)[groups].sum(), np.float32)
        _predict(self, _Input(groups, units.alone[END], units.first), costs)
        return -np.log(np.maximum(costs, 1e-12))

    def to_part(self) -> Part:
        return Part("window", arrays=self._asdict())

    @classmethod
    def from_part(cls, part: Part, units: Units) -> Window:
        inputs, outputs = part.array("inputs", np.float32, 3), part.array("outputs", np.float32, 2)
        expect((inputs.shape, outputs.shape) == _shapes(units), "the window has the wrong size")
        expect((units.sizes == 1).all(), "a unit does not read one symbol")
        expect(np.isfinite(inputs).all() and np.isfinite(outputs).all(), "a bad weight")
        return cls(inputs.copy(), outputs.copy())


def _shapes(units: Units) -> tuple[tuple[int, ...], tuple[int, ...]]:
    groups = min(len(units.first) - 1, _SYMBOLS)
    return (_WIDTH, groups, _HIDDEN), (len(units.members), _HIDDEN)


@numba.njit(fastmath={"reassoc", "contract"}, _nrt=False)  # So that the sum is vectorised.
def _dot(a: Array, b: Array) -> float:
    total = np.float32(0)
    for i in range(_HIDDEN):
        total += a[i] * b[i]
    return total  # type: ignore[return-value]


@inline
def _add(total: Array, factor: float, row: Array) -> None:
    for i in range(_HIDDEN):
        total[i] += np.float32(factor) * row[i]


@inline
def _forward(window: Window, text: _Input, at: int, seen: Array, hidden: Array, p: Array) -> int:
    """Fill in the window's groups, the hidden layer and the probabilities. Returns their count."""
    for step in (-1, 1):
        group = text.groups[at]
        for distance in range(_REACH + 1):
            if group != text.end:
                place = at + step * distance
                group = text.groups[place] if place >= 0 else text.end
            seen[_REACH + step * distance] = min(group, _SYMBOLS - 1)
    for i in range(_HIDDEN):
        hidden[i] = 0
    for offset in range(len(seen)):
        _add(hidden, 1, window.inputs[offset, seen[offset]])
    for i in range(_HIDDEN):
        hidden[i] = max(hidden[i], np.float32(0))
    first = text.first[text.groups[at]]
    count, highest, total = text.first[text.groups[at] + 1] - first, -np.inf, 0.0
    for i in range(count):
        p[i] = _dot(window.outputs[first + i], hidden)
        highest = max(highest, p[i])
    for i in range(count):
        p[i] = math.exp(np.float32(p[i] - highest))
        total += p[i]
    for i in range(count):
        p[i] /= total
    return count


@kernel
def _predict(window: Window, text: _Input, p: Array) -> None:
    seen, hidden, done = scratch(_WIDTH, np.int64), scratch(_HIDDEN, np.float32), 0
    for at in range(len(text.groups)):
        done += _forward(window, text, at, seen, hidden, p[done:])


@kernel
def _learn(
    window: Window, text: _Input, right: Array, places: Array, rate: float, p: Array
) -> None:
    """A step of stochastic gradient descent at each place. `right` indexes `Units.members`."""
    seen, hidden = scratch(_WIDTH, np.int64), scratch(_HIDDEN, np.float32)
    change = scratch(_HIDDEN, np.float32)
    for at in places:
        count, first = _forward(window, text, at, seen, hidden, p), text.first[text.groups[at]]
        if p[right[at] - first] > _SETTLED:
            continue
        for i in range(_HIDDEN):
            change[i] = 0
        for member in range(first, first + count):
            error = (member == right[at]) - p[member - first]
            if abs(error) > _NEGLIGIBLE:
                _add(change, rate * error, window.outputs[member])
                _add(window.outputs[member], rate * error, hidden)
        for i in range(_HIDDEN):
            change[i] = change[i] if hidden[i] > 0 else np.float32(0)
        for offset in range(_WIDTH):
            _add(window.inputs[offset, seen[offset]], 1, change)


def train_window(units: Units, numbers: Array) -> Window:
    """Learn from lines of unit numbers, each ended by EOS. Every unit reads one symbol."""
    member_of = np.zeros(len(units.listed), np.int64)
    member_of[units.members] = np.arange(len(units.members))
    right = member_of[numbers]
    text = _Input(np.searchsorted(units.first, right, "right") - 1, units.alone[END], units.first)
    random, (inputs, outputs) = np.random.default_rng(0), _shapes(units)
    window = Window(
        random.standard_normal(inputs, np.float32) / 10,
        random.standard_normal(outputs, np.float32) / 20,
    )
    choices = np.flatnonzero(np.diff(units.first)[text.groups] > 1)
    epochs = min(_EPOCHS, 1 + _MOST_STEPS // max(len(choices), 1))
    order = np.concatenate([random.permutation(choices) for _ in range(epochs)])[:_MOST_STEPS]
    p = np.empty(len(units.members), np.float32)
    with progress.task("learning the window", len(order)) as advance:
        for some in slices(len(order), min(_STEPS_A_CALL, len(order) // 32 + 1)):
            _learn(window, text, right, order[some], _RATE * (1 - some.start / len(order)), p)
            advance(some.stop - some.start)
    return window
