"""Which frames say each letter of a transcript: a forced alignment, near where its words lie."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fstlm.fst.labels import SPACE, labels_of
from fstlm.jit import Array, i64, inline, kernel
from fstlm.speech.frames import Frames

_CELL = np.dtype([("cost", "f8"), ("done", "i4"), ("letter", "i4"), ("before", "i4")], align=True)
"""The best way to have spelled `done` letters, with a step that read the lattice's `letter`."""


class Spelled(NamedTuple):
    """The letters that the labels spell. Those of column c start at `first[c + 1]`."""

    first: Array
    letters: Array
    spaceless: bool
    """Whether the transcript's spaces are passed over, as no label needs to say them."""

    @classmethod
    def of(cls, texts: Sequence[str], spaceless: bool) -> Spelled:
        texts = [text.replace(" ", "") for text in texts] if spaceless else texts
        return cls(np.cumsum([0, 0, *map(len, texts)]), labels_of("".join(texts)), spaceless)


class Script(NamedTuple):
    """What is to be aligned: text in pieces, which lie where the search found them."""

    text: Array
    """Code points. A label may run over its end, unless that is a mark that no label has."""
    done: Array
    """How many letters there are up to the end of each piece."""
    ends: Array
    """The position by which each piece is over."""
    needed: int
    """How many letters must be said in all."""
    frames: int
    column: int
    """The label before the first frame, or -1."""
    pending: int
    """How many of the letters that label spelled."""


@inline
def _after(labels: Spelled, letter: int, text: Array, done: int) -> int:
    """How much of the text is done once a label is said, or -1."""
    for i in range(labels.first[letter], labels.first[letter + 1]):
        while labels.spaceless and done < len(text) and text[done] == SPACE:
            done += 1
        if done < len(text) and text[done] != labels.letters[i]:
            return -1
        done += 1
    while labels.spaceless and done < len(text) and text[done] == SPACE:
        done += 1
    return min(done, len(text))


@inline
def _trace(cells: Array, best: int, starts: Array, steps: int, out: Array) -> None:
    last = starts[steps] - 1
    for step in range(steps - 1, -2, -1):
        cell, before = cells[best], cells[max(cells[best].before, 0)]
        if step < 0 or before.letter != cell.letter:
            first = starts[step] if step >= 0 else -1
            for i in range(before.done * (step >= 0), cell.done):
                out[0, i], out[1, i] = first, last
            last = first - 1
        best = cell.before


@kernel
def _align(frames: Frames, labels: Spelled, script: Script, cells: Array, out: Array) -> float:
    """Viterbi. Returns the cost, or NaN if there are too few cells."""
    (_, sources, letters, costs, _), starts, text = frames.heard, frames.starts, script.text
    new = cells[0]
    new.cost, new.before = frames.floors[script.frames], -1
    new.done, new.letter = min(script.pending, len(text)), script.column + 1
    start, stop, arc, step, piece, least, most = 0, 1, 0, 0, 0, 0, 0
    while piece < len(script.done) and script.ends[piece] <= 0:
        piece += 1
    while starts[step] < script.frames:
        most = script.done[piece] if piece < len(script.done) else least
        while piece < len(script.done) and script.ends[piece] <= step + 1:
            least, piece = script.done[piece], piece + 1
        size, least = stop, max(least, script.needed * (starts[step + 1] >= script.frames))
        while sources[arc] == step:
            letter, own = i64(letters[arc]), size
            silent = labels.first[letter] == labels.first[letter + 1]
            paid = costs[arc] + frames.bonuses[letter - 1] * (starts[step + 1] - starts[step])
            for i in range(start, stop):
                done, cost = i64(cells[i].done), cells[i].cost + paid
                if letter != cells[i].letter:
                    done = _after(labels, letter, text, done) if silent or done < most else -1
                if done < least:
                    continue
                at = own
                while at < size and cells[at].done != done:
                    at += 1
                if at == len(cells):
                    return np.nan
                if at == size or cost < cells[at].cost:
                    new, size = cells[at], size + (at == size)
                    new.cost, new.done, new.letter, new.before = cost, done, letter, i
            arc += 1
        start, stop, step = stop, size, step + 1
    if start == stop:
        return np.inf
    best = start
    for i in range(start, stop):
        best = i if cells[i].cost < cells[best].cost else best
    _trace(cells, best, starts, step, out)
    return cells[best].cost


def align(frames: Frames, labels: Spelled, script: Script) -> tuple[float, Array]:
    """-ln P of the best alignment, without any bonus, and each letter's first and last frame.

    Frames are in two rows. -1 is the frame before the first.
    """
    out, size = np.zeros((2, len(script.text)), np.int64), 16 * len(frames.starts)
    while math.isnan(cost := _align(frames, labels, script, np.empty(size, _CELL), out)):
        size *= 4
    return cost, out
