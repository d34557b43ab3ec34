"""The weight of every arc in a text's word lattice, apart from what G adds.

An arc either keeps a token or corrects it. Both pay for their word's share of its language-model
token and for the token's capitals. A correction also pays the channel, and the odds against any
word being wrong, which the rest of its passage shifts.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fstlm.decode.search import SPAN
from fstlm.fst.compose import EPSILON
from fstlm.jit import Array, inline, kernel
from fstlm.spelling.unknown import LIKELIEST, Parts, is_inflection
from fstlm.spelling.weights import Weights
from fstlm.spelling.words import Entries
from fstlm.text.prose import CAPITAL, CODE, INITIAL, LOWER, MARK, UPPER, WORD
from fstlm.text.vocabulary import UNK

KEPT = -1
"""The entry of a span that leaves its token as it is."""

COMMON, RARE, UNKNOWN = range(3)
FORM = np.dtype([("entry", "i4"), ("prior", "f4"), ("standing", "i4"), ("offset", "i4")])
"""A distinct folded token, and where it is spelled."""

_ERROR_RATE, _EVIDENCE, _CLEANEST = 0.01, 15.0, 0.15
"""A passage's error rate has a beta prior with this mean, worth so many words. It is never taken
to be less than this share of the mean."""

_PLAINLY_WRONG = 3.5
"""A word counts as half a mistake when, without context, a correction is cheaper by this much."""

_SEVERITY, _ONE_EDIT, _CARE = 0.2, 5.0, 1.0
_CAPITALS, _DEAREST_CASE, _LOWERED_NAME = 2.0, 2.5, 0.05
_ACRONYM, _ACRONYM_LETTERS = 10.0, 4
_COPIED = 10
"""How many tokens on each side have to agree for a word to count as a copy."""
_IN_A_COMPOUND = 3.0
"""Added for a word tied to another by a hyphen. Many of those are no words on their own."""
_BESIDE_CODE = 2.0
"""Added for a right word before code, which G takes for any unknown word."""


class Draft(NamedTuple):
    """A searched text, before any weight is applied."""

    tokens: Array
    numbers: Array
    """The form of each token."""
    forms: Array
    spellings: Array
    starts: Array
    """The position at which each token starts, and the last ends."""
    spans: Array
    slack: Array
    """For each token, how much context could make up for a correction."""
    home: int
    """The channel's state between tokens."""


class Knowledge(NamedTuple):
    """What the weights are applied to."""

    entries: Entries
    spellings: Array
    offsets: Array
    affixes: Parts
    unigrams: Array
    """What G charges for each label without context."""


class _Work(NamedTuple):
    spans: Array
    labels: Array
    severities: Array
    """For each span, how much a careless writer's habits bear on it."""
    owners: Array
    """The token at each position."""
    keep: Array
    """For each token, the cost without context of keeping it, and of its best correction."""
    change: Array
    copying: Array
    """What the channel charges for typing each token as it is, if the search says."""
    shift: Array
    repeats: Array
    """For each form, its count in the passage, that with a telling capital, and its last place."""


@inline
def _case_cost(shape: int, capital: float) -> float:
    """-ln P(shape | word), leaving out what all words share."""
    if shape == LOWER:
        return -math.log(max(1 - capital, _LOWERED_NAME))
    if shape == CAPITAL:
        return -math.log(max(capital, 1e-3))
    return _CAPITALS * (1 - capital) if shape == UPPER else 0.0


@inline
def _share(known: Knowledge, label: int, entry: int, prior: float) -> float:
    return prior - known.unigrams[UNK] if label == UNK else known.entries.shares[entry]


