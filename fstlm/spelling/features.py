"""Stage 4: a row of named numbers for each arc. `Weights` says what each means.

Nothing here knows how much a feature matters.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fstlm.jit import Array, i64, inline, kernel, scramble, u64
from fstlm.spelling.candidates import Found
from fstlm.spelling.context import Context
from fstlm.spelling.lookup.candidates import BY_EAR, DOUBLED, WHOLE_WORD
from fstlm.spelling.model.languages import NEAR
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.unknown import LIKELIEST, Parts, is_inflection
from fstlm.spelling.model.weights import ROW, Weights
from fstlm.spelling.model.words import ATTESTED, COMMON, RARE, TECHNICAL, UNKNOWN
from fstlm.spelling.tokens import Tokens, passage_end
from fstlm.text.prose import CAPITAL, CODE, END, FIXED, INITIAL, LOWER, NUMBER, UPPER
from fstlm.text.scanning import NEWLINE
from fstlm.text.vocabulary import BOS, UNK

_USUAL_RATE, _EVIDENCE, _CLEANEST = 0.01, 15.0, 0.15
"""A passage's error rate has a beta prior with this mean, worth so many words. It is never taken
to be less than this share of the mean."""

_PLAINLY_WRONG = 4.0
"""A word counts as half a mistake when the channel and G prefer a correction by this much; by
twice as much if it has a telling capital, or is a known word."""

_USUAL_MISTAKE, _ACRONYM_LETTERS, _FAR_BEHIND, _APOSTROPHE = 5.0, 4, 10.0, ord("'")

_COPIED = 10
"""How many tokens on each side have to agree for a word to count as a copy."""

_TALLY = np.dtype(
    [("passage", "i4"), ("word", "i4"), ("count", "i4"), ("named", "i4"), ("last", "i4")]
)
"""How often a passage has a word, how often with a telling capital, and where it last stood."""


class _Text(NamedTuple):
    places: Array
    facts: Array
    folded: Array
    lists: Array
    entries: Array
    spellings: Array
    offsets: Array
    affixes: Parts
    unigrams: Array
    stream: Array
    heard: Array
    tallies: Array
    """A hash table. Slots of other passages count as free."""


@inline
def _identity(text: _Text, token: int) -> int:
    """A number that is the same for the same word."""
    entry = text.facts[u64(token)].entry
    return entry if entry >= 0 else -3 - text.lists[u64(2 * token)]


@inline
def _tally(text: _Text, passage: int, word: int) -> Any:
    """A word's record in this passage, whose count is 0 if it is not there."""
    slot = scramble(word)
    while True:
        tally = text.tallies[u64(slot & (len(text.tallies) - 1))]
        if tally.passage != passage + 1:
            tally.word, tally.count, tally.named = word, 0, 0
        if tally.word == word:
            return tally
        slot += 1


@inline
def _count_words(text: _Text, first: int, stop: int) -> None:
    """A pasted line does not vouch for its words, so a word with the same neighbours is skipped."""
    passage = text.places[first].passage
    for i in range(first, stop):
        tally = _tally(text, passage, _identity(text, i))
        copy = tally.count > 0
        for step in range(-min(_COPIED, tally.last - first), min(_COPIED + 1, stop - i)):
            if not copy:
                break
            copy = _identity(text, tally.last + step) == _identity(text, i + step)
        tally.passage, tally.last = passage + 1, i
        tally.count += not copy
        tally.named += text.places[i].shape >= CAPITAL and not copy


@inline
def _case_cost(shape: int, capital: float) -> float:
    """-ln P(shape | word), leaving out what all words share."""
    if shape == INITIAL:
        return 0.0
    if shape == UPPER:
        return 2 * (1 - capital)
    return -math.log(max(1 - capital, 0.05) if shape == LOWER else max(capital, 1e-3))


@inline
def _of_spellings(text: _Text, arc: Any, row: Any) -> None:
    """Compare the bytes of what was typed with those of the first word meant."""
    typed, start = text.folded, i64(text.facts[arc.token].offset)
    end = text.facts[arc.token + arc.tokens].offset - 1
    meant, low, high = text.spellings, text.offsets[arc.entry], text.offsets[arc.entry + 1] - 1
    last = arc.third or arc.second or arc.entry
    letters, row.apostrophe = 0, 0
    for byte in typed[start:end]:
        letters += byte >> 6 != 2 and byte != NEWLINE
        row.apostrophe -= byte == _APOSTROPHE
    row.length, row.longer = math.log(letters), -letters
    row.letters = text.facts[arc.token].spelled / (letters + 1)
    for byte in meant[low:high]:
        row.longer += byte >> 6 != 2
        row.apostrophe += byte == _APOSTROPHE
    wide = typed[start] >= 0xC0
    row.same_start = typed[start] == meant[low] and typed[start + wide] == meant[low + wide]
    row.same_end = typed[end - 1] == meant[text.offsets[last + 1] - 2]
    single = arc.tokens == 1 and arc.second == 0
    row.longer *= single
    row.inflection = single and is_inflection(text.affixes, typed, start, meant, low)


