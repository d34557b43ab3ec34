"""Counting the n-grams of a token stream.

A trie sorted by first word falls into independent shards, one for each range of first words. Each
is counted alone, on any thread, and joining them is concatenation.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fstlm import limits, progress, workspace
from fstlm.jit import Array, frozen, i64, kernel, prefetch, scratch, u64
from fstlm.lm.ngrams import Ngrams, word_array
from fstlm.lm.sorted_runs import LOW_HALF, sort_run
from fstlm.parallel import cores, ordered_map
from fstlm.text.vocabulary import EOS, count_numbers

_SMALLEST_SHARD, _LARGEST_SHARD = 1 << 18, 1 << 23
_BLOCK = 4096


class _Level(NamedTuple):
    """One order of one shard."""

    children: Array
    """For each n-gram of the order below, how many of these continue it."""
    words: Array
    counts: Array


@kernel
def _gather(tokens: Array, low: int, next_row: Array, rows: Array) -> None:
    """Copy the words that follow each token of the shard, grouped by that token."""
    last, places = len(tokens) - 1, scratch(_BLOCK, np.int64)
    for start in range(0, last, _BLOCK):
        count = 0
        for i in range(start, min(start + _BLOCK, last)):  # No branch, since it would be a guess.
            places[u64(count)] = i
            count += (u64(tokens[u64(i)] - low) < u64(len(next_row))) & (tokens[u64(i)] != EOS)
        for k in range(count):
            i, ahead = places[k], tokens[places[min(k + 8, count - 1)]] - low
            prefetch(rows, 4 * next_row[ahead] * rows.shape[1])
            row = next_row[u64(tokens[i] - low)]
            next_row[u64(tokens[i] - low)] += 1
            for j in range(rows.shape[1]):
                rows[u64(row), u64(j)] = tokens[u64(min(i + 1 + j, last))]


@kernel
def _refine(
    rows: Array, column: int, keys: Array, spare: Array, sizes: Array, last: Array, level: _Level
) -> int:
    """Split each group of rows by its next word. Returns the number of new groups.

    The low halves of `keys` are row numbers, group after group. A group whose `last` word is
    `</s>` has no next word, and its rows are dropped.
    """
    count = source = target = 0
    for group in range(len(sizes)):
        start, end, before = target, source + sizes[group], count
        if last[group] != EOS:
            for i in range(source, end):
                ahead = keys[min(i + 16, len(keys) - 1)] & LOW_HALF
                prefetch(rows, 4 * (ahead * rows.shape[1] + column))
                row = keys[i] & LOW_HALF if column else i
                keys[target] = i64(rows[row, column]) << 32 | row
                target += 1
            sort_run(keys, spare, start, target)
            previous, run_start = -1, start
            for i in range(start, target):
                word = keys[i] >> 32
                run_start = i if word != previous else run_start
                count += word != previous
                level.words[count - 1] = previous = word
                level.counts[count - 1] = i + 1 - run_start
        level.children[group] = count - before
        source = end
    return count


def _count_shard(tokens: Array, order: int, low: int, sizes: Array) -> list[_Level]:
    """Orders 2 and up for the first words from `low`, which occur `sizes` times."""
    total = int(sizes.sum())
    limits.check_range("the count of one word", total, 0, limits.NGRAMS)
    rows = workspace.zeros(total * (order - 1), np.int32).reshape(total, order - 1)
    _gather(tokens, low, np.cumsum(sizes) - sizes, rows)
    keys, spare = workspace.zeros(total, np.int64), workspace.zeros(total, np.int64)
    last, levels = np.arange(low, low + len(sizes), dtype=np.int32), []
    for column in range(order - 1):
        shapes = (len(sizes), np.int32), (total, np.int32), (total, np.int64)
        level = _Level(*(workspace.zeros(*shape) for shape in shapes))
        count = _refine(rows, column, keys, spare, sizes, last, level)
        last, sizes = level.words[:count], level.counts[:count]
        levels.append(_Level(level.children, last, sizes))
    return levels


def count_tokens(tokens: Array, vocabulary_size: int, order: int) -> tuple[Ngrams, list[Array]]:
    """The n-grams of a stream of `<s> ... </s>` sentences, and their int64 counts by order."""
    tokens = frozen(tokens)
    unigrams = count_numbers(tokens, vocabulary_size)
    ngrams, counts = Ngrams(vocabulary_size), [np.array([len(tokens)]), unigrams]
    if order == 1:
        return ngrams, counts

    sizes = unigrams.copy()
    sizes[EOS] = 0
    step = min(max(len(tokens) // (3 * cores()), _SMALLEST_SHARD), _LARGEST_SHARD)
    cuts = np.searchsorted(np.cumsum(sizes), np.arange(step, len(tokens), step))
    bounds = pairwise(sorted({0, *cuts.tolist(), vocabulary_size}))
    shards = []
    with progress.task("Counting", len(tokens)) as advance:
        for shard in ordered_map(
            lambda bound: _count_shard(tokens, order, bound[0], sizes[slice(*bound)]), bounds
        ):
            shards.append(shard)
            advance(step)
    for _ in range(order - 1):
        children, words, level_counts = zip(*[shard.pop(0) for shard in shards], strict=True)
        joined = np.concatenate(words, out=word_array(sum(map(len, words))))
        first = workspace.concatenate([np.zeros(1, np.int32), *children])
        ngrams.append(np.cumsum(first, out=first), joined)
        counts.append(workspace.concatenate(level_counts))
    return ngrams, counts