@inline
def _keeping(draft: Draft, known: Knowledge, weights: Weights, work: _Work, index: int) -> float:
    """What keeping a word costs beyond its prior."""
    tokens, number = draft.tokens, draft.numbers[index]
    shape, form = tokens[index].shape, draft.forms[number]
    if form.standing == UNKNOWN:
        cost = (weights.strangeness - 1) * (form.prior - LIKELIEST)
        lower, named = weights.unknown, weights.name
    else:  # Any word can be someone's name.
        cost = min(_case_cost(shape, known.entries.capitals[form.entry]), _DEAREST_CASE)
        lower, named = weights.rare_word, 0.0
    if shape == UPPER and tokens[index].end - tokens[index].start <= _ACRONYM_LETTERS:
        shouted = (index > 0 and tokens[index - 1].shape == UPPER) or tokens[
            index + 1
        ].shape == UPPER
        cost -= _ACRONYM * (not shouted)
    if form.standing == COMMON:
        return cost
    cost += lower if shape == LOWER else (lower + named) / 2 if shape == INITIAL else named
    if shape != LOWER and work.repeats[number, 1] > (shape != INITIAL):
        return cost - weights.repeated_name
    return cost - weights.repeated_word * math.log(work.repeats[number, 0])


@inline
def _passage_end(tokens: Array, first: int) -> int:
    stop = first
    while stop < len(tokens) and tokens[stop].passage == tokens[first].passage:
        stop += 1
    return stop


@inline
def _is_copy(numbers: Array, earlier: int, later: int) -> bool:
    """Whether two tokens have the same neighbours. A pasted line does not vouch for its words."""
    for step in range(-min(_COPIED, earlier), min(_COPIED + 1, len(numbers) - later)):
        if numbers[earlier + step] != numbers[later + step]:
            return False
    return True


@inline
def _keep_arcs(draft: Draft, known: Knowledge, weights: Weights, work: _Work) -> None:
    tokens, first = draft.tokens, 0
    while first < len(tokens):
        stop = _passage_end(tokens, first)
        for i in range(first, stop):
            seen = work.repeats[draft.numbers[i]]
            seen[0] += seen[0] == 0 or not _is_copy(draft.numbers[first:stop], seen[2], i - first)
            seen[1] += tokens[i].shape >= CAPITAL
            seen[2] = i - first
        for i in range(first, stop):
            form, arc = draft.forms[draft.numbers[i]], work.spans[i]
            arc.start, arc.end, arc.entry = draft.starts[i], draft.starts[i + 1], KEPT
            arc.before, arc.after, arc.cost = draft.home, draft.home, 0.0
            label = UNK if form.standing == UNKNOWN else known.entries.labels[form.entry]
            if tokens[i].kind == WORD:
                arc.cost = _share(known, label, form.entry, form.prior)
                arc.cost += _keeping(draft, known, weights, work, i)
            work.keep[i] = arc.cost + known.unigrams[label]
            work.labels[i] = EPSILON if tokens[i].kind == MARK and label == UNK else label
            for position in range(arc.start, arc.end):
                work.owners[position] = i
        for i in range(first, stop):
            work.repeats[draft.numbers[i], 0] = work.repeats[draft.numbers[i], 1] = 0
        first = stop


@inline
def _correcting(draft: Draft, known: Knowledge, weights: Weights, work: _Work, span: Any) -> float:
    """What a correction costs beyond the channel and its word's prior."""
    index, capital = work.owners[span.start], known.entries.capitals[span.entry]
    if span.start > draft.starts[index]:
        return _case_cost(LOWER, capital)
    shape, form = draft.tokens[index].shape, draft.forms[draft.numbers[index]]
    cost = weights.error + _case_cost(shape, capital)
    following = draft.tokens[index + 1]
    named = shape == CAPITAL or (
        shape == INITIAL and following.joined and following.shape == CAPITAL
    )
    cost += weights.other_name * capital * named + _IN_A_COMPOUND * draft.tokens[index].hyphenated
    if span.end == draft.starts[index + 1]:
        intended = known.offsets[span.entry]
        if is_inflection(known.affixes, draft.spellings, form.offset, known.spellings, intended):
            cost += weights.inflection
    last = draft.forms[draft.numbers[work.owners[span.end - 1]]]
    if form.standing == COMMON and last.standing == COMMON:
        cost += weights.real_word + _BESIDE_CODE * (following.kind == CODE)
    return cost


