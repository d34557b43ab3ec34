"""The search: lazy composition of input ∘ E⁻¹ ∘ L, a beam at each input position.

It finds the words that any stretch of the input could be, and what the channel charges for each.
With an unbounded beam it finds them all. Composing the result with G is `fstlm.fst.compose`.

A hypothesis is ranked by the cost of the words before it, with their priors, plus its own cost so
far, plus the cheapest prior that it can still reach, plus a guess for the edits that are certain.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fstlm import limits
from fstlm.decode.alphabet import bit, place_of
from fstlm.decode.inverse import Inverse
from fstlm.decode.lexicon import Trie
from fstlm.decode.typed import EDGE, OPEN, Typed
from fstlm.errors import FstlmError
from fstlm.jit import Array, i64, inline, kernel, popcount, scramble, scratch, u64

SPAN = np.dtype(
    [
        ("start", "i4"),  # input positions
        ("end", "i4"),
        ("before", "i4"),  # the channel's states there
        ("after", "i4"),
        ("entry", "i4"),
        ("cost", "f4"),
    ]
)
"""A word of the lexicon, found in the input."""

HYPOTHESIS = np.dtype(
    [
        ("past", "f8"),  # the score of the words before this one
        ("score", "f8"),
        ("cost", "f8"),  # what the channel has charged for this word
        ("start", "i4"),
        ("before", "i4"),
        ("position", "i4"),
        ("state", "i4"),
        ("node", "i4"),
        ("next", "i4"),  # in its position's list, or _UNLISTED
        ("span", "i4"),  # where it was written out, if it was
        ("handed", "i4"),
    ]
)
"""Part of a word."""

_STEP = np.dtype([("cost", "f8"), ("position", "i4"), ("state", "i4"), ("node", "i4")], align=True)
_UNLISTED, _BINS, _TOLERANCE = -2, 64, 1e-7
_MOST_GUESSED = 3
_USED, _STALE, _FURTHEST, _SPANS, _UNFINISHED, _FULL = range(6)


class Beam(NamedTuple):
    size: int
    """About how many hypotheses go on from each position."""
    width: float
    """How much worse than the best there they may be."""
    edit_guess: float = 0.0
    """The cost assumed for an edit that is certain but not yet made."""


EXACT = Beam(2**62, math.inf)


class Found(NamedTuple):
    spans: Array
    """In order of their ends."""
    unfinished: Array
    """The hypotheses at each EDGE, in order of position."""


class _Work(NamedTuple):
    pool: Array
    slots: Array
    """A hash table into the pool. Values up to `counts[_STALE]` are from before it was emptied."""
    stack: Array
    spans: Array
    unfinished: Array
    counts: Array


@inline
def _offer(
    typed: Typed,
    trie: Trie,
    beam: Beam,
    work: _Work,
    origin: Any,
    step: tuple[float, int, int, int],
) -> None:
    """Put a hypothesis on its position's list, unless it is too dear or a twin is as good."""
    past, start, before = origin
    cost, position, state, number = step
    here, node, counts = typed.positions[u64(position)], trie.nodes[u64(number)], work.counts
    edits = 0
    if not node.ends:
        gap = max(i64(here.shortest) - i64(node.longest), i64(node.shortest) - i64(here.longest))
        edits = min(max(popcount(here.certain & ~node.below), gap), _MOST_GUESSED)
    score = past + cost + node.cheapest + beam.edit_guess * edits
    if score > here.ceiling:
        return
    mask = len(work.slots) - 1
    slot = scramble(((start * 61 + before) * 8191 + position * 127 + state << 24) + number) & mask
    index = counts[_USED]
    while work.slots[u64(slot)] > counts[_STALE]:
        twin = work.pool[u64(work.slots[u64(slot)] - counts[_STALE] - 1)]
        same_origin = twin.start == start and twin.before == before
        if (
            twin.node == number
            and twin.position == position
            and twin.state == state
            and same_origin
        ):
            if cost > twin.cost - _TOLERANCE and (
                cost > twin.cost or past > twin.past - _TOLERANCE
            ):
                return
            index = work.slots[u64(slot)] - counts[_STALE] - 1
            break
        slot = (slot + 1) & mask
    if index == len(work.pool):
        counts[_FULL] = 1
        return
    new = work.pool[u64(index)]
    if index == counts[_USED]:
        counts[_USED] += 1
        counts[_FURTHEST] = max(counts[_FURTHEST], position)
        work.slots[u64(slot)] = counts[_STALE] + index + 1
        new.start, new.before, new.position, new.state = start, before, position, state
        new.node, new.next, new.span, new.handed = number, _UNLISTED, -1, -1
    new.past, new.cost, new.score = past, cost, score
    if new.next == _UNLISTED:
        new.next, here.waiting = here.waiting, index
    here.ceiling = min(here.ceiling, score + beam.width)


