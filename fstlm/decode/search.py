"""The search: lazy composition of input ∘ E⁻¹ ∘ L, a beam at each input position.

It finds the words that any stretch of the input could be, and what the channel charges for each.
With an unbounded beam it finds them all. Composing the result with G is `fstlm.fst.compose`.

A hypothesis is ranked by the cost of the words before it, with their priors, plus its own cost so
far, plus the cheapest prior that it can still reach, plus a guess for the edits that are certain.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fstlm import limits
from fstlm.decode.agenda import FULL, Agenda, Beam, offer, take
from fstlm.decode.alphabet import place_of
from fstlm.decode.inverse import Inverse
from fstlm.decode.lexicon import NODE, Trie
from fstlm.decode.typed import Typed
from fstlm.errors import FstlmError
from fstlm.jit import Array, i64, inline, kernel, popcount, prefetch, u64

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

_SEED = np.dtype([("position", "i4"), ("state", "i4")])
_STEP = np.dtype([("cost", "f8"), ("position", "i4"), ("state", "i4"), ("node", "i4")], align=True)
_NODE_BYTES, _MOST_GUESSED = NODE.itemsize, 3
_OPAQUE_LETTER = 0.15
"""No letter that spells a phoneme is free, as one that is copied is. It costs about this share of
an edit. Without that, spellings by ear would look best early in a word, and crowd the beam."""


class OpenBranch(NamedTuple):
    """The branch of the trie that spells unknown words, each letter as an entry of its own.

    Such words have a beam to themselves, so that one survives however well its start fits a known
    word. For that the input comes in two copies: position 2p is for known words, and 2p + 1 for
    the inside of unknown ones.
    """

    root: int
    """Its first node. 0 if there is no such branch, and only one copy of the input."""
    closer: int
    """The entry that ends an unknown word. The letters are the entries after it."""


CLOSED = OpenBranch(0, 0)


class _Search(NamedTuple):
    typed: Typed
    channel: Inverse
    trie: Trie
    branch: OpenBranch
    agenda: Agenda
    edit_guess: float
    stack: Array
    spans: Array
    written: Array
    """How many spans there are, as its one item."""


@inline
def _certain_edits(here: Any, node: Any) -> float:
    """Letters that nothing further down has, or a length that nothing there matches."""
    gap = max(i64(here.shortest) - i64(node.longest), i64(node.shortest) - i64(here.longest))
    edits = min(max(popcount(here.certain & ~node.below), gap), _MOST_GUESSED)
    by_ear = 0.5 * edits + _OPAQUE_LETTER * max(i64(here.shortest) - 1, 0)
    return 0.0 if node.ends else by_ear if node.opaque else edits


@inline
def _offer(s: _Search, origin: Any, step: Any, floor: float) -> None:
    here, node = s.typed.positions[u64(step[1])], s.trie.nodes[u64(step[3])]
    score = origin[0] + step[0] + node.cheapest
    if s.edit_guess:
        score += s.edit_guess * _certain_edits(here, node)
    if score <= here.ceiling:
        prefetch(s.trie.nodes, _NODE_BYTES * i64(node.first_child))
        offer(s.agenda, here, origin, step, score, min(floor, score))


@inline
def _group(channel: Inverse, state: int, letter: int) -> int:
    """The group of a state's arcs that read a letter, or -1."""
    at, stop = channel.states[u64(state)], channel.states[u64(state + 1)].first_group
    return place_of(letter, at.typed, channel.letters, i64(at.first_group) + 1, stop)


@inline
def _extend(s: _Search, old: Any) -> None:
    """Follow every arc of the channel, depth first, as far as the next hub or the end of a word."""
    typed, channel, trie = s.typed, s.channel, s.trie
    origin, depth = (old.past, i64(old.start), i64(old.before)), 0
    cost, position, state, number = old.cost, i64(old.position), i64(old.state), i64(old.node)
    # One arc makes at most one of the certain edits, as far as the guess goes.
    spent = old.past
    if s.edit_guess:
        edits = _certain_edits(typed.positions[u64(position)], trie.nodes[u64(number)])
        spent += s.edit_guess * max(edits - 1, 0.0)
    while True:
        node, at = trie.nodes[u64(number)], channel.states[u64(state)]
        last_child = trie.nodes[u64(number + 1)].first_child
        last_arc = typed.positions[u64(position + 1)].first
        owed = spent + cost + node.cheapest
        # The arcs for each letter that the input offers, then those that read nothing.
        for choice in range(typed.positions[u64(position)].first, last_arc + 1):
            group, reached, so_far = i64(at.first_group), position, cost
            if choice < last_arc:
                read = typed.arcs[u64(choice)]
                if owed + read.cost > typed.positions[u64(read.target)].ceiling:
                    continue
                group = _group(channel, state, read.letter)
                if group < 0 and at.fails:
                    group = _group(channel, channel.start, read.letter)
                if group < 0:
                    continue
                reached, so_far = i64(read.target), cost + read.cost
            there = typed.positions[u64(reached)]
            room, following, children = there.ceiling - spent - so_far, there.next, node.children
            dearest = room - node.cheapest
            for i in range(channel.first[u64(group)], channel.first[u64(group + 1)]):
                arc, child = channel.arcs[u64(i)], number
                if arc.cost > dearest:
                    break
                if (arc.ahead & following == 0) | (arc.needs & children == 0):
                    continue
                if arc.intended:
                    first_child = node.first_child
                    child = place_of(arc.intended, children, trie.letters, first_child, last_child)
                    if child < 0 or arc.cost + trie.nodes[u64(child)].cheapest > room:
                        continue
                target = channel.states[u64(arc.target)]
                if target.hub or (child != number and trie.nodes[u64(child)].ends):
                    step = (so_far + arc.cost, reached, i64(arc.target), child)
                    _offer(s, origin, step, old.score - 2 * s.edit_guess)
                    room = there.ceiling - spent - so_far
                    dearest = room - node.cheapest
                elif not target.needs & trie.nodes[u64(child)].children:
                    continue
                elif depth < len(s.stack):
                    top, depth = s.stack[u64(depth)], depth + 1
                    top.cost, top.position = so_far + arc.cost, reached
                    top.state, top.node = arc.target, child
                else:
                    s.agenda.counts[FULL] = 1
        if depth == 0:
            return
        depth -= 1
        top = s.stack[u64(depth)]
        cost, position, state, number = top.cost, i64(top.position), i64(top.state), i64(top.node)


