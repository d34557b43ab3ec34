"""Scoring token streams against a packed table."""

from typing import Any

import numpy as np

from fstlm.jit import Array, inline, kernel, prefetch, scratch
from fstlm.lm.trie.sorted_runs import BATCH, search_runs
from fstlm.lm.trie.table import Table, backoff_at, entry_stride, first_child, logp_at, word_mask
from fstlm.text.scanning import NEWLINE
from fstlm.text.vocabulary import BOS, END_OF_LINE, EOS, UNK, look_up_into

SHORT_SENTENCE = 2000
_ROOM = SHORT_SENTENCE + 16


@inline
def score_window(
    table: Table, tokens: Array, start: int, stop: int, logp: Array, used: Array
) -> None:
    """Score up to BATCH tokens, the first without history, into `logp` and `used` from 0.

    It goes an order at a time: the k-gram that ends at a token continues the (k-1)-gram that ends
    just before it. So the look-ups of one order are independent, and run in step.
    """
    node, places = scratch(BATCH, np.int64), scratch(BATCH, np.int64)
    low, size = scratch(BATCH, np.int64), scratch(BATCH, np.int64)
    word, context = scratch(BATCH, np.int64), scratch(BATCH, np.int64)
    count, order = 0, len(table.starts) - 2
    for i in range(stop - start):
        node[i] = tokens[start + i] + 1
        prefetch(table.contexts, node[i] * (4 + table.value_bytes))
        logp[i], used[i] = logp_at(table, node[i]), 1
        places[count] = i + 1
        count += i + 1 < stop - start and tokens[start + i + 1] != BOS
    for k in range(2, order + 1):
        for j in range(count):
            i = places[j]
            context[j], word[j] = node[i - 1], tokens[start + i]
            low[j] = first_child(table, context[j])
            # Every suffix of an n-gram is listed, so a miss at one order is a miss above it.
            size[j] = (first_child(table, context[j] + 1) - low[j]) * (used[i] == k - 1)
        search_runs(table.entries, entry_stride(table), word_mask(table), low, size, word, count)
        still = 0
        for j in range(count):
            i, found = places[j], low[j] >= 0
            listed, backed_off = logp_at(table, max(low[j], 0)), backoff_at(table, context[j])
            logp[i] = listed if found else logp[i] + backed_off
            used[i] += found
            node[i] = low[j]
            prefetch(table.contexts, low[j] * (4 + table.value_bytes) * (k < order))
            places[still] = i + 1
            still += found & (i + 1 < stop - start) & (tokens[min(start + i + 1, stop - 1)] != BOS)
        count = still


@inline
def _score_into(table: Table, tokens: Array, logp: Array, used: Array) -> None:
    window_logp, window_used = scratch(BATCH, np.float32), scratch(BATCH, np.int8)
    history, done = len(table.starts) - 3, 0
    while done < len(tokens):
        start = max(done - history, 0)
        stop = min(start + BATCH, len(tokens))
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