@inline
def _of_words(text: _Text, arc: Any, row: Any) -> None:
    """What the word list and the passage say of the two words."""
    fact, place, meant = text.facts[arc.token], text.places[arc.token], text.entries[arc.entry]
    typed, shape, following = (
        text.entries[max(fact.entry, 0)],
        place.shape,
        text.places[arc.token + 1],
    )
    lower = 1.0 if shape == LOWER else 0.5 if shape == INITIAL else 0.0
    rare, unknown = fact.word_class == RARE, fact.word_class == UNKNOWN
    row.real_word = (
        max(fact.word_class, text.facts[arc.token + arc.tokens - 1].word_class) == COMMON
    )
    row.rare_word, row.unknown, row.name = -lower * rare, -lower * unknown, (lower - 1) * unknown
    row.strangeness = (LIKELIEST - fact.prior) * unknown
    row.prior, row.typed_prior = meant.prior + text.entries[arc.second].prior, fact.prior
    row.listed, row.misspelling = typed.meant == arc.entry and not arc.second, typed.meant > 0
    row.technical, row.typed_technical = meant.flags & TECHNICAL, fact.flags & TECHNICAL
    row.attested = rare and fact.flags & ATTESTED != 0
    row.outside_model, row.typed_outside_model = meant.label == UNK, fact.label == UNK
    row.foreign = 1 + fact.foreign / NEAR

    row.initial, row.capital, row.upper = shape == INITIAL, shape == CAPITAL, shape == UPPER
    row.proper, row.typed_proper = meant.capital, 0.0 if unknown else typed.capital
    # Any word can be someone's name, so a capital never costs the typed word much.
    keeping = 0.0 if unknown else min(_case_cost(shape, typed.capital), 2.5)
    row.case = _case_cost(shape, meant.capital) - keeping
    row.case += _case_cost(LOWER, text.entries[arc.second].capital)
    named = shape == CAPITAL or (
        shape == INITIAL and following.joined and following.shape == CAPITAL
    )
    row.other_name, row.hyphenated = meant.capital * named, place.hyphenated
    after = text.facts[arc.token + 1]
    surname = after.word_class != COMMON or text.entries[after.entry].capital > 0.5
    row.first_name = named and shape == INITIAL and surname and (rare or unknown)
    row.acronym = shape == UPPER and place.end - place.start <= _ACRONYM_LETTERS
    row.beside_code = row.real_word * (following.kind == CODE)

    row.capitals_beside = row.unknown_beside = row.marks_beside = row.code_beside = 0
    for i in (i64(arc.token - 1), i64(arc.token + arc.tokens)):
        kind = text.places[i].kind  # Before the first token is the last, which is an END too.
        row.acronym *= text.places[i].shape != UPPER
        row.capitals_beside += text.places[i].shape >= CAPITAL
        row.unknown_beside += kind <= FIXED and text.facts[max(i, 0)].word_class != COMMON
        row.code_beside += kind in (CODE, NUMBER)
        row.marks_beside += kind >= END

    row.in_passage = math.log(
        1 + _tally(text, place.passage, arc.entry).count - (arc.route == DOUBLED)
    )
    tally = _tally(text, place.passage, _identity(text, arc.token))
    row.typed_in_passage = math.log(max(tally.count, 1))
    again = shape != LOWER and tally.named > (shape != INITIAL)
    row.repeated_name = (rare or unknown) and again
    row.repeated_word = row.typed_in_passage * ((rare or unknown) and not again)


@inline
def _of_arc(text: _Text, arc: Any, row: Any, alone: bool) -> None:
    row.channel, row.error, row.distance, row.alone = arc.channel, 1, arc.distance, alone
    row.doubled, row.confusion = arc.route == DOUBLED, arc.route == WHOLE_WORD
    row.split, row.join = arc.second > 0, arc.tokens > 1 and arc.route != DOUBLED
    row.by_ear, after, plain = arc.route == BY_EAR, text.heard[arc.token + arc.tokens], 0.0
    for label in text.stream[after : after + (0 if alone else 2)]:
        plain += text.unigrams[label] * (label != BOS)
    row.language, row.neighbours, row.neighbours_fit = arc.language, 0, 0
    row.fit_before, row.fit_after = arc.meant.own - arc.meant.plain, arc.meant.following - plain
    row.typed_fit_before = arc.typed.own - arc.typed.plain
    row.typed_fit_after = arc.typed.following - plain


