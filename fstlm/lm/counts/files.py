"""Counts in files: SRILM's text, an n-gram and its count on each line, and the binary form."""

import re
from collections import Counter
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from fstlm import limits, workspace
from fstlm.errors import FstlmError
from fstlm.files import Block, StrPath, describe, read_blocks, write_compressed
from fstlm.jit import Array, kernel
from fstlm.lm.formats.arpa_writer import put_word
from fstlm.lm.trie.ngrams import Ngrams, gathered, word_array
from fstlm.lm.trie.operations import context_counts, joint_vocabulary, union
from fstlm.parallel import ordered_map
from fstlm.store import Part, expect
from fstlm.text.corpus import tokenize
from fstlm.text.rows import is_total
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import BOS, END_OF_LINE, EOS, Vocabulary

_NUMBER = re.compile(r"\d+\.?\d*([eE][-+]?\d+)?", re.ASCII)
_HIGHEST_COUNT = 1e15
_TAB, _NEWLINE, _ZERO = b"\t\n0"
_BLOCK_BYTES, _COUNT_ROOM = 1 << 20, 48


class _Block(NamedTuple):
    """Some lines of a text file, by the order of their n-grams."""

    vocabulary: Vocabulary
    words: dict[int, Array]
    """Word numbers of shape (order, n-grams)."""
    counts: dict[int, Array]
    ends_in_unigram: bool


def _parse(source: Block) -> _Block:
    """Every field counts as a word at first, so each distinct count is converted only once."""
    text = source.text()
    data = tokenize(text, Tokenizer())
    fields = Vocabulary(data)
    numbers = fields.look_up(data)
    ends = np.flatnonzero(numbers == END_OF_LINE)
    orders = np.diff(ends, prepend=-1) - 2
    lines = np.flatnonzero(orders >= 0)
    ends, orders = ends[lines] - 1, orders[lines]
    value_of = np.full(len(fields), -1)
    for number in np.unique(numbers[ends]).tolist():
        value = float(fields[number]) if _NUMBER.fullmatch(fields[number]) else -1.0
        if value.is_integer() and value <= _HIGHEST_COUNT:
            value_of[number] = value
    counts = value_of[numbers[ends]]
    if (bad := (counts < 0) | (orders < 1) | (orders > limits.ORDER)).any():
        index = lines[bad.argmax()]
        found = text.split("\n")[index][:80]
        raise FstlmError(
            f"{describe(source.path)}, line {source.line + index}: expected an n-gram, a tab and a "
            f"whole number, found {found!r}; mend the line, or write the counts with fstlm count"
        )
    numbers[ends] = END_OF_LINE
    vocabulary = fields.select(np.flatnonzero(np.bincount(numbers - END_OF_LINE)[1:]))
    block = _Block(vocabulary, {}, {}, bool((orders[-1:] == 1).any()))
    renumbered = vocabulary.numbers(fields)
    for order in np.unique(orders).tolist():
        rows = np.flatnonzero(orders == order)
        words = renumbered[numbers[ends[rows] + np.arange(-order, 0)[:, None]]]
        # Some toolkits pad with several markers, or count across sentences.
        possible = (words[1:] != BOS).all(axis=0) & (words[:-1] != EOS).all(axis=0)
        block.words[order], block.counts[order] = words[:, possible], counts[rows[possible]]
    return block


def _without_total(blocks: list[_Block]) -> list[_Block]:
    """A spreadsheet's last row, such as `Total 1234`, would be a unigram."""
    if not blocks or 1 not in (last := blocks[-1]).words:
        return blocks
    word, total = int(last.words[1][0, -1]), int(last.counts[1][-1])
    sums = Counter[int]()
    for block in blocks:
        sums.update({order: int(counts.sum()) for order, counts in block.counts.items()})
    others = sums[1] - total or sums.total() - total
    if not last.ends_in_unigram or not is_total(last.vocabulary[word], total, others):
        return blocks
    last.words[1], last.counts[1] = last.words[1][:, :-1], last.counts[1][:-1]
    used = np.concatenate([words.ravel() for words in last.words.values()])
    kept = last.vocabulary.select(np.unique(used))
    words = {order: kept.numbers(last.vocabulary)[old] for order, old in last.words.items()}
    return [*blocks[:-1], last._replace(vocabulary=kept, words=words)]


def read_counts(path: StrPath, encoding: str = "utf-8") -> tuple[Vocabulary, Ngrams, list[Array]]:
    """Read SRILM's text. Lines come in any order, and repeats add up.

    An n-gram that is left out, though longer ones hold it, gets the count that they imply.
    """
    blocks = _without_total(list(ordered_map(_parse, read_blocks(path, encoding))))
    if not any(counts.any() for block in blocks for counts in block.counts.values()):
        raise FstlmError(f"{describe(path)} has no counts; write some with fstlm count")
    uses = [np.zeros(len(block.vocabulary)) for block in blocks]
    for block, used in zip(blocks, uses, strict=True):
        for order, words in block.words.items():
            used += np.bincount(words[-1], block.counts[order], len(used))
    vocabulary = joint_vocabulary([block.vocabulary for block in blocks], uses)
    top = max(max(block.words, default=1) for block in blocks)
    listed = [[np.empty((order, 0), np.int32)] for order in range(1, top + 1)]
    given = [[np.empty(0, np.int64)] for _ in listed]
    for block in blocks:
        numbering = vocabulary.numbers(block.vocabulary)
        for order, words in block.words.items():
            listed[order - 1].append(numbering[words])
            given[order - 1].append(block.counts[order])
    ngrams, places = Ngrams.closure(len(vocabulary), [np.hstack(parts) for parts in listed])
    values = [np.zeros(size, np.int64) for size in ngrams.sizes]
    for order in range(top, 0, -1):
        np.add.at(values[order], places[order - 1], np.concatenate(given[order - 1]))
        if order < top and not values[order].all():
            as_suffix = np.zeros_like(values[order])
            np.add.at(as_suffix, ngrams.suffixes(order + 1), values[order + 1])
            implied = np.maximum(as_suffix, context_counts(ngrams, order + 1, values[order + 1]))
            np.copyto(values[order], implied, where=values[order] == 0)
    values[0][0] = values[1].sum()
    return vocabulary, ngrams, values


