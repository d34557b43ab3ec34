"""The weight of every arc in a text's word lattice, apart from what G adds.

An arc either keeps a token or corrects it. Both pay for their word's share of its language-model
token and for the token's capitals. A correction also pays the channel, and the odds against any
word being wrong, which the rest of its passage shifts.
"""

import math
from typing import NamedTuple

import numpy as np

from fstlm.decode.search import SPAN
from fstlm.fst.compose import EPSILON
from fstlm.jit import Array, inline, kernel
from fstlm.spelling.words import Entries
from fstlm.text.prose import CAPITAL, INITIAL, LOWER, MARK, UPPER, WORD
from fstlm.text.vocabulary import UNK


class Weights(NamedTuple):
    """The scalars that `tune` fits. Costs are in nats; a higher one makes its case rarer.

    Attributes:
        channel: Multiplies the channel's costs.
        error: The cost of correcting any word.
        real_word: Added when the typed word is one that could be suggested.
        rare_word: The cost of keeping a known word that could not.
        unknown: The cost of keeping an unknown word in lower case.
        name: The same with a capital in mid-sentence, or in capitals.
        repeated_name: Taken off that when the passage has the name again.
        repeated_word: The same for a word in lower case.
        habit: How far the passage's other mistakes move `error`; 1 is Bayes' rule.
    """

    channel: float = 1.0
    error: float = 3.0
    real_word: float = 3.0
    rare_word: float = 0.0
    unknown: float = 2.0
    name: float = -2.0
    repeated_name: float = 6.0
    repeated_word: float = 1.0
    habit: float = 1.0


AS_GIVEN = Weights(error=0.0, real_word=0.0, habit=0.0)
"""For a channel whose costs are all of P(typed | intended), as a user's transducer's are."""

KEPT = -1
"""The entry of a span that leaves its token as it is."""

COMMON, RARE, UNKNOWN = range(3)
FORM = np.dtype([("entry", "i4"), ("prior", "f4"), ("standing", "i4")])
"""A distinct folded token."""

_ERROR_RATE, _EVIDENCE, _CLEANEST = 0.01, 30.0, 0.25
"""A passage's error rate has a beta prior with this mean, worth so many words. It is never taken
to be less than this share of the mean."""

_CAPITALS, _DEAREST_CASE, _LOWERED_NAME = 2.0, 2.5, 0.05


class Draft(NamedTuple):
    """A searched text, before any weight is applied."""

    tokens: Array
    numbers: Array
    """The form of each token."""
    forms: Array
    starts: Array
    """The position at which each token starts, and the last ends."""
    spans: Array
    home: int
    """The channel's state between tokens."""


class _Work(NamedTuple):
    owners: Array
    """The token at each position."""
    keep: Array
    """For each token, the cost without context of keeping it, and of its best correction."""
    change: Array
    shift: Array
    repeats: Array


@inline
def _case_cost(shape: int, capital: float) -> float:
    """-ln P(shape | word), leaving out what all words share."""
    if shape == LOWER:
        return -math.log(max(1 - capital, _LOWERED_NAME))
    if shape == CAPITAL:
        return -math.log(max(capital, 1e-3))
    return _CAPITALS * (1 - capital) if shape == UPPER else 0.0


@inline
def _keep(draft: Draft, entries: Entries, weights: Weights, work: _Work, index: int) -> float:
    """What keeping a word costs beyond its prior."""
    token, number = draft.tokens[index], draft.numbers[index]
    form, cost = draft.forms[number], 0.0
    if form.standing != UNKNOWN:
        # Any word can be someone's name.
        cost = min(_case_cost(token.shape, entries.capitals[form.entry]), _DEAREST_CASE)
    if form.standing == COMMON:
        return cost
    lower = weights.unknown if form.standing == UNKNOWN else weights.rare_word
    named = weights.name if form.standing == UNKNOWN else min(weights.name, 0.0) / 2
    cost += (
        lower if token.shape == LOWER else (lower + named) / 2 if token.shape == INITIAL else named
    )
    if token.shape != LOWER and work.repeats[number, 1] > (token.shape != INITIAL):
        return cost - weights.repeated_name
    return cost - weights.repeated_word * math.log(work.repeats[number, 0])


