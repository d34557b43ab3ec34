"""A back-off model packed for look-ups. It is also G in compressed-row form, and the saved form.

Node 0 is the empty context, node w + 1 is the unigram of word w, and the higher orders follow in
`Ngrams`' numbering. What one look-up needs shares a cache line:

    entries    for each node:                     word, log10 probability
    contexts   for each node below the top order: first child (4 bytes), log10 back-off

A word takes as few bytes as the vocabulary needs. A value is a float32, or a code of one or two
bytes that indexes a codebook.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from fstlm import limits, workspace
from fstlm.jit import Array, as_float, frozen, i64, inline, kernel, load64, store64, u64
from fstlm.lm.trie.ngrams import Ngrams, word_array
from fstlm.lm.trie.sorted_runs import LOW_HALF
from fstlm.parallel import for_slices
from fstlm.store import Part, expect

SLACK = 8
"""Bytes after the last record, so that it too can be read eight bytes at a time."""


class Columns(NamedTuple):
    """A back-off model unpacked, for estimating and transforming.

    Both lists are indexed by order, from 0, and hold float32 log10 values for each n-gram.
    The top order has no back-offs. Order 0 holds a single 0.
    """

    ngrams: Ngrams
    logp: list[Array]
    backoff: list[Array]


class Table(NamedTuple):
    entries: Array
    contexts: Array
    codebook: Array
    """The probabilities' levels, then the back-offs'. Empty if values are floats."""
    starts: Array
    """The first node of each order from 0, then the number of nodes."""
    word_bytes: int
    value_bytes: int
    fences: Array = frozen(np.zeros(1, np.int32))
    """See `fstlm.lm.trie.fences`. A single item stands for none."""


@inline
def entry_stride(table: Table) -> int:
    return table.word_bytes + table.value_bytes


@inline
def word_mask(table: Table) -> int:
    return (1 << 8 * table.word_bytes) - 1


@inline
def word_at(table: Table, node: int) -> int:
    return load64(table.entries, node * entry_stride(table)) & word_mask(table)


@inline
def first_child(table: Table, node: int) -> int:
    return load64(table.contexts, node * (4 + table.value_bytes)) & LOW_HALF


@inline
def _value(table: Table, bits: int, book: int) -> float:
    if table.value_bytes == 4:
        return as_float(bits)
    levels = 1 << 8 * table.value_bytes
    return table.codebook[u64(book * levels + (bits & (levels - 1)))]


@inline
def logp_at(table: Table, node: int) -> float:
    bits = load64(table.entries, node * entry_stride(table)) >> 8 * table.word_bytes
    return _value(table, bits, 0)


@inline
def backoff_at(table: Table, node: int) -> float:
    return _value(table, load64(table.contexts, node * (4 + table.value_bytes)) >> 32, 1)


@kernel
def _write(records: Array, key_bytes: int, stride: int, keys: Array, add: int, bits: Array) -> None:
    """Each store runs into the next record, which is written after it."""
    for i in range(len(bits)):
        store64(records, i * stride, (keys[i] + add) | i64(bits[i]) << 8 * key_bytes)


@kernel
def _read_entries(table: Table, start: int, words: Array, logp: Array) -> None:
    for i in range(len(words)):
        words[i], logp[i] = word_at(table, start + i), logp_at(table, start + i)


@kernel
def _read_contexts(table: Table, start: int, subtract: int, first: Array, backoff: Array) -> None:
    for i in range(len(first)):
        first[i] = first_child(table, start + i) - subtract
    for i in range(len(backoff)):
        backoff[i] = backoff_at(table, start + i)


@kernel
def _is_sound(table: Table, start: int, stop: int) -> bool:
    """Whether these contexts' children are in bounds, and so are the words of those."""
    sound = True
    for node in range(start, stop):
        sound &= first_child(table, node) <= first_child(table, node + 1)
    if not sound or first_child(table, stop) > table.starts[-1]:
        return False
    for node in range(first_child(table, start), first_child(table, stop)):
        sound &= word_at(table, node) < table.starts[2] - 1
    return sound


def _codebook(columns: list[Array], levels: int) -> Array:
    """Levels that are denser where values are, by the cube-root rule for least squared error.

    Zero and minus infinity stay exact, and so does everything if there are levels enough.
    """
    every = np.concatenate(columns)
    values = np.unique(every)
    if len(values) + 2 > levels:
        finite = every[np.isfinite(every)].astype(np.float64)
        density, edges = np.histogram(finite, bins=32 * levels)
        share = np.cumsum(np.cbrt(density))
        picks = np.searchsorted(share, np.linspace(share[0], share[-1], levels - 2))
        values = (edges[:-1] + edges[1:])[picks] / 2
    values = np.unique(np.append(values, [-np.inf, 0]).astype(np.float32))
    return np.pad(values, (0, levels - len(values)), mode="edge")


