"""A back-off model as a source for lazy composition: (state, word) to (cost, state)."""

import math
from typing import NamedTuple

import numpy as np

from fstlm.fst.source import implements_step
from fstlm.jit import Array, frozen, inline, kernel
from fstlm.lm.trie.fences import fence_count, run_bounds, run_of
from fstlm.lm.trie.table import Table, backoff_at, first_child, logp_at, unpack, word_at
from fstlm.store import expect
from fstlm.text.vocabulary import BOS, EOS

LN10 = math.log(10)


class BackoffSource(NamedTuple):
    """States are the table's nodes. After `</s>` it is back at the start."""

    start: int
    table: Table
    suffix: Array
    """For each node below the top order, the node without its first word."""


@inline
def child(table: Table, node: int, word: int) -> int:
    """The node that continues `node` with `word`, or -1."""
    if node == 0:
        return word + 1
    low, high = first_child(table, node), first_child(table, node + 1)
    count = fence_count(table, low, high)
    if count:
        low, high = run_bounds(table, low, high, count, run_of(table, count, word))
    size = high - low
    while size > 1:
        half = size >> 1
        low += half & ~((word - word_at(table, low + half)) >> 63)
        size -= half
    return low if size > 0 and word_at(table, low) == word else -1


@inline
def advance(source: BackoffSource, state: int, word: int) -> tuple[float, int, int]:
    """Exact back-off. Returns log10 P(word | state), the next state, and the n-gram's node.

    The next state is the shortest history that makes a difference, so that more paths merge.
    """
    table, logp = source.table, 0.0
    while True:
        node = child(table, state, word)
        if node >= 0:
            break
        logp += backoff_at(table, state)
        state = source.suffix[state]
    logp += logp_at(table, node)
    if word == EOS:
        return logp, source.start, node
    if node >= len(source.suffix):
        state = max(child(table, source.suffix[state], word), 0) if state else 0
    else:
        state = node
    while state and first_child(table, state) == first_child(table, state + 1):
        if backoff_at(table, state) != 0:
            break
        state = source.suffix[state]
    return logp, state, node


@implements_step(BackoffSource)
def _step(source: BackoffSource, state: int, word: int, choice: int) -> tuple[float, int, int]:
    logp, state, _ = advance(source, state, word)
    return -LN10 * logp, state, 0


@kernel
def advance_once(source: BackoffSource, state: int, word: int) -> tuple[float, int, int]:
    return advance(source, state, word)


@kernel
def _link_bigrams(table: Table, suffix: Array) -> None:
    for node in range(table.starts[2], table.starts[3]):
        suffix[node] = word_at(table, node) + 1


def backoff_source(table: Table) -> BackoffSource:
    order, starts = len(table.starts) - 2, table.starts.tolist()
    suffix = np.zeros(starts[order], np.int32)
    if order > 2:
        _link_bigrams(table, suffix)
    if order > 3:
        ngrams = unpack(table, order - 1).ngrams
        for k in range(3, order):
            links = ngrams.suffixes(k)
            expect(links.min(initial=0) >= 0, "an n-gram's suffix is missing")
            np.add(links, starts[k - 1], out=suffix[starts[k] : starts[k + 1]])
    return BackoffSource(BOS + 1 if order > 1 else 0, table, frozen(suffix))
