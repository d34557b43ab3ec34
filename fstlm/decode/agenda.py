"""The hypotheses that wait at each input position, best first, within a beam.

Each position has a bucket queue. Once its better buckets hold a beam's worth, its ceiling drops,
so that worse hypotheses are not even made. A hash table merges those that have the same future.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fstlm.jit import (
    Array,
    i64,
    inline,
    leading_zeros,
    scramble,
    trailing_zeros,
    u64,
    wrapping_product,
    wrapping_sum,
)

HYPOTHESIS = np.dtype(
    [
        ("past", "f8"),  # the score of the words before this one
        ("score", "f8"),
        ("cost", "f8"),  # what the channel has charged for this word
        ("start", "i4"),  # the position and channel state where the word started
        ("before", "i4"),
        ("position", "i4"),
        ("state", "i4"),
        ("node", "i4"),
        ("next", "i4"),  # in its bucket
        ("span", "i4"),  # where it was written out, if it was
    ],
    align=True,
)
"""Part of a word."""

_BUCKETS, _TOLERANCE = 64, 1e-7
_QUEUE = np.dtype(
    [
        ("base", "f8"),  # the score at which bucket 0 starts
        ("waiting", "i8"),  # the bits of the buckets that have a list
        ("counted", "i8"),  # the bits of those that count towards the beam
        ("total", "i8"),
        ("heads", "i4", _BUCKETS),
        ("sizes", "i4", _BUCKETS),
    ]
)
_USED, _STALE, _FREE, FULL = range(4)


class Beam(NamedTuple):
    size: int
    """About how many hypotheses go on from each position."""
    width: float
    """How much worse than the best there they may be."""
    edit_guess: float = 0.0
    """The cost assumed for an edit that is certain but not yet made."""


EXACT = Beam(2**62, math.inf)


class Agenda(NamedTuple):
    pool: Array
    slots: Array
    """A hash table into the pool. Values up to `counts[_STALE]` are from before it was emptied."""
    queues: Array
    free: Array
    """The numbers of the queues that no position has."""
    counts: Array
    """`counts[FULL]` is set if anything ran out of room."""
    size: int
    width: float
    fineness: float
    """How many buckets make one nat."""

    @classmethod
    def empty(cls, room: int, beam: Beam) -> Agenda:
        """`room`, a power of two, is for hypotheses."""
        queues = room >> 6
        return cls(
            np.empty(room, HYPOTHESIS),
            np.zeros(2 * room, np.int64),
            np.empty(queues, _QUEUE),
            np.arange(queues),
            np.array([0, 0, queues, 0]),
            beam.size,
            beam.width,
            _BUCKETS / min(beam.width + 8, _BUCKETS),
        )


@inline
def _enqueue(agenda: Agenda, here: Any, index: int, floor: float) -> None:
    """`floor` is about the best score that this position can get."""
    if here.queue < 0:
        if agenda.counts[_FREE] == 0:
            agenda.counts[FULL] = 1
            return
        agenda.counts[_FREE] -= 1
        here.queue = agenda.free[agenda.counts[_FREE]]
        queue = agenda.queues[u64(here.queue)]
        queue.base, queue.waiting, queue.counted, queue.total = floor, 0, 0, 0
    queue, new = agenda.queues[u64(here.queue)], agenda.pool[u64(index)]
    bucket = i64(min(max((new.score - queue.base) * agenda.fineness, 0.0), _BUCKETS - 1))
    new.next = queue.heads[u64(bucket)] if queue.waiting >> bucket & 1 else -1
    queue.heads[u64(bucket)] = index
    queue.sizes[u64(bucket)] = queue.sizes[u64(bucket)] * (queue.counted >> bucket & 1) + 1
    queue.waiting |= 1 << bucket
    queue.counted |= 1 << bucket
    queue.total += 1
    here.ceiling = min(here.ceiling, new.score + agenda.width)
    while queue.total > agenda.size:
        worst = _BUCKETS - 1 - leading_zeros(queue.counted)
        if queue.total - queue.sizes[u64(worst)] < agenda.size:
            break
        queue.total -= queue.sizes[u64(worst)]
        queue.counted ^= 1 << worst
        here.ceiling = min(here.ceiling, queue.base + worst / agenda.fineness)


@inline
def offer(agenda: Agenda, here: Any, origin: Any, step: Any, score: float, floor: float) -> None:
    """Let a hypothesis wait at a position, unless a twin is as good.

    Args:
        origin: Its past, start and before.
        step: Its cost, position, state and node.
    """
    past, start, before = origin
    cost, position, state, node = step
    counts, mask, span = agenda.counts, len(agenda.slots) - 1, -1
    place = wrapping_sum((start * 61 + before) * 8191 + position * 127, state)
    slot = scramble(wrapping_sum(wrapping_product(place, 1 << 24), node)) & mask
    while agenda.slots[u64(slot)] > counts[_STALE]:
        twin = agenda.pool[u64(agenda.slots[u64(slot)] - counts[_STALE] - 1)]
        same_place = twin.node == node and twin.position == position and twin.state == state
        if same_place and twin.start == start and twin.before == before:
            if cost > twin.cost or (
                cost > twin.cost - _TOLERANCE and past > twin.past - _TOLERANCE
            ):
                return
            twin.score, span = np.nan, twin.span
            break
        slot = (slot + 1) & mask
    index = counts[_USED]
    if index == len(agenda.pool):
        counts[FULL] = 1
        return
    counts[_USED] += 1
    agenda.slots[u64(slot)] = counts[_STALE] + index + 1
    new = agenda.pool[u64(index)]
    new.past, new.score, new.cost, new.start, new.before = past, score, cost, start, before
    new.position, new.state, new.node, new.span = position, state, node, span
    _enqueue(agenda, here, index, floor)


@inline
def take(agenda: Agenda, here: Any) -> int:
    """The pool index of the best hypothesis at a position, or -1 once it is done with."""
    if here.queue < 0:
        return -1
    queue, counts = agenda.queues[u64(here.queue)], agenda.counts
    while queue.waiting & queue.counted and not counts[FULL]:
        bucket = trailing_zeros(queue.waiting & queue.counted)
        index = queue.heads[u64(bucket)]
        queue.heads[u64(bucket)] = following = agenda.pool[u64(index)].next
        queue.waiting ^= i64(following < 0) << bucket
        if agenda.pool[u64(index)].score <= here.ceiling:
            return index
    agenda.free[counts[_FREE]], here.queue = here.queue, -1
    counts[_FREE] += 1
    if counts[_FREE] == len(agenda.free):  # Nothing is waiting, so the pool can be used again.
        counts[_STALE], counts[_USED] = counts[_STALE] + counts[_USED], 0
    return -1
