"""Stage 3: the candidates that context leaves a chance, as arcs, with what G says of each.

Every token is first read as its best guess without context. G then scores each candidate that is
near enough, and the typed word too, between the two guesses on each side of it.
"""

from typing import Any, NamedTuple

import numpy as np

from fstlm.fst.compose import EPSILON
from fstlm.jit import Array, i64, inline, kernel, u64
from fstlm.lm.backoff.source import LN10
from fstlm.spelling.candidates import NONE, Found
from fstlm.spelling.lookup.candidates import DOUBLED
from fstlm.spelling.model.speller import Effort, Speller
from fstlm.spelling.model.words import COMMON, UNKNOWN
from fstlm.spelling.tokens import Tokens, unknown_share
from fstlm.text.vocabulary import BOS, EOS

READING = np.dtype(
    [
        ("share", "f4"),  # of its words in their labels' probabilities
        ("own", "f4"),  # what G charges for its words
        ("following", "f4"),  # and for the two tokens after them
        ("plain", "f4"),  # what G would charge for its words without context
        ("window", "i4"),  # where its words start among those that G scores, and how many they are
        ("size", "i4"),
    ]
)
"""One way to read some tokens, in their context. Costs are in nats."""

ARC = np.dtype(
    [
        ("token", "i4"),  # the first that it replaces
        ("tokens", "i4"),  # how many
        ("entry", "i4"),  # as in CANDIDATE
        ("second", "i4"),
        ("third", "i4"),
        ("channel", "f4"),
        ("distance", "u2"),
        ("route", "u2"),
        ("language", "f4"),  # all costs of `meant`, less those of `typed`
        ("meant", READING),
        ("typed", READING),
    ]
)
"""A correction. Those of a text are in order of their tokens."""

_SIDE = 2
"""How many tokens G reads on each side."""

_WORST_FIT, _BEST_FIT, _TRUST = -3.0, 10.0, 0.7
"""What context gives a guess is kept within bounds. A rival is taken to lack this share."""

_BETTER = (np.inf, 5.0, 1.0)
"""By word class: how much cheaper without context a candidate has to be, to be the first guess."""

_LONGEST_WINDOW = 4 + 2 * _SIDE


class Context(NamedTuple):
    arcs: Array
    """Of dtype ARC."""
    stream: Array
    """The labels of the guesses, as `<s> ... </s>` sentences."""
    heard: Array
    """Each token's place in `stream`."""


class _Model(NamedTuple):
    entries: Array
    unigrams: Array
    tried: tuple[float, float, float]
    kept: tuple[float, float, float]
    separate: bool
    """Whether G could see from one window into the next."""
    alone: bool


@inline
def _list(found: Found, number: int) -> tuple[bool, int, int]:
    """Whether a list is among the stored ones, and where it starts and stops there."""
    stored = len(found.stored.first) - 1
    first, at = (
        (found.stored.first, number) if number < stored else (found.fresh.first, number - stored)
    )
    return (number < stored, i64(first[at]), i64(first[at + 1])) if number != NONE else (True, 0, 0)


@kernel
def _guess(facts: Array, found: Found, entries: Array, stream: Array, heard: Array) -> int:
    for size in range(_SIDE):
        stream[size] = BOS
    size = _SIDE
    for i in range(len(facts) - 1):
        label, heard[i] = facts[i].label, size
        if facts[i].word_class != COMMON:
            stored, start, stop = _list(found, found.lists[2 * i])
            if start < stop:
                best = (found.stored if stored else found.fresh).items[start]
                label = (
                    entries[best.entry].label
                    if best.excess < -_BETTER[facts[i].word_class]
                    else label
                )
        stream[u64(size)], stream[u64(size + 1)] = label, BOS
        size += (label != EPSILON) + (label == EOS)
    heard[len(facts) - 1], stream[size] = size, BOS
    return size + 1


@inline
def _word(reading: Any, model: _Model, label: int, prior: float, share: float, out: Array) -> None:
    out[reading.window + reading.size] = label
    reading.size += 1
    reading.plain += model.unigrams[label]
    reading.share += unknown_share(label, prior, share, model.unigrams)


@inline
def _window(
    arc: Any, kept: bool, facts: Array, model: _Model, context: Context, out: Array, at: int
) -> int:
    """Write one reading of an arc's tokens at `out[at:]`, with its neighbours. Returns its end."""
    reading, (_, stream, heard) = arc.typed if kept else arc.meant, context
    out[at] = BOS
    at += model.separate
    for step in range(_SIDE):
        out[at + step] = stream[heard[arc.token] - _SIDE + step]
    reading.window, reading.size, reading.share, reading.plain = at + _SIDE, 0, 0.0, 0.0
    if kept:
        for fact in facts[arc.token : arc.token + arc.tokens]:
            _word(
                reading, model, fact.label, fact.prior, model.entries[max(fact.entry, 0)].share, out
            )
    else:
        for number in (arc.entry, arc.second, arc.third):
            if number:
                entry = model.entries[number]
                _word(reading, model, entry.label, entry.prior, entry.share, out)
    at += _SIDE + reading.size
    for step in range(_SIDE):
        out[at + step] = stream[heard[arc.token + arc.tokens] + step]
    return at + _SIDE


