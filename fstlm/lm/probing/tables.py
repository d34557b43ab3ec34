"""Look-ups in the hash tables of a KenLM file, which are used as they are stored.

A bucket holds an n-gram's 64-bit hash, its log10 probability and, below the top order, its log10
back-off. Hash 0 marks an empty bucket, and a collision goes to the next. Unigrams have no hash:
they are an array in the order of the file's word numbers. Two sign bits carry hints:

- A probability is stored positive if some longer n-gram ends with this one.
- A back-off of -0.0 says that no longer n-gram starts with this one.

The file does not hold the words of an n-gram, so n-grams can be asked for but not listed.
"""

from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.fst.source import implements_step
from fstlm.jit import Array, as_float, i64, inline, kernel, load64, scratch, u64, wrapping_product
from fstlm.lm.backoff.source import LN10
from fstlm.lm.trie.sorted_runs import LOW_HALF
from fstlm.text.vocabulary import BOS, EOS

UNIGRAM_BYTES, MIDDLE_BYTES, TOP_BYTES = 8, 16, 12

_SUFFIX_FACTOR, _WORD_FACTOR = 8978948897894561157, 17894857484156487943 - 2**64
_SIGN = 1 << 31
_LONGEST = limits.ORDER


class Tables(NamedTuple):
    data: Array
    """The file's bytes."""
    offsets: Array
    """Where the table of each order from 1 starts."""
    buckets: Array
    """How many buckets each has."""
    numbers: Array
    """The file's number for each word of the vocabulary."""


class ProbingSource(NamedTuple):
    """A state is 0 for the empty history, or else stands for the place of its n-gram's values."""

    start: int
    tables: Tables
    links: Array
    """For each state, the state without its oldest word, over that word's number in the file.

    The file cannot say these, so each is noted when a step first reaches the state. Threads only
    ever write the same values, and pages that are never written take no memory.
    """


@inline
def _extended(suffix: int, older: int) -> int:
    """The hash of an n-gram, from its suffix's and its first word. A word is its own hash."""
    return wrapping_product(suffix, _SUFFIX_FACTOR) ^ wrapping_product(older + 1, _WORD_FACTOR)


@inline
def _find(tables: Tables, order: int, key: int) -> int:
    """Where the values of an n-gram are, or -1. It ends because every table has an empty bucket."""
    start, size = tables.offsets[order - 1], tables.buckets[order - 1]
    width = TOP_BYTES if order == len(tables.offsets) else MIDDLE_BYTES
    bucket = i64(u64(key) % u64(size))
    while True:
        found = load64(tables.data, start + bucket * width)
        if found == 0:
            return -1
        if found == key:
            return start + bucket * width + 8
        bucket = bucket + 1 if bucket + 1 < size else 0


@inline
def _match(tables: Tables, word: int, history: Array, length: int, places: Array) -> int:
    """The order of the longest n-gram that ends with `word`, after a history given newest first.

    `places` gets where the values of that n-gram and of its suffixes are, by order from 1.
    """
    key, order = word, 1
    places[0] = tables.offsets[0] + UNIGRAM_BYTES * word
    while order <= length and not load64(tables.data, places[order - 1]) & _SIGN:
        key = _extended(key, history[order - 1])
        places[order] = _find(tables, order + 1, key)
        if places[order] < 0:
            break
        order += 1
    return order


@inline
def _logp(tables: Tables, place: int, contexts: Array, order: int, length: int) -> float:
    """An n-gram's value, plus the back-offs of longer contexts, in float32 and shortest first."""
    logp = as_float(load64(tables.data, place) | _SIGN)
    for k in range(order - 1, length):
        logp += as_float(load64(tables.data, contexts[k]) >> 32)
    return logp


@inline
def _useful_length(tables: Tables, places: Array, order: int) -> int:
    """How many words of a match make a difference to the next word."""
    length = min(order, len(tables.offsets) - 1)
    while length and load64(tables.data, places[length - 1]) >> 32 == -_SIGN:
        length -= 1
    return length


@kernel
def score_stream(tables: Tables, tokens: Array, logp: Array, used: Array) -> None:
    """The log10 probability of each token, and the order of the n-gram that gave it.

    `<s>` starts the history anew, and scores 0.
    """
    history, length = scratch(_LONGEST, np.int64), 0
    places, contexts = scratch(_LONGEST, np.int64), scratch(_LONGEST, np.int64)
    for i in range(len(tokens)):
        word = i64(tables.numbers[tokens[i]])
        used[i] = order = _match(tables, word, history, length * (tokens[i] != BOS), places)
        logp[i] = (
            _logp(tables, places[order - 1], contexts, order, length) if tokens[i] != BOS else 0
        )
        length = _useful_length(tables, places, order)
        for k in range(length):
            history[k], word = word, history[k]
        places, contexts = contexts, places


@inline
def advance(source: ProbingSource, state: int, token: int) -> tuple[float, int, int]:
    """log10 P(token | state), the next state, and the order of the n-gram that gave the score.

    A state below `len(source.links)` is safe even if no step has led to it.
    """
    tables, chain, length = source.tables, scratch(_LONGEST, np.int64), 0
    history, contexts = scratch(_LONGEST, np.int64), scratch(_LONGEST, np.int64)
    while state and length < len(tables.offsets) - 1:
        chain[length], state, length = state, source.links[state] >> 32, length + 1
    for k in range(length):
        state = chain[length - 1 - k]
        history[k], contexts[k] = source.links[state] & LOW_HALF, _place_of(tables, state)
    word, places = i64(tables.numbers[token]), chain
    order, state = _match(tables, word, history, length, places), 0
    for k in range(_useful_length(tables, places, order)):
        link = state << 32 | (history[k - 1] if k else word)
        state = _state_at(tables, places[k])
        source.links[state] = link
    return _logp(tables, places[order - 1], contexts, order, length), state, order


@inline
def _state_at(tables: Tables, place: int) -> int:
    """States number the unigrams from 1, and then the buckets below the top order."""
    if place < tables.offsets[1]:
        return 1 + (place - tables.offsets[0]) // UNIGRAM_BYTES
    return 1 + tables.buckets[0] + (place - tables.offsets[1]) // MIDDLE_BYTES


@inline
def _place_of(tables: Tables, state: int) -> int:
    if state <= tables.buckets[0]:
        return tables.offsets[0] + (state - 1) * UNIGRAM_BYTES
    return tables.offsets[1] + (state - 1 - tables.buckets[0]) * MIDDLE_BYTES + 8


@implements_step(ProbingSource)
def _step(source: ProbingSource, state: int, word: int, choice: int) -> tuple[float, int, int]:
    logp, state, _ = advance(source, state, word)
    return -LN10 * logp, source.start if word == EOS else state, 0


def probing_source(tables: Tables) -> ProbingSource:
    links, opening = np.zeros(1 + tables.buckets[:-1].sum(), np.int64), int(tables.numbers[BOS])
    links[1 + opening] = opening
    return ProbingSource(1 + opening, tables, links)