class _Trie(NamedTuple):
    """Every order end to end, from 1, with each n-gram's continuations in the order of writing."""

    words: Array
    counts: Array
    first: Array


def _alphabetical(vocabulary: Vocabulary, ngrams: Ngrams, values: list[Array]) -> _Trie:
    spellings = vocabulary.lines.split(b"\n")
    by_rank = np.array(sorted(range(len(vocabulary)), key=spellings.__getitem__), np.int32)
    rank = np.argsort(by_rank).astype(np.int32)
    ranked, places = union(len(vocabulary), [ngrams], [rank])
    starts = np.cumsum([0, *ngrams.sizes[1:]]).tolist()
    sizes = (starts[-1], np.int32), (starts[-1], np.int64), (starts[-2] + 1, np.int32)
    trie = _Trie(*(workspace.zeros(*size) for size in sizes))
    for order, (start, stop) in enumerate(pairwise(starts), 1):
        gathered(by_rank, ranked.words[order], trie.words[start:stop])
        trie.counts[start:stop][places[0][order]] = values[order]
        if order < ngrams.order:
            np.add(ranked.first[order], stop, out=trie.first[start : stop + 1])
    return trie


@kernel
def _format(
    trie: _Trie, path: Array, ends: Array, depth: int, spellings: Array, offsets: Array, out: Array
) -> tuple[int, int]:
    """Walk on, depth first, until a block is full. Returns its size, and the depth or -1.

    `path` holds the node at each depth, and `ends` where its siblings end.
    """
    at = 0
    while depth >= 0 and at < _BLOCK_BYTES:
        node = path[depth]
        if node == ends[depth]:
            depth -= 1
            path[max(depth, 0)] += 1
            continue
        for position in range(depth + 1):
            at = put_word(out, at, spellings, offsets, trie.words[path[position]])
        out[at - 1] = _TAB
        digits, rest = 1, trie.counts[node]
        while rest >= 10:
            digits, rest = digits + 1, rest // 10
        rest = trie.counts[node]
        for place in range(digits - 1, -1, -1):
            out[at + place], rest = _ZERO + rest % 10, rest // 10
        out[at + digits] = _NEWLINE
        at += digits + 1
        if depth + 1 < len(path):
            depth += 1
            path[depth], ends[depth] = trie.first[node], trie.first[node + 1]
        else:
            path[depth] += 1
    return at, depth


def write_counts(
    path: StrPath, vocabulary: Vocabulary, ngrams: Ngrams, values: list[Array]
) -> None:
    """Write SRILM's text, sorted word by word in byte order, as its `ngram-merge` needs.

    Words that never occurred have count 0.
    """
    trie, (nodes, ends) = (
        _alphabetical(vocabulary, ngrams, values),
        np.zeros((2, ngrams.order), int),
    )
    out = np.empty(_BLOCK_BYTES + ngrams.order * (vocabulary.longest + 1) + _COUNT_ROOM, np.uint8)
    ends[0], depth = len(vocabulary), 0
    with write_compressed(path) as stream:
        while depth >= 0:
            size, depth = _format(
                trie, nodes, ends, depth, vocabulary.spellings, vocabulary.offsets, out
            )
            stream.write(out[:size].data)


def counts_to_part(ngrams: Ngrams, values: list[Array]) -> Part:
    arrays = {f"counts{order}": workspace.zeros(len(v), np.int64) for order, v in enumerate(values)}
    for wide, counts in zip(arrays.values(), values, strict=True):
        wide[:] = counts
    for order in range(2, ngrams.order + 1):
        arrays |= {f"first{order}": ngrams.first[order - 1], f"words{order}": ngrams.words[order]}
    return Part("ngram-counts", arrays=arrays)


def counts_from_part(part: Part, vocabulary_size: int) -> tuple[Ngrams, list[Array]]:
    """Checks everything that kernels rely on to stay in bounds."""
    ngrams = Ngrams(vocabulary_size)
    for order in count(2):
        if f"words{order}" not in part.arrays:
            break
        first, words = part.array(f"first{order}", np.int32), part.array(f"words{order}", np.int32)
        expect(order <= limits.ORDER and len(first) == ngrams.sizes[-1] + 1, "bad orders")
        expect(first[0] == 0 and first[-1] == len(words), "bad links")
        expect((first[:-1] <= first[1:]).all(), "bad links")
        expect(words.view(np.uint32).max(initial=0) < vocabulary_size, "a word is out of range")
        ngrams.append(first, np.concatenate([words], out=word_array(len(words))))
        expect(ngrams.suffixes(order).min(initial=0) >= 0, "an n-gram's suffix is missing")
    values = [part.array(f"counts{order}", np.int64) for order in range(ngrams.order + 1)]
    expect([len(counts) for counts in values] == ngrams.sizes, "counts are missing")
    expect(all(counts.min(initial=0) >= 0 for counts in values), "a count is negative")
    return ngrams, values