@kernel
def _propose(
    places: Array,
    facts: Array,
    found: Found,
    model: _Model,
    context: Context,
    logp: Array,
    out: Array,
) -> tuple[int, int]:
    """Write arcs and their windows, and return how many of each; -1 if there is no room."""
    (arcs, stream, heard), count, size = context, 0, 0
    for i in range(len(places)):
        fact, at, fit = facts[i], heard[i], 0.0
        if not fact.free:
            continue
        for label_at in range(at, at + 2):
            fit += model.unigrams[stream[u64(label_at)]] + LN10 * logp[u64(label_at)]
        reach = model.tried[fact.word_class] - _TRUST * min(max(fit, _WORST_FIT), _BEST_FIT)
        doubled = places[i + 1].joined and facts[i + 1].free and facts[i + 1].entry == fact.entry
        for extra in range(2):
            (stored, start, stop), first = _list(found, found.lists[2 * i + extra]), count
            listed = (found.stored if stored else found.fresh).items[start:stop]
            for j in range(len(listed) + (extra and doubled and fact.word_class == COMMON)):
                if not extra and listed[j].excess > min(listed[0].excess, 0.0) + reach:
                    break
                if count == len(arcs):
                    return -1, -1
                arc = arcs[count]
                arc.token, arc.tokens, count = i, 1 + extra, count + 1
                if j < len(listed):
                    item = listed[j]
                    arc.entry, arc.second, arc.third = item.entry, item.second, item.third
                    arc.channel, arc.distance, arc.route = item.cost, item.distance, item.route
                else:
                    arc.entry, arc.second, arc.third = fact.entry, 0, 0
                    arc.channel, arc.distance, arc.route = 0.0, 1, DOUBLED
                for kept in range(1 + (count == first + 1)):
                    size = _window(arc, kept == 1, facts, model, context, out, size)
                arc.typed = arcs[first].typed
    return count, size


@inline
def _cost(reading: Any, model: _Model, windows: Array, logp: Array) -> float:
    start, stop = i64(reading.window), reading.window + reading.size
    reading.own = reading.following = 0.0
    for at in range(start, stop):
        reading.own -= LN10 * logp[at]
    if model.alone:
        reading.own += LN10 * logp[start] + model.unigrams[windows[start]]
    else:
        reading.following = -LN10 * (logp[stop] + logp[stop + 1])
    return reading.share + reading.own + reading.following


@kernel
def _screen(arcs: Array, facts: Array, model: _Model, windows: Array, logp: Array) -> int:
    """Fill in what G says, and move the arcs that are still near enough to the front."""
    count = first = 0
    while first < len(arcs):
        stop, best, token = first, 0.0, arcs[first].token
        while stop < len(arcs) and arcs[stop].token == token:
            arc, stop = arcs[stop], stop + 1
            arc.language = _cost(arc.meant, model, windows, logp)
            arc.language -= _cost(arc.typed, model, windows, logp)
            best = min(best, arc.channel + arc.language)
        for i in range(first, stop):
            # The channel's one cost for a space says little, so the weights judge more of those.
            spaced = arcs[i].tokens > 1 or arcs[i].second > 0
            reach = model.kept[UNKNOWN if spaced else facts[token].word_class]
            if arcs[i].channel + arcs[i].language <= best + reach:
                arcs[count] = arcs[i]
                count += 1
        first = stop
    return count


def in_context(speller: Speller, tokens: Tokens, found: Found, effort: Effort) -> Context:
    lm, entries, facts = speller.lm, speller.words.entries, tokens.facts
    stream, heard = np.empty(2 * len(facts) + 2 * _SIDE, np.int32), np.empty(len(facts), np.int32)
    stream = stream[: _guess(facts, found, entries, stream, heard)]
    logp, count, room = _scores(speller, stream), -1, len(facts) + 64
    separate = getattr(lm, "order", np.inf) > _SIDE + 1
    model = _Model(entries, speller.unigrams, effort.tried, effort.kept, separate, tokens.alone)
    while count < 0:
        context = Context(np.empty(room, ARC), stream, heard)
        windows, room = np.empty(2 * _LONGEST_WINDOW * room, np.int32), 4 * room
        count, size = _propose(tokens.places, facts, found, model, context, logp, windows)
    if count:
        count = _screen(
            context.arcs[:count], facts, model, windows, _scores(speller, windows[:size])
        )
    return Context(context.arcs[:count], stream, heard)


def _scores(speller: Speller, labels: Array) -> Array:
    return speller.lm.score_tokens(labels).astype(np.float32, copy=False)
