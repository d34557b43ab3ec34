"""Which frames say each letter of a transcript: a forced alignment, near where its words lie."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fstlm.decode.words import Observation
from fstlm.fst.labels import SPACE, labels_of
from fstlm.jit import Array, inline, kernel

_CELL = np.dtype([("cost", "f4"), ("done", "i4"), ("letter", "i4"), ("before", "i4")])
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


@inline
def _after(labels: Spelled, letter: int, text: Array, done: int) -> int:
    """How much of the text is done once a label is said, or -1. It may run over the text's end."""
    for i in range(labels.first[letter], labels.first[letter + 1]):
        while labels.spaceless and done < len(text) and text[done] == SPACE:
            done += 1
        if done < len(text) and text[done] != labels.letters[i]:
            return -1
        done += 1
    while labels.spaceless and done < len(text) and text[done] == SPACE:
        done += 1
    return min(done, len(text))


@kernel
def _align(
    heard: Observation, labels: Spelled, text: Array, band: Array, cells: Array, out: Array
) -> bool:
    """Viterbi from `cells[0]`. Returns whether there were cells enough."""
    start, stop, arc = 0, 1, 0
    for step in range(band.shape[1]):
        size = stop
        while heard.sources[arc] == step:
            letter, own = heard.letters[arc], size
            silent = labels.first[letter] == labels.first[letter + 1]
            for i in range(start, stop):
                done, cost = np.int64(cells[i].done), cells[i].cost + heard.costs[arc]
                if letter != cells[i].letter:
                    fits = silent or done < band[1, step]
                    done = _after(labels, letter, text, done) if fits else -1
                if done < band[0, step]:
                    continue
                at = own
                while at < size and cells[at].done != done:
                    at += 1
                if at == len(cells):
                    return False
                if at == size or cost < cells[at].cost:
                    new, size = cells[at], size + (at == size)
                    new.cost, new.done, new.letter, new.before = cost, done, letter, i
            arc += 1
        start, stop = stop, size
    best = start
    for i in range(start, stop):
        best = i if cells[i].cost < cells[best].cost else best
    last = -2
    for step in range(band.shape[1] - 1, -2, -1):
        if start == stop:
            break
        cell, before = cells[best], cells[max(cells[best].before, 0)]
        last = step if last == -2 else last
        if step < 0 or before.letter != cell.letter:
            for i in range(before.done * (step >= 0), cell.done):
                out[0, i], out[1, i] = step, last
            last = -2
        best = cell.before
    return True


def align(
    heard: Observation, labels: Spelled, text: str, band: Array, column: int, pending: int
) -> Array:
    """The first and the last step of each letter, in two rows. -1 is the step before the first.

    Args:
        band: For each step, in two rows: how many letters must be done after it, and how many may
            have been begun.
        column: The label before the first step, or -1. It spelled the first `pending` letters.
    """
    out, size = np.zeros((2, len(text)), np.int64), 16 * band.shape[1] + 1
    while True:
        cells = np.empty(size, _CELL)
        cells[0] = 0.0, min(pending, len(text)), column + 1, -1
        if _align(heard, labels, labels_of(text), band, cells, out):
            return out
        size *= 4
