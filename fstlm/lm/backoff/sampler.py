"""Drawing sentences from a back-off model without visiting its whole vocabulary.

A word comes from those listed after the context, by bisection, or else from the context's suffix,
again and again until it is one that the context does not list. On average that takes as many
tries as the back-off weight. Nothing relies on the model's being normalised.
"""

import math
from typing import NamedTuple

import numpy as np

from fstlm.jit import Array, frozen, inline, kernel, scramble, wrapping_sum
from fstlm.lm.backoff.source import LN10, BackoffSource, advance, child
from fstlm.lm.trie.table import backoff_at, first_child, logp_at, word_at
from fstlm.text.vocabulary import BOS, EOS

_TRIES = 1000
_ROUNDING = 1e-11
_BUFFER = 1 << 16
_STATE, _LENGTH, _LEFT, _COUNTER = range(4)


class Sampler(NamedTuple):
    source: BackoffSource
    running: Array
    """For each node, its probability plus that of the siblings before it."""
    total: Array
    """For each context, the sum over all words."""


@inline
def _probability(source: BackoffSource, node: int) -> float:
    return 0.0 if node == BOS + 1 else math.exp(LN10 * logp_at(source.table, node))


@kernel
def _add_up(source: BackoffSource, running: Array, total: Array) -> None:
    table = source.table
    for context in range(len(total)):
        listed, unlisted = 0.0, total[source.suffix[context]] if context else 0.0
        for node in range(first_child(table, context), first_child(table, context + 1)):
            listed += _probability(source, node)
            running[node] = listed
            shorter = child(table, source.suffix[context], word_at(table, node))
            unlisted -= _probability(source, max(shorter, 0))
        backoff = math.exp(LN10 * backoff_at(table, context))
        total[context] = listed + (backoff * unlisted if unlisted > _ROUNDING else 0.0)


def make_sampler(source: BackoffSource) -> Sampler:
    running, total = np.zeros(source.table.starts[-1]), np.zeros(len(source.suffix))
    _add_up(source, running, total)
    return Sampler(source, frozen(running), frozen(total))


@inline
def _uniform(cursor: Array) -> float:
    """From 0 up to 1, by hashing a counter."""
    cursor[_COUNTER] = wrapping_sum(cursor[_COUNTER], 0x1E3779B97F4A7C15)
    return (scramble(scramble(cursor[_COUNTER])) & ((1 << 53) - 1)) / (1 << 53)


@inline
def _scan(sampler: Sampler, context: int, longer: int, rest: float, cursor: Array) -> int:
    """What the tries would come to: a word that `longer` lacks, or -1 to back off further."""
    table, chosen, total = sampler.source.table, -1, rest
    for node in range(first_child(table, context), first_child(table, context + 1)):
        if child(table, longer, word_at(table, node)) < 0:
            p = _probability(sampler.source, node)
            total += p
            if _uniform(cursor) * total < p:
                chosen = word_at(table, node)
    return chosen


@inline
def _draw(sampler: Sampler, context: int, cursor: Array) -> int:
    """If nothing can follow, the word is `</s>`."""
    table, longer, tries = sampler.source.table, -1, 0
    while sampler.total[context] > 0:
        low, high = first_child(table, context), first_child(table, context + 1) - 1
        listed = sampler.running[high] if low <= high else 0.0
        mark = _uniform(cursor) * sampler.total[context]
        if tries == _TRIES:
            word = _scan(sampler, context, longer, sampler.total[context] - listed, cursor)
            if word >= 0:
                return word
        elif mark < listed:
            size = high + 1 - low
            while size > 1:
                half = size >> 1
                low += half * (sampler.running[low + half - 1] <= mark)
                size -= half
            if longer < 0 or child(table, longer, word_at(table, low)) < 0:
                return word_at(table, low)
            tries += 1
            continue
        if context == 0:
            break
        longer, context, tries = context, sampler.source.suffix[context], 0
    return EOS


@kernel
def _fill(sampler: Sampler, start: int, most: int, cursor: Array, words: Array) -> int:
    """Go on from the cursor until `words` is full or no sentence is left. Returns how many."""
    for i in range(len(words)):
        if cursor[_LEFT] == 0:
            return i
        word = _draw(sampler, cursor[_STATE], cursor) if cursor[_LENGTH] < most else EOS
        words[i] = word
        cursor[_STATE] = advance(sampler.source, cursor[_STATE], word)[1]
        cursor[_LENGTH] += 1
        if word == EOS:
            cursor[_STATE], cursor[_LENGTH] = start, 0
            cursor[_LEFT] -= 1
    return len(words)


def draw_from(sampler: Sampler, start: int, n: int, most: int, seed: int) -> Array:
    """The words of `n` sentences from the state `start`: at most `most` each, and then `</s>`."""
    cursor, pieces = np.array([start, 0, n, seed], np.int64), []
    while cursor[_LEFT]:
        words = np.empty(_BUFFER, np.int32)
        pieces.append(words[: _fill(sampler, start, most, cursor, words)])
    return np.concatenate(pieces)