@inline
def _habits(tokens: Array, weights: Weights, work: _Work) -> None:
    """What each token's corrections cost more, given how many other words look wrong."""
    first = 0
    while first < len(tokens):
        stop, words, wrong = _passage_end(tokens, first), 0, 0.0
        for i in range(first, stop):
            odds = work.keep[i] - work.change[i] - _PLAINLY_WRONG
            work.shift[i] = 1 / (1 + math.exp(-odds)) if odds > -4 else 0.0
            words, wrong = words + (tokens[i].kind == WORD), wrong + work.shift[i]
        for i in range(first, stop):
            rate = (wrong - work.shift[i] + _ERROR_RATE * _EVIDENCE) / (words + _EVIDENCE)
            work.shift[i] = -weights.habit * math.log(max(rate / _ERROR_RATE, _CLEANEST))
        first = stop


@kernel
def _weigh(draft: Draft, known: Knowledge, weights: Weights, work: _Work) -> int:
    _keep_arcs(draft, known, weights, work)
    out, labels, count = work.spans, work.labels, len(draft.tokens)
    for span in draft.spans:
        index, label = work.owners[span.start], known.entries.labels[span.entry]
        whole = span.start == draft.starts[index] and span.end == draft.starts[index + 1]
        cost, form = weights.channel * span.cost, draft.forms[draft.numbers[index]]
        if whole and span.entry == form.entry and span.before == span.after == draft.home:
            work.copying[index] = min(work.copying[index], cost)
            continue
        cost += _share(known, label, span.entry, known.entries.priors[span.entry])
        cost += _correcting(draft, known, weights, work, span)
        if whole:
            work.change[index] = min(work.change[index], cost + known.unigrams[label])
        out[count], labels[count] = span, label
        out[count].cost = cost
        # Careless writers make worse mistakes as well as more, but those seldom give real words.
        worse = _SEVERITY * (span.cost - _ONE_EDIT)
        worse = min(worse, 0.0) if form.standing == COMMON else worse
        work.severities[count] = (span.start == draft.starts[index]) + worse
        count += 1
    for i in range(len(draft.tokens)):
        out[i].cost += work.copying[i] if work.copying[i] < np.inf else 0.0
    _habits(draft.tokens, weights, work)
    kept = len(draft.tokens)
    for i in range(len(draft.tokens), count):
        arc = out[i]
        index = work.owners[arc.start]
        hopeless = arc.cost + known.unigrams[labels[i]] - min(work.keep[index], work.change[index])
        whole = arc.start == draft.starts[index] and arc.end == draft.starts[index + 1]
        # A careful writer is less likely to make even the commonest mistakes.
        least = _CARE if work.shift[index] > 0 and arc.start == draft.starts[index] else 0.0
        shift = work.shift[index] * max(work.severities[i], least)
        hopeless += shift * (work.keep[index] < work.change[index])
        if not whole or hopeless <= draft.slack[index]:
            arc.cost += shift
            out[kept], labels[kept] = arc, labels[i]
            kept += 1
    return kept


def weigh(draft: Draft, known: Knowledge, weights: Weights) -> tuple[Array, Array]:
    """The lattice's spans and their labels. Span i keeps token i; corrections follow."""
    size = len(draft.tokens) + len(draft.spans)
    keep, change, copying, shift = np.full((4, len(draft.tokens)), np.inf)
    work = _Work(
        np.empty(size, SPAN),
        np.empty(size, np.int32),
        np.empty(size),
        np.empty(draft.starts[-1], np.int32),
        keep,
        change,
        copying,
        shift,
        np.zeros((len(draft.forms), 3), np.int32),
    )
    count = _weigh(draft, known, Weights(*map(float, weights)), work)
    return work.spans[:count], work.labels[:count]