def _codes(values: Array, codebook: Array) -> Array:
    """The nearest level, as uint32."""
    if not len(codebook):
        return frozen(values.view(np.uint32))
    return frozen(np.searchsorted((codebook[:-1] + codebook[1:]) / 2, values).astype(np.uint32))


def word_bytes_for(vocabulary_size: int) -> int:
    return ((vocabulary_size - 1).bit_length() + 7) // 8


def pack(columns: Columns, bits: int = 32) -> Table:
    """Pack a model, with values of 8, 16 or 32 bits."""
    ngrams, value_bytes = columns.ngrams, bits // 8
    starts = [0, *accumulate(ngrams.sizes)]
    word_bytes = word_bytes_for(ngrams.sizes[1])
    books = [
        _codebook(values, 1 << bits) if bits < 32 else np.empty(0, np.float32)
        for values in (columns.logp, columns.backoff)
    ]
    stride = word_bytes + value_bytes
    entries = workspace.zeros(starts[-1] * stride + SLACK, np.uint8)
    for start, words, logp in zip(starts, ngrams.words, columns.logp, strict=False):
        _write(entries[start * stride :], word_bytes, stride, words, 0, _codes(logp, books[0]))
    stride = 4 + value_bytes
    contexts = workspace.zeros((starts[-2] + 1) * stride + SLACK, np.uint8)
    for order, (first, backoff) in enumerate(zip(ngrams.first, columns.backoff, strict=True)):
        codes = _codes(backoff, books[1])
        _write(contexts[starts[order] * stride :], 4, stride, first, starts[order + 1], codes)
    contexts[starts[-2] * stride :][:4] = np.array([starts[-1]], "<u4").view(np.uint8)
    codebook, nodes = frozen(np.concatenate(books)), frozen(np.array(starts))
    return Table(frozen(entries), frozen(contexts), codebook, nodes, word_bytes, value_bytes)


def unpack(table: Table, order: int) -> Columns:
    """The orders up to this one."""
    starts = table.starts.tolist()
    columns = Columns(Ngrams(starts[2] - 1), [np.zeros(1, np.float32)], [])
    for k in range(1, order + 1):
        size, below = starts[k + 1] - starts[k], starts[k] - starts[k - 1]
        first, backoff = np.empty(below + 1, np.int32), np.empty(below, np.float32)
        words, logp = word_array(size), np.empty(size, np.float32)
        _read_contexts(table, starts[k - 1], starts[k], first, backoff)
        _read_entries(table, starts[k], words, logp)
        columns.logp.append(logp)
        columns.backoff.append(backoff)
        if k > 1:
            columns.ngrams.append(first, words)
    return columns


def table_to_part(table: Table) -> Part:
    fields = table._asdict()
    del fields["fences"]
    settings = {name: fields.pop(name) for name in ("word_bytes", "value_bytes")}
    return Part("table", settings, fields)


def table_from_part(part: Part, vocabulary_size: int) -> Table:
    """Checks everything that a look-up relies on to stay in bounds."""
    table = Table(
        part.array("entries", np.uint8),
        part.array("contexts", np.uint8),
        part.array("codebook", np.float32),
        part.array("starts", np.int64),
        int(part.settings["word_bytes"]),
        int(part.settings["value_bytes"]),
    )
    starts, size = table.starts.tolist(), table.value_bytes
    expect(table.word_bytes in (1, 2, 3, 4) and size in (1, 2, 4), "bad record sizes")
    expect(starts[:3] == [0, 1, 1 + vocabulary_size], "the unigrams are not the vocabulary")
    expect(starts == sorted(starts) and len(starts) - 2 <= limits.ORDER, "bad orders")
    expect(len(table.codebook) == (0 if size == 4 else 2 << 8 * size), "bad codebook")
    expect(len(table.entries) == starts[-1] * (table.word_bytes + size) + SLACK, "bad entries")
    expect(len(table.contexts) == (starts[-2] + 1) * (4 + size) + SLACK, "bad contexts")
    for start, children in pairwise(starts):
        first = int.from_bytes(table.contexts[start * (4 + size) :][:4].tobytes(), "little")
        expect(first == children, "the orders overlap")
    expect(all(for_slices(lambda s: _is_sound(table, s.start, s.stop), starts[-2])), "bad links")
    return table