@inline
def _wrongness(text: _Text, arcs: Array, first: int, rows: Array) -> tuple[int, float]:
    """Rank one token's arcs. Returns where they end, and how likely the token looks to be wrong."""
    stop, best, second = first, np.inf, np.inf
    while stop < len(arcs) and arcs[stop].token == arcs[first].token:
        score, stop = arcs[stop].channel + arcs[stop].language, stop + 1
        best, second = min(best, score), min(second, max(best, score))
    for i in range(first, stop):
        score = arcs[i].channel + arcs[i].language
        rows[i].behind = max(score - (second if score == best else best), -_FAR_BEHIND)
    token = arcs[first].token
    excused = text.places[token].shape >= CAPITAL or text.facts[token].word_class != UNKNOWN
    plain = _PLAINLY_WRONG * (1 + excused)
    return stop, 1 / (1 + math.exp(best + plain))


@inline
def _questions(text: _Text, arcs: Array, places: Array, asked: Array) -> int:
    """Write the arguments of `Neighbours.fits`, and return how many places there are.

    It is asked only about the arcs that put one word for one word.
    """
    count = 0
    for i in range(len(arcs)):
        arc, at = arcs[i], text.heard[arcs[i].token]
        single = arc.tokens == 1 and not arc.second
        if single and (not count or places[count - 1] != at):
            places[count], count = at, count + 1
        asked[i, 0] = count - 1 if single else -1
        asked[i, 1], asked[i, 2] = text.facts[arc.token].label, text.entries[arc.entry].label
    return count


@kernel
def _fill(text: _Text, arcs: Array, alone: bool, rows: Array, gaps: Array, asked: Array) -> int:
    places, done, start = text.places, 0, 0
    while done < len(arcs):
        start = arcs[done].token
        while start and places[start - 1].passage == places[start].passage:
            start -= 1
        stop, low = passage_end(places, start), done
        _count_words(text, start, stop)
        words = code = sentences = informal = 0
        for i in range(start, stop):
            words += text.facts[i].free
            code += places[i].kind == CODE or text.facts[i].flags & TECHNICAL != 0
            opens = i == start or places[i - 1].kind == END
            sentences += opens
            informal += opens and places[i].kind <= FIXED and places[i].shape == LOWER
        wrong = 0.0
        while done < len(arcs) and arcs[done].token < stop:
            following, own = _wrongness(text, arcs, done, rows)
            for i in range(done, following):
                rows[i].habit = own
            done, wrong = following, wrong + own
        for i in range(low, done):
            arc, row = arcs[i], rows[i]
            rate = (wrong - row.habit + _USUAL_RATE * _EVIDENCE) / (words + _EVIDENCE)
            row.habit = -math.log(max(rate / _USUAL_RATE, _CLEANEST))
            row.passage_length, row.passage_informal = math.log(words), informal / sentences
            row.passage_code = math.sqrt(code / (stop - start + _EVIDENCE))
            _of_arc(text, arc, row, alone)
            _of_words(text, arc, row)
            _of_spellings(text, arc, row)
            # Careless writers make worse mistakes too, but those seldom give real words.
            worse = arc.channel / _USUAL_MISTAKE - 1
            row.severity = row.habit * (min(worse, 0.0) if row.real_word else worse)
    return _questions(text, arcs, gaps, asked)


def features(speller: Speller, tokens: Tokens, found: Found, context: Context) -> Array:
    """A float32 matrix with a row for each arc, and a column for each field of `Weights`."""
    arcs, words, places = context.arcs, speller.words, tokens.places
    rows = np.empty(len(arcs), ROW)
    if len(arcs):
        longest = np.bincount(places["passage"]).max() if places["passage"][-1] else len(places)
        text = _Text(
            places,
            tokens.facts,
            tokens.folded,
            found.lists,
            words.entries,
            words.vocabulary.spellings,
            words.vocabulary.offsets,
            speller.unknown.affix_parts,
            speller.unigrams,
            context.stream,
            context.heard,
            np.zeros(2 << int(longest).bit_length(), _TALLY),
        )
        gaps, asked = np.empty(len(arcs), np.int32), np.empty((len(arcs), 3), np.int32)
        count = _fill(text, arcs, tokens.alone, rows, gaps, asked)
        if speller.neighbours and not tokens.alone:
            fits = speller.neighbours.fits(context.stream, gaps[:count], asked)
            rows["neighbours"], rows["neighbours_fit"] = fits[:, 0] - fits[:, 1], -fits[:, 1]
    return rows.view(np.float32).reshape(len(arcs), len(Weights._fields))