@inline
def _cutoff(pool: Array, head: int, size: int) -> float:
    """A score that about `size` of the listed hypotheses are within, from a histogram."""
    count, low, high, index = 0, np.inf, -np.inf, head
    while index >= 0:
        score = pool[u64(index)].score
        count, low, high, index = (
            count + 1,
            min(low, score),
            max(high, score),
            pool[u64(index)].next,
        )
    if count <= size or high - low < 1e-6:
        return np.inf
    bins, scale = scratch(_BINS, np.int32), (_BINS - 1) / (high - low)
    for i in range(_BINS):
        bins[i] = 0
    while head >= 0:
        bins[u64((pool[u64(head)].score - low) * scale)] += 1
        head = pool[u64(head)].next
    last = 0
    while bins[last] < size:
        size, last = size - bins[last], last + 1
    return low + (last + 1) / scale


@inline
def _extend(typed: Typed, channel: Inverse, trie: Trie, beam: Beam, work: _Work, old: Any) -> None:
    """Follow every arc of the channel, depth first, as far as the next hub or the end of a word."""
    origin, depth = (old.past, i64(old.start), i64(old.before)), 0
    cost, position, state, number = old.cost, i64(old.position), i64(old.state), i64(old.node)
    while True:
        node, at = trie.nodes[u64(number)], channel.states[u64(state)]
        last_child = trie.nodes[u64(number + 1)].first_child
        first_arc = typed.positions[u64(position)].first
        # First the arcs that read nothing, then those for each letter that the input offers.
        for choice in range(first_arc - 1, typed.positions[u64(position + 1)].first):
            group, reached, so_far = i64(at.first_group), position, cost
            if choice >= first_arc:
                read, stop = typed.arcs[u64(choice)], channel.states[u64(state + 1)].first_group
                group = place_of(read.letter, at.typed, channel.letters, group + 1, stop)
                if group < 0:
                    continue
                reached, so_far = i64(read.target), cost + read.cost
            there = typed.positions[u64(reached)]
            for i in range(channel.first[u64(group)], channel.first[u64(group + 1)]):
                arc, child = channel.arcs[u64(i)], number
                room = there.ceiling - origin[0] - so_far - arc.cost
                if node.cheapest > room:
                    break
                if not arc.ahead & there.next:
                    continue
                if arc.intended:
                    if not node.children & bit(arc.intended):
                        continue
                    child = place_of(
                        arc.intended, node.children, trie.letters, node.first_child, last_child
                    )
                    if child < 0 or trie.nodes[u64(child)].cheapest > room:
                        continue
                target = channel.states[u64(arc.target)]
                waits = there.role == EDGE and target.typed != 0
                if target.hub or waits or (child != number and trie.nodes[u64(child)].ends):
                    step = (so_far + arc.cost, reached, i64(arc.target), child)
                    _offer(typed, trie, beam, work, origin, step)
                elif depth < len(work.stack):
                    top, depth = work.stack[u64(depth)], depth + 1
                    top.cost, top.position = so_far + arc.cost, reached
                    top.state, top.node = arc.target, child
                else:
                    work.counts[_FULL] = 1
        if depth == 0:
            return
        depth -= 1
        top = work.stack[u64(depth)]
        cost, position, state, number = top.cost, i64(top.position), i64(top.state), i64(top.node)