@inline
def _write_words(s: _Search, word: Any, end: int) -> float:
    """Write a span for each entry that ends here, over any earlier ones. Returns the best prior."""
    trie, prior = s.trie, np.inf
    first, stop = trie.nodes[word.node].first_entry, trie.nodes[word.node + 1].first_entry
    if word.span < 0:
        if s.written[0] + stop - first > len(s.spans):
            s.agenda.counts[FULL] = 1
            return prior
        word.span = s.written[0]
        s.written[0] += stop - first
    for i in range(first, stop):
        span = s.spans[word.span + i - first]
        span.start, span.end, span.before = word.start, end, word.before
        span.after, span.entry, span.cost = word.state, trie.entries[i], word.cost
        prior = min(prior, trie.priors[trie.entries[i]])
    return prior


@kernel
def _search(s: _Search, seeds: Array) -> None:
    seeded, copies, positions = 0, 1 + (s.branch.root > 0), s.typed.positions
    for position in range(0, len(positions) - 1, copies):
        inside = position + copies - 1
        while seeded < len(seeds) and seeds[seeded].position == position:
            seed, seeded = seeds[seeded], seeded + 1
            state = i64(seed.state)
            _offer(s, (0.0, position, state), (0.0, position, state, 0), np.inf)
        while True:
            at = inside if positions[inside].queue >= 0 else position
            here = positions[at]
            if here.queue < 0:
                break
            index = take(s.agenda, here)
            if index < 0:
                continue
            old = s.agenda.pool[u64(index)]
            node, state = s.trie.nodes[u64(old.node)], i64(old.state)
            # A word that ends here starts the next, and a word that starts here may be unknown.
            past, start, onward, root = np.inf, position, position, 0
            if node.ends:
                if at != position and s.trie.entries[node.first_entry] > s.branch.closer:
                    start, onward, root = at, at, s.branch.root
                if at == position or root or old.start & 1:  # An unknown word is never empty.
                    past = old.past + old.cost + _write_words(s, old, start)
            elif inside != position and old.node == 0 and old.start == position:
                past, onward, root, state = old.past, inside, s.branch.root, i64(old.before)
            if past < np.inf:
                _offer(s, (past, start, state), (0.0, onward, state, root), np.inf)
            if node.children:
                _extend(s, old)


def starting_at(positions: Array, state: int) -> Array:
    """Seeds for words that start at these positions."""
    seeds = np.empty(len(positions), _SEED)
    seeds["position"], seeds["state"] = positions, state
    return seeds


def search(
    typed: Callable[[], Typed],
    channel: Inverse,
    trie: Trie,
    seeds: Array,
    beam: Beam,
    *,
    branch: OpenBranch = CLOSED,
    expected: int = 0,
) -> Array:
    """The spans that follow from the seeds. Seeds are in order of position, and spans of end.

    Args:
        typed: Makes the input. A search uses it up, and one that runs out of room starts again.
        expected: A guess at the number of hypotheses, to save it from starting again.
    """
    expected = min(expected, limits.EXPANDED_ARCS >> 6)
    room = 1 << max(12, (expected or 128 * min(beam.size, 256)).bit_length())
    output = (2 * min(beam.size, 200) + 8) * len(seeds) + 64 + expected // 3
    while room <= limits.EXPANDED_ARCS:
        agenda, written = Agenda.empty(room, beam), np.zeros(1, np.int64)
        spans, stack = np.empty(output, SPAN), np.empty(room >> 2, _STEP)
        work = agenda, beam.edit_guess, stack, spans, written
        _search(_Search(typed(), channel, trie, branch, *work), seeds)
        if not agenda.counts[FULL]:
            return spans[: written[0]]
        room, output = 8 * room, max(2 * output, 8 * room)
    raise FstlmError(
        f"the search needs over {limits.EXPANDED_ARCS:,} hypotheses; narrow the beam, "
        "or split the text"
    )
