"""Counting the n-grams of a token stream.

A trie sorted by first word falls into independent shards, one for each range of first words. Each
is counted alone, on any thread, and joining them is concatenation.
"""

from typing import NamedTuple

import numpy as np

from fstlm import limits, progress, workspace
from fstlm.jit import Array, frozen, i64, kernel, prefetch, u64
from fstlm.lm.trie.ngrams import Ngrams, word_array
from fstlm.lm.trie.sorted_runs import LOW_HALF, sort_run
from fstlm.parallel import cores, ordered_map, slices
from fstlm.text.vocabulary import EOS, count_numbers

_SMALLEST_SHARD, _LARGEST_SHARD = 1 << 16, 1 << 20
_BLOCK = 1 << 16


class _Level(NamedTuple):
    """One order of one shard."""

    children: Array
    """For each n-gram of the order below, how many of these continue it."""
    words: Array
    counts: Array


class _Dealt(NamedTuple):
    """Where each shard's tokens are, so that no shard has to read the others'."""

    places: Array
    """For each block of the stream, its tokens' offsets in it, shard after shard."""
    starts: Array
    """By block and shard, where those start among the block's."""


@kernel
def _deal(tokens: Array, shard_of: Array, places: Array, starts: Array) -> None:
    """A counting sort of each block. `starts` has two columns more than there are shards."""
    for block in range(len(starts)):
        first, at = starts[block], block * _BLOCK
        own = tokens[at : at + _BLOCK]
        for token in own:
            first[u64(shard_of[u64(token)] + 2)] += 1
        for shard in range(2, len(first)):
            first[shard] += first[shard - 1]
        for i in range(len(own)):
            slot = u64(shard_of[u64(own[i])] + 1)
            places[u64(at + first[slot])] = i
            first[slot] += 1


def _dealt(tokens: Array, bounds: list[int]) -> _Dealt:
    """`</s>` starts no n-gram, so it goes to a shard after the last."""
    shard_of = np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds))
    shard_of[EOS] = len(bounds) - 1
    blocks, columns = -(-len(tokens) // _BLOCK), len(bounds) + 2
    places = workspace.zeros(len(tokens), np.uint16)
    starts = workspace.zeros(blocks * columns, np.int32).reshape(blocks, columns)

    def deal(part: slice) -> None:
        at = part.start * _BLOCK
        _deal(tokens[at:], shard_of, places[at:], starts[part])

    list(ordered_map(deal, slices(blocks, 16)))
    return _Dealt(places, starts)


@kernel
def _gather(
    tokens: Array, dealt: _Dealt, shard: int, low: int, next_row: Array, rows: Array
) -> None:
    """Copy the words that follow each token of the shard, grouped by that token."""
    last = len(tokens) - 1
    for block in range(len(dealt.starts)):
        at, first = block * _BLOCK, dealt.starts[block]
        places = dealt.places[at + first[shard] : at + first[shard + 1]]
        for k in range(len(places)):
            prefetch(tokens, 4 * (at + places[min(k + 32, len(places) - 1)]))
            i, ahead = at + places[k], tokens[at + places[min(k + 8, len(places) - 1)]] - low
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


def _usual_shard(order: int) -> int:
    """In tokens. The scratch arrays of all threads together take a tenth of the budget."""
    return int(min(0.1 * workspace.budget() / (cores() * 16 * order), _LARGEST_SHARD))


def _count_shard(
    tokens: Array, order: int, dealt: _Dealt, shard: int, low: int, sizes: Array
) -> list[_Level]:
    """Orders 2 and up for the first words from `low`, which occur `sizes` times."""
    total = int(sizes.sum())
    limits.check_range("the count of one word", total, 0, limits.NGRAMS)
    # Only a very common word makes a shard so large that its scratch arrays may have to spill.
    empty = np.empty if total <= 2 * _usual_shard(order) else workspace.zeros
    rows = empty(total * (order - 1), np.int32).reshape(total, order - 1)
    _gather(tokens, dealt, shard, low, np.cumsum(sizes, dtype=np.int64) - sizes, rows)
    keys, spare = empty(total, np.int64), empty(total, np.int64)
    last, levels = np.arange(low, low + len(sizes), dtype=np.int32), []
    for column in range(order - 1):
        shapes = (len(sizes), np.int32), (total, np.int32), (total, np.int32)
        level = _Level(*(empty(*shape) for shape in shapes))
        count = _refine(rows, column, keys, spare, sizes, last, level)
        last, sizes = level.words[:count], level.counts[:count]
        levels.append(_Level(*map(workspace.copy, (level.children, last, sizes))))
    return levels


def count_tokens(tokens: Array, vocabulary_size: int, order: int) -> tuple[Ngrams, list[Array]]:
    """The n-grams of a stream of `<s> ... </s>` sentences, and their counts by order.

    Those are int32, to save memory, unless there are more tokens than it can count.
    """
    tokens = frozen(tokens)
    unigrams = count_numbers(tokens, vocabulary_size)
    unigrams = unigrams.astype(np.int32 if len(tokens) < 2**31 else np.int64)
    ngrams, counts = Ngrams(vocabulary_size), [np.array([len(tokens)]), unigrams]
    if order == 1:
        return ngrams, counts

    sizes = unigrams.astype(np.int64)
    sizes[EOS] = 0
    step = max(min(len(tokens) // (3 * cores()), _usual_shard(order)), _SMALLEST_SHARD)
    cuts = np.searchsorted(np.cumsum(sizes), np.arange(step, len(tokens), step))
    bounds = sorted({0, *cuts.tolist(), vocabulary_size})
    dealt, shards = _dealt(tokens, bounds), []

    def count_shard(shard: int) -> list[_Level]:
        low, high = bounds[shard : shard + 2]
        return _count_shard(tokens, order, dealt, shard, low, sizes[low:high].astype(np.int32))

    with progress.task("Counting", len(tokens)) as advance:
        for levels in ordered_map(count_shard, range(len(bounds) - 1)):
            shards.append(levels)
            advance(len(tokens) / (len(bounds) - 1))
    if len(tokens) > _LARGEST_SHARD:
        workspace.give_back()
    for _ in range(order - 1):
        children, words, level_counts = zip(*[shard.pop(0) for shard in shards], strict=True)
        joined = np.concatenate(words, out=word_array(sum(map(len, words))))
        first = workspace.concatenate([np.zeros(1, np.int32), *children])
        ngrams.append(np.cumsum(first, out=first), joined)
        counts.append(workspace.concatenate(level_counts))
    return ngrams, counts
