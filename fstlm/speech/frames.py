"""A recogniser's frames, checked and then pruned to a lattice of their likely labels."""

import math
from typing import Any, NamedTuple

import numpy as np

from fstlm.decode.words import Observation
from fstlm.errors import FstlmError
from fstlm.jit import Array, frozen, kernel

type FrameArray = Any
"""Frames by labels: log probabilities, logits or probabilities, in NumPy or as a tensor."""

_NEGLIGIBLE = 14.0


def checked(frames: FrameArray, columns: int) -> Array:
    """As a two-dimensional NumPy array, which is not copied if it can be helped."""
    if hasattr(frames, "detach"):
        frames = frames.detach().cpu().float()
    try:
        array = np.asarray(frames)
    except ValueError:
        array = np.empty(0, object)
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    if array.dtype.kind not in "fiu" or array.ndim != 2:
        raise FstlmError(
            f"expected a frames-by-labels array of numbers, not {type(frames).__name__} of shape "
            f"{array.shape}; decode takes one utterance, and decode_batch several"
        )
    if array.shape[1] != columns:
        remedy = "transpose it" if len(array) == columns else "give a label for each column"
        raise FstlmError(
            f"the array has {array.shape[1]:,} columns, and there are {columns:,} labels with "
            f"the blank; {remedy}"
        )
    if not (sound := np.isfinite(array.max(axis=1))).all():
        raise FstlmError(
            f"frame {sound.argmin():,} holds NaN or infinity, or gives every label probability 0; "
            "check the recogniser's input, and leave out any padding"
        )
    return array


class Frames(NamedTuple):
    """A step of the lattice is a frame, with any that follow and allow only the same one label."""

    heard: Observation
    """Each label costs what it does more than its frame's best. One more step reads the end."""
    starts: Array
    """The frame at each position."""
    floors: Array
    """For each number of frames, what their best labels cost together."""
    bonuses: Array
    """For each column, the nats that were taken off all its costs here."""


@kernel
def _prune(rows: Array, width: float, most: int, row: Array, out: Frames) -> tuple[int, int]:
    """Returns the numbers of steps and arcs."""
    _, sources, letters, costs, _ = out.heard
    bonuses, top = out.bonuses, 0.0
    for bonus in bonuses:
        top = max(top, bonus)
    steps, arcs, alone, negligible = 0, 0, 0, _NEGLIGIBLE + top
    for frame in range(len(rows)):
        total, least = 0.0, np.inf
        for i in range(len(row) if rows[frame, 0] >= 0 else 0):
            total, least = total + rows[frame, i], min(least, rows[frame, i])
        linear, best = least >= 0 and abs(total - 1) < 0.01, -np.inf
        for i in range(len(row)):
            row[i] = math.log(rows[frame, i]) if linear else rows[frame, i]
            best = row[i] + bonuses[i] if row[i] + bonuses[i] > best else best
        total, size = 0.0, 0
        for i in range(len(row)):
            cost = best - row[i] - bonuses[i]
            if cost < negligible:
                total += math.exp(row[i] - best + top)
            if cost <= width and (size < most or cost < costs[arcs + size - 1]):
                size = min(size + 1, most)
                at = arcs + size - 1
                while at > arcs and costs[at - 1] > cost:
                    letters[at], costs[at] = letters[at - 1], costs[at - 1]
                    at -= 1
                letters[at], costs[at], sources[arcs + size - 1] = i + 1, cost, steps
        out.floors[frame + 1] = out.floors[frame] + math.log(total) - top
        repeats, alone = size == 1 and letters[arcs] == alone, letters[arcs] * (size == 1)
        if not repeats:
            out.starts[steps] = frame
            steps, arcs = steps + 1, arcs + size
    sources[arcs], letters[arcs], costs[arcs] = steps, len(row) + 1, 0.0
    out.starts[steps] = out.starts[steps + 1] = len(rows)
    return steps + 1, arcs + 1


def pruned(rows: Array, bonuses: Array, width: float, most: int) -> Frames:
    """Keep each frame's `most` best labels, as far as they are within `width` nats of its best."""
    size = len(rows) * most + 1
    sources, letters = np.empty((2, size), np.int32)
    costs, starts = np.empty(size, np.float32), np.empty(len(rows) + 2, np.int64)
    floors = np.zeros(len(rows) + 1)
    out = Frames(Observation(0, sources, letters, costs, sources), starts, floors, bonuses)
    numbers = frozen(rows.astype(np.float32, copy=False))
    steps, arcs = _prune(numbers, float(width), most, np.empty(rows.shape[1]), out)
    heard = Observation(steps + 1, sources[:arcs], letters[:arcs], costs[:arcs], sources[:arcs] + 1)
    return Frames(heard, starts[: steps + 1], floors, bonuses)