@inline
def _write_words(trie: Trie, work: _Work, word: Any) -> float:
    """Write a span for each entry that ends here, over any earlier ones. Returns the best prior."""
    first, stop = trie.nodes[word.node].first_entry, trie.nodes[word.node + 1].first_entry
    if word.span < 0:
        if work.counts[_SPANS] + stop - first > len(work.spans):
            work.counts[_FULL] = 1
            return np.inf
        word.span = work.counts[_SPANS]
        work.counts[_SPANS] += stop - first
    prior = np.inf
    for i in range(first, stop):
        span = work.spans[word.span + i - first]
        span.start, span.end, span.before = word.start, word.position, word.before
        span.after, span.entry, span.cost = word.state, trie.entries[i], word.cost
        prior = min(prior, trie.priors[trie.entries[i]])
    return prior


@inline
def _hand_back(work: _Work, index: int) -> None:
    old = work.pool[index]
    if old.handed < 0:
        if work.counts[_UNFINISHED] == len(work.unfinished):
            work.counts[_FULL] = 1
            return
        old.handed = work.counts[_UNFINISHED]
        work.counts[_UNFINISHED] += 1
    work.unfinished[old.handed] = old


@kernel
def _search(
    typed: Typed, channel: Inverse, trie: Trie, seeds: Array, beam: Beam, work: _Work
) -> None:
    counts, seeded = work.counts, 0
    for position in range(len(typed.positions) - 1):
        here = typed.positions[position]
        if counts[_FURTHEST] < position:  # Nothing is waiting, so the pool can be used again.
            counts[_STALE], counts[_USED] = counts[_STALE] + counts[_USED], 0
        while seeded < len(seeds) and seeds[seeded].position == position:
            seed, seeded = seeds[seeded], seeded + 1
            step = (seed.cost, position, i64(seed.state), i64(seed.node))
            _offer(typed, trie, beam, work, (seed.past, i64(seed.start), i64(seed.before)), step)
        # Arcs that read nothing add to this position's list, so go on until it stays empty.
        while here.waiting >= 0 and not counts[_FULL]:
            following, here.waiting = here.waiting, -1
            here.ceiling = min(here.ceiling, _cutoff(work.pool, following, beam.size))
            while following >= 0:
                index, old = following, work.pool[u64(following)]
                following, old.next = old.next, _UNLISTED
                if old.score > here.ceiling:
                    continue
                node, state = trie.nodes[u64(old.node)], i64(old.state)
                if node.ends:
                    past = old.past + old.cost + _write_words(trie, work, old)
                    if here.role == OPEN or state != channel.start:
                        origin = (past, position, state)
                        _offer(typed, trie, beam, work, origin, (0.0, position, state, 0))
                if node.children and here.role == EDGE:
                    _hand_back(work, index)
                elif node.children:
                    _extend(typed, channel, trie, beam, work, old)


def starting_at(positions: Array, state: int) -> Array:
    """Seeds for words that start at these positions."""
    seeds = np.zeros(len(positions), HYPOTHESIS)
    seeds["start"] = seeds["position"] = positions
    seeds["before"] = seeds["state"] = state
    return seeds


def search(
    typed: Callable[[], Typed], channel: Inverse, trie: Trie, seeds: Array, beam: Beam
) -> Found:
    """Continue the seeds, which are in order of position.

    Args:
        typed: Makes the input. A search uses it up, and one that runs out of room starts again.
    """
    size, output = 1 << 12, (3 * min(beam.size, 100) + 8) * len(seeds) + 64
    while size <= limits.EXPANDED_ARCS:
        work = _Work(
            np.empty(size, HYPOTHESIS),
            np.zeros(2 * size, np.int64),
            np.empty(size >> 2, _STEP),
            np.empty(output, SPAN),
            np.empty(output, HYPOTHESIS),
            np.zeros(6, np.int64),
        )
        _search(typed(), channel, trie, seeds, beam, work)
        if not work.counts[_FULL]:
            spans, unfinished = work.counts[_SPANS], work.counts[_UNFINISHED]
            return Found(work.spans[:spans], work.unfinished[:unfinished])
        size, output = 8 * size, max(2 * output, 8 * size)
    raise FstlmError(
        f"the search needs over {limits.EXPANDED_ARCS:,} hypotheses; narrow the beam, "
        "or split the text"
    )