@inline
def _keep_arcs(
    draft: Draft,
    entries: Entries,
    unigrams: Array,
    weights: Weights,
    work: _Work,
    out: Array,
    labels: Array,
) -> None:
    tokens, first = draft.tokens, 0
    while first < len(tokens):
        stop = first
        while stop < len(tokens) and tokens[stop].passage == tokens[first].passage:
            work.repeats[draft.numbers[stop], 0] += 1
            work.repeats[draft.numbers[stop], 1] += tokens[stop].shape >= CAPITAL
            stop += 1
        for i in range(first, stop):
            form, arc = draft.forms[draft.numbers[i]], out[i]
            arc.start, arc.end, arc.entry = draft.starts[i], draft.starts[i + 1], KEPT
            arc.before, arc.after, arc.cost = draft.home, draft.home, 0.0
            labels[i] = UNK if form.standing == UNKNOWN else entries.labels[form.entry]
            if tokens[i].kind == WORD:
                share = (
                    form.prior - unigrams[UNK] if labels[i] == UNK else entries.shares[form.entry]
                )
                arc.cost = share + _keep(draft, entries, weights, work, i)
            work.keep[i], work.change[i] = arc.cost + unigrams[labels[i]], np.inf
            if tokens[i].kind == MARK and labels[i] == UNK:
                labels[i] = EPSILON
            for position in range(arc.start, arc.end):
                work.owners[position] = i
        for i in range(first, stop):
            work.repeats[draft.numbers[i], 0] = work.repeats[draft.numbers[i], 1] = 0
        first = stop


@inline
def _habits(tokens: Array, weights: Weights, work: _Work) -> None:
    """What each token's corrections cost more, given how many other words look wrong."""
    first = 0
    while first < len(tokens):
        stop, words, wrong = first, 0, 0.0
        while stop < len(tokens) and tokens[stop].passage == tokens[first].passage:
            odds = work.keep[stop] - work.change[stop]
            work.shift[stop] = 1 / (1 + math.exp(2 - odds)) if odds > -2 else 0.0
            words, wrong = words + (tokens[stop].kind == WORD), wrong + work.shift[stop]
            stop += 1
        for i in range(first, stop):
            rate = (wrong - work.shift[i] + _ERROR_RATE * _EVIDENCE) / (words + _EVIDENCE)
            work.shift[i] = -weights.habit * math.log(max(rate / _ERROR_RATE, _CLEANEST))
        first = stop


@kernel
def _weigh(
    draft: Draft,
    entries: Entries,
    unigrams: Array,
    weights: Weights,
    margin: float,
    work: _Work,
    result: tuple[Array, Array],
) -> int:
    out, labels = result
    _keep_arcs(draft, entries, unigrams, weights, work, out, labels)
    count = len(draft.tokens)
    for span in draft.spans:
        index, label = work.owners[span.start], entries.labels[span.entry]
        form, cost = draft.forms[draft.numbers[index]], weights.channel * span.cost
        opens = span.start == draft.starts[index]
        whole = opens and span.end == draft.starts[index + 1]
        if whole and span.entry == form.entry and span.before == span.after == draft.home:
            out[index].cost += cost
            continue
        prior = entries.priors[span.entry]
        cost += prior - unigrams[UNK] if label == UNK else entries.shares[span.entry]
        shape = draft.tokens[index].shape if opens else LOWER
        cost += _case_cost(shape, entries.capitals[span.entry])
        if opens:
            last = draft.forms[draft.numbers[work.owners[span.end - 1]]]
            real = form.standing == COMMON and last.standing == COMMON
            cost += weights.error + weights.real_word * real
        if whole:
            work.change[index] = min(work.change[index], cost + unigrams[label])
        out[count], labels[count] = span, label
        out[count].cost = cost
        count += 1
    _habits(draft.tokens, weights, work)
    kept = len(draft.tokens)
    for i in range(len(draft.tokens), count):
        arc = out[i]
        index = work.owners[arc.start]
        if arc.start == draft.starts[index]:
            arc.cost += work.shift[index]
            best = min(work.keep[index], work.change[index] + work.shift[index])
            if (
                arc.end == draft.starts[index + 1]
                and arc.cost + unigrams[labels[i]] > best + margin
            ):
                continue
        out[kept], labels[kept] = arc, labels[i]
        kept += 1
    return kept


def weigh(
    draft: Draft, entries: Entries, unigrams: Array, weights: Weights, margin: float
) -> tuple[Array, Array]:
    """The lattice's spans and their labels. Span i keeps token i; corrections follow.

    Args:
        unigrams: What G charges for each label without context.
        margin: A correction is dropped if context would have to make up more than this.
    """
    size = len(draft.tokens) + len(draft.spans)
    out, labels = np.empty(size, SPAN), np.empty(size, np.int32)
    keep, change, shift = np.empty((3, len(draft.tokens)))
    work = _Work(
        np.empty(draft.starts[-1], np.int32),
        keep,
        change,
        shift,
        np.zeros((len(draft.forms), 2), np.int32),
    )
    count = _weigh(draft, entries, unigrams, weights, margin, work, (out, labels))
    return out[:count], labels[:count]
