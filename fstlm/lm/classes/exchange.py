"""Exchange clustering: each word in turn moves to the class that suits it.

With f(n) = n ln n, the log likelihood of the text under a class bigram model is a constant plus

    sum over class pairs of f(N(c, d)) - 2 sum over classes of f(N(c))

A word changes only the rows and columns of its neighbours' classes, so its gain in every class at
once is a sum of a few rows.
"""

import math
from typing import NamedTuple

import numpy as np

from fstlm import progress
from fstlm.jit import Array, frozen, inline, kernel, u64
from fstlm.lm.counts.counts import Counts
from fstlm.parallel import slices
from fstlm.text.vocabulary import SPECIALS, UNK

_FIXED = len(SPECIALS)
_TABLE = 1 << 17
_MOST_PASSES, _SETTLED = 30, 0.01
_WORDS_A_CALL = 4096


class _Side(NamedTuple):
    """The words that follow each word, or those that precede it, and the same for classes."""

    first: Array
    words: Array
    counts: Array
    pairs: Array
    """`pairs[d, c]` is how often class d is on this side of class c."""
    one_more: Array
    """f(pairs + 1) - f(pairs), since most neighbours are seen once."""
    tally: Array
    """How often each class is on this side of the word that is being moved."""
    seen: Array
    """The classes whose tally is not 0."""


class _Work(NamedTuple):
    classes: Array
    word_counts: Array
    class_counts: Array
    gains: Array
    table: Array
    """f of small numbers."""


@inline
def _f(table: Array, n: int) -> float:
    return table[u64(n)] if n < _TABLE else n * math.log(n)


@inline
def _gather(side: _Side, classes: Array, word: int) -> tuple[int, int]:
    """Fill the tally. Returns how many classes it holds, and how often the word meets itself."""
    size = repeats = 0
    for i in range(side.first[word], side.first[word + 1]):
        if side.words[i] == word:
            repeats = side.counts[i]
            continue
        side.seen[size] = other = classes[side.words[i]]
        size += side.tally[other] == 0
        side.tally[other] += side.counts[i]
    return size, repeats


@inline
def _add(side: _Side, mirror: _Side, table: Array, other: int, own: int, amount: int) -> None:
    n = side.pairs[other, own] + amount
    side.pairs[other, own] = mirror.pairs[own, other] = n
    side.one_more[other, own] = mirror.one_more[own, other] = _f(table, n + 1) - _f(table, n)


@inline
def _shift(side: _Side, mirror: _Side, size: int, table: Array, own: int, sign: int) -> None:
    for other in side.seen[:size]:
        _add(side, mirror, table, other, own, sign * side.tally[other])


@inline
def _add_gains(side: _Side, size: int, table: Array, gains: Array) -> None:
    for other in side.seen[:size]:
        amount, row, one_more = side.tally[other], side.pairs[other], side.one_more[other]
        if amount == 1:
            for own in range(len(gains)):
                gains[own] += one_more[own]
        else:
            for own in range(len(gains)):
                gains[own] += _f(table, row[own] + amount) - _f(table, row[own])


@kernel
def _exchange(after: _Side, before: _Side, work: _Work, words: Array) -> int:
    """Move each of these words to its best class. Returns how many changed class."""
    table, gains, moved = work.table, work.gains, 0
    for word in words:
        old, count = work.classes[word], work.word_counts[word]
        followers, repeats = _gather(after, work.classes, word)
        leaders, _ = _gather(before, work.classes, word)
        _shift(after, before, followers, table, old, -1)
        _shift(before, after, leaders, table, old, -1)
        _add(after, before, table, old, old, -repeats)
        work.class_counts[old] -= count
        for own in range(len(gains)):
            size = work.class_counts[own]
            gains[own] = 2 * (_f(table, size) - _f(table, size + count))
            right, left = after.tally[own], before.tally[own]
            if repeats or (right and left):
                # Both sides add to the pair of a class with itself, and f is not linear.
                n = after.pairs[own, own]
                gains[own] += _f(table, n + right + left + repeats) + _f(table, n)
                gains[own] -= _f(table, n + right) + _f(table, n + left)
        _add_gains(after, followers, table, gains)
        _add_gains(before, leaders, table, gains)
        new, best = old, gains[old] + 1e-4
        for own in range(_FIXED, len(gains)):
            if gains[own] > best:
                new, best = own, gains[own]
        _shift(after, before, followers, table, new, 1)
        _shift(before, after, leaders, table, new, 1)
        _add(after, before, table, new, new, repeats)
        work.class_counts[new] += count
        work.classes[word] = new
        moved += new != old
        for own in range(len(gains)):
            after.tally[own] = before.tally[own] = 0
    return moved


def _n_log_n(n: Array) -> Array:
    return n * np.log(np.maximum(n, 1))


def _side(own: Array, other: Array, counts: Array, classes: Array, size: int) -> _Side:
    """From bigrams, each as a word and its neighbour on this side."""
    ranked = np.argsort(own, kind="stable")
    first = np.searchsorted(own[ranked], np.arange(len(classes) + 1))
    cells = np.bincount(classes[other] * size + classes[own], counts, size * size)
    pairs = cells.astype(np.int64).reshape(size, size)
    one_more = (_n_log_n(pairs + 1) - _n_log_n(pairs)).astype(np.float32)
    lists = frozen(first), frozen(other[ranked]), frozen(counts[ranked])
    return _Side(*lists, pairs, one_more, np.zeros(size, np.int64), np.zeros(size + 1, np.int64))


def exchange(counts: Counts, wanted: int) -> Array:
    """The class of each word, from counts of order 2 or more.

    `<unk>`, `<s>` and `</s>` are classes 0 to 2, and up to `wanted` more follow. Words that were
    never seen join `<unk>`. It stops after a pass in which at most one word in a hundred moves.
    """
    word_counts, seen = (values.astype(np.int64) for values in counts.values[1:3])
    words = np.argsort(-word_counts[_FIXED:], kind="stable") + _FIXED
    words = frozen(words[word_counts[words] > 0])
    size = _FIXED + min(wanted, len(words))
    classes = np.full(len(word_counts), UNK, np.int64)
    classes[:_FIXED] = range(_FIXED)
    # The commonest words found the classes, and the rest wait together in the last.
    classes[words] = np.minimum(_FIXED + np.arange(len(words)), size - 1)
    left, right = counts.ngrams.contexts(2), counts.ngrams.words[2]
    after, before = _side(left, right, seen, classes, size), _side(right, left, seen, classes, size)
    class_counts = np.bincount(classes, word_counts, size).astype(np.int64)
    table = frozen(_n_log_n(np.arange(_TABLE)))
    work = _Work(classes, frozen(word_counts), class_counts, np.zeros(size), table)
    parts = slices(len(words), _WORDS_A_CALL)
    with progress.task("Clustering", _MOST_PASSES) as advance:
        for _ in range(_MOST_PASSES):
            moved = sum(_exchange(after, before, work, words[part]) for part in parts)
            advance(1)
            if moved <= _SETTLED * len(words):
                break
    return classes
