"""Scoring token streams against a packed table."""

from typing import Any

import numpy as np

from fstlm.jit import Array, inline, kernel, prefetch, scratch, u64
from fstlm.lm.trie.fences import SHORT_RUN, fence_after, fence_count, run_bounds, run_of
from fstlm.lm.trie.table import Table, backoff_at, entry_stride, first_child, logp_at, word_at
from fstlm.text.scanning import NEWLINE
from fstlm.text.vocabulary import BOS, END_OF_LINE, EOS, UNK, look_up_into

SHORT_SENTENCE = 2000
_ROOM = SHORT_SENTENCE + 16
_WINDOW, _STEPS = 128, SHORT_RUN.bit_length() - 1


@inline
def _expect_context(table: Table, node: int) -> None:
    """Start fetching its record and the next, which says where its children end."""
    prefetch(table.contexts, node * (4 + table.value_bytes))
    prefetch(table.contexts, node * (4 + table.value_bytes) + 15)


@inline
def _search(table: Table, low: int, size: int, word: int) -> int:
    """Where the word is if it is among these entries. A short run takes no branch."""
    while size > SHORT_RUN:
        low += (size >> 1) & ~((word - word_at(table, low + (size >> 1))) >> 63)
        size -= size >> 1
    for _ in range(_STEPS):
        low += (size >> 1) & ~((word - word_at(table, low + (size >> 1))) >> 63)
        size -= size >> 1
    return low


@inline
def score_window(
    table: Table, tokens: Array, start: int, stop: int, logp: Array, used: Array
) -> None:
    """Score up to _WINDOW tokens, the first without history, into `logp` and `used` from 0.

    It goes an order at a time: the k-gram that ends at a token continues the (k-1)-gram that ends
    just before it. So the look-ups of one order are independent, and run in step.
    """
    node, places = scratch(_WINDOW, np.int64), scratch(_WINDOW, np.int64)
    low, high = scratch(_WINDOW, np.int64), scratch(_WINDOW, np.int64)
    fences, run = scratch(_WINDOW, np.int64), scratch(_WINDOW, np.int64)
    backoff, words = scratch(_WINDOW, np.float32), tokens[start:stop]
    count, order, stride = 0, len(table.starts) - 2, entry_stride(table)
    for i in range(len(words)):
        node[i] = words[i] + 1
        _expect_context(table, node[i])
        logp[i], used[i] = logp_at(table, node[i]), 1
        places[u64(count)] = i
        count += (i > 0) & (words[i] != BOS)
    for k in range(2, order + 1):
        for j in range(count):
            i = u64(places[j])
            context = node[u64(places[j] - 1)]
            low[j], backoff[j] = first_child(table, context), backoff_at(table, context)
            # Every suffix of an n-gram is listed, so a miss at one order is a miss above it.
            high[j] = first_child(table, context + 1) if used[i] == k - 1 else low[j]
            fences[j] = fence_count(table, low[j], high[j])
            run[j] = run_of(table, fences[j], words[i])
            prefetch(table.fences, 4 * fence_after(low[j], fences[j], run[j]))
        for j in range(count):
            low[j], high[j] = run_bounds(table, low[j], high[j], fences[j], run[j])
            some = high[j] > low[j]
            low[j], high[j] = low[j] * some, high[j] * some
            prefetch(table.entries, low[j] * stride)
            prefetch(table.entries, (low[j] + high[j] >> 1) * stride)
            prefetch(table.entries, high[j] * stride)
        still = 0
        for j in range(count):
            i = places[j]
            entry = _search(table, low[j], high[j] - low[j], words[u64(i)])
            found = (high[j] > 0) & (word_at(table, entry) == words[u64(i)])
            listed, backed_off = logp_at(table, entry), logp[u64(i)] + backoff[j]
            logp[u64(i)] = listed if found else backed_off
            used[u64(i)] += found
            node[u64(i)] = entry
            if k < order:
                _expect_context(table, entry * found)
            places[u64(still)] = i + 1
            still += found & (i + 1 < len(words)) & (words[u64(min(i + 1, len(words) - 1))] != BOS)
        count = still


@inline
def _score_into(table: Table, tokens: Array, logp: Array, used: Array) -> None:
    window_logp, window_used = scratch(_WINDOW, np.float32), scratch(_WINDOW, np.int8)
    history, done = len(table.starts) - 3, 0
    while done < len(tokens):
        start = max(done - history, 0)
        stop = min(start + _WINDOW, len(tokens))
        score_window(table, tokens, start, stop, window_logp, window_used)
        for i in range(done, stop):
            logp[i] = 0 if tokens[i] == BOS else window_logp[i - start]
            used[i] = window_used[i - start]
        done = stop


@kernel
def score_stream(table: Table, tokens: Array, logp: Array, used: Array) -> None:
    """The log10 probability of each token, and the order of the n-gram that gave it.

    `<s>` starts the history anew, and scores 0.
    """
    _score_into(table, tokens, logp, used)


@kernel
def score_sentence(table: Table, slots: Array, spellings: Array, text: Any) -> float:
    """`score_stream`, summed, for one line of up to SHORT_SENTENCE bytes, all in one call."""
    spaced, tokens = scratch(_ROOM, np.uint8), scratch(_ROOM, np.int32)
    logp, used = scratch(_ROOM, np.float32), scratch(_ROOM, np.int8)
    for i in range(len(text)):
        spaced[i] = text[i]
    for i in range(len(text), len(text) + 16):
        spaced[i] = NEWLINE
    count = 1
    for i in range(1, 1 + look_up_into(spaced[: len(text) + 16], slots, spellings, tokens[1:])):
        word = tokens[i]
        tokens[count] = max(word, UNK)
        count += (word != END_OF_LINE) & (word != BOS) & (word != EOS)
    tokens[0], tokens[count], total = BOS, EOS, 0.0
    _score_into(table, tokens[: count + 1], logp, used)
    for i in range(count + 1):
        total += logp[i]
    return total
