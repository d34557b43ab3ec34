"""Sorting an ARPA file's records into a packed table, an order at a time.

Records are dealt by context into some hundreds of buckets, which grow a page at a time. Each bucket
is then small enough to be sorted within the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.files import Block
from fstlm.jit import Array, frozen, kernel, prefetch, store64, u64
from fstlm.lm.formats.arpa_records import parse_records
from fstlm.lm.formats.listed import Listed, assemble
from fstlm.lm.trie.sorted_runs import LOW_HALF, sort_run
from fstlm.lm.trie.table import SLACK, Table, pack, word_bytes_for
from fstlm.text.spans import PADDING, SpanTable, expect_span, span_hash, span_table, store_span
from fstlm.text.vocabulary import EOS, Vocabulary

_PAGE, _BUCKET_BITS, _AHEAD, _SPARE = 128, 9, 24, 1 << 20


class _Buckets(NamedTuple):
    records: Array
    owners: Array
    """The bucket of each page in use."""
    ends: Array
    """For each bucket, the row after its last."""
    sizes: Array
    shift: int
    """A context's bucket is its number without so many bits."""
    word_bits: int


class _Target(NamedTuple):
    """The table's arrays, from where this order's part of each starts."""

    entries: Array
    word_bytes: int
    parents: Array
    """int64, as are the `contexts` of this order: back-off << 32 | first child."""
    contexts: Array
    first_node: int


@kernel
def _store_words(text: Array, offsets: Array, numbers: Array, table: SpanTable) -> None:
    for i in range(len(numbers)):
        store_span(table, span_hash(text, offsets[i], offsets[i + 1] - 1), numbers[i])


@kernel
def _deal(records: Array, buckets: _Buckets, pages: int) -> int:
    """Returns how many pages are in use."""
    for i in range(len(records)):
        bucket = u64(records[i, 0] >> 32 >> buckets.shift)
        row = buckets.ends[bucket]
        if row & (_PAGE - 1) == 0:
            buckets.owners[pages], row, pages = bucket, pages * _PAGE, pages + 1
        prefetch(buckets.records, 8 * records.shape[1] * row + 128)
        buckets.records[u64(row), 0], buckets.records[u64(row), 1] = records[i, 0], records[i, 1]
        if records.shape[1] > 2:
            buckets.records[u64(row), 2] = records[i, 2]
        buckets.ends[bucket] = row + 1
        buckets.sizes[bucket] += 1
    return pages


@kernel
def _write(
    buckets: _Buckets, pages: Array, keys: Array, spare: Array, target: _Target, table: SpanTable
) -> bool:
    """Sort and write out each bucket, given their pages in order. Returns whether any repeats."""
    records, parents, stride = buckets.records, target.parents, target.word_bytes + 4
    node, page, repeats = 0, 0, False
    for bucket in range(len(buckets.sizes)):
        size, low = buckets.sizes[bucket], bucket << buckets.shift
        for i in range(size):
            row = pages[u64(page + i // _PAGE)] * _PAGE + (i & (_PAGE - 1))
            key = records[u64(row), 0]
            keys[i] = (((key >> 32) - low) << buckets.word_bits | key & LOW_HALF) << 32 | row
        page += (size + _PAGE - 1) // _PAGE
        sort_run(keys, spare, 0, size)
        previous = -1
        for i in range(size):
            row = u64(keys[i] & LOW_HALF)
            key, values = records[row, 0], records[row, 1]
            repeats, previous = repeats | (key == previous), key
            store64(target.entries, node * stride, key & LOW_HALF | values << 8 * target.word_bytes)
            parents[u64(key >> 32)] += 1
            if records.shape[1] > 2:
                expect_span(table, records[u64(keys[min(i + _AHEAD, size - 1)] & LOW_HALF), 2])
                store_span(table, records[row, 2], node)
                target.contexts[u64(node)] = values & ~LOW_HALF
            node += 1
    node = target.first_node
    for i in range(len(parents)):  # From numbers of children to the first of them.
        parents[i], node = parents[i] & ~LOW_HALF | node, node + (parents[i] & LOW_HALF)
    return repeats


class Packer:
    """Builds a table from the unigrams up. Each further order is begun, added to, and ended.

    Attributes:
        is_sound: False if an n-gram is repeated or an order is empty, which `assemble` settles.
    """

    def __init__(
        self, name: str, spelled: Vocabulary, kept: Vocabulary, unigrams: Listed, sizes: list[int]
    ) -> None:
        """`spelled` has the words as the file does, and `sizes` is the room for each order."""
        self.is_sound, self._sizes, self._starts = True, sizes, [0, 1, 1 + len(kept)]
        self._word_bits, self._word_bytes = (len(kept) - 1).bit_length(), word_bytes_for(len(kept))
        nodes = np.cumsum([1, len(kept), *sizes[1:]], dtype=object).tolist()
        try:
            if nodes[-1] > limits.NGRAMS:
                raise MemoryError
            # Pages cost nothing until they are written, so a false header does no harm.
            self._entries = np.zeros(nodes[-1] * (self._word_bytes + 4) + SLACK, np.uint8)
            self._contexts = np.zeros(nodes[-2] + 1 + SLACK // 8, np.int64)
        except MemoryError:
            raise FstlmError(
                f"{name} declares {sum(sizes):,} n-grams, which is more than fit in a model here; "
                "prune it, or if you edited it, correct its header"
            ) from None
        lowest = pack(assemble(name, kept, [unigrams])).entries
        self._entries[: len(lowest)], self._contexts[0] = lowest, 1
        if len(sizes) > 1:
            backoff = np.where(unigrams.words[0] == EOS, 0, unigrams.backoff)
            self._contexts.view(np.float32)[3::2][unigrams.words[0]] = backoff
        self._pool = np.empty(0, np.int64)
        self._words = self._below = span_table(len(spelled))
        text = np.frombuffer(spelled.lines + PADDING, np.uint8)
        _store_words(text, spelled.offsets, kept.numbers(spelled), self._words)

    @property
    def _order(self) -> int:
        return len(self._starts) - 1

    @property
    def _width(self) -> int:
        return 2 if self._order == len(self._sizes) else 3

    def begin_order(self) -> None:
        contexts = self._starts[-1] - self._starts[-2]
        shift = min(max(contexts.bit_length() - _BUCKET_BITS, 0), 31 - self._word_bits)
        count = (contexts >> shift) + 1
        self._pages, self._room = 0, self._sizes[self._order - 1]
        pages = self._room // _PAGE + min(count, self._room) + 1
        if len(self._pool) < (needed := pages * _PAGE * self._width):
            # Memory that is used again need not be cleared, so there is room for later orders.
            self._pool = np.empty(max(needed, 3 * max(self._sizes) + _SPARE), np.int64)
        records = self._pool[:needed].reshape(-1, self._width)
        ends, sizes = np.zeros((2, count), np.int64)
        owners = np.empty(pages, np.int32)
        self._buckets = _Buckets(records, owners, ends, sizes, shift, self._word_bits)

    def parse(self, block: Block) -> tuple[Array, Array]:
        """The records of some lines, and which were passed over. Threads may call this at once."""
        most = block.most_lines
        records, passed = np.empty((most, self._width), np.int64), np.empty(most, np.int32)
        text = np.frombuffer(block.data + PADDING, np.uint8)
        sizes = parse_records(text, self._order, self._words, self._below, records, passed)
        return records[: sizes[0]], passed[: sizes[1]]

    def add(self, records: Array) -> None:
        """Records beyond the declared number are dropped, since the file will be refused."""
        records = records[: self._room]
        self._room -= len(records)
        self._pages = _deal(records, self._buckets, self._pages)

    def end_order(self) -> None:
        buckets, (below, start) = self._buckets, self._starts[-2:]
        del self._buckets, self._below
        size = int(buckets.sizes.sum())
        self._below = span_table(size if self._width > 2 else 0)
        entries = self._entries[start * (self._word_bytes + 4) :]
        parents, contexts = self._contexts[below:start], self._contexts[start:]
        target = _Target(entries, self._word_bytes, parents, contexts, start)
        pages = np.argsort(buckets.owners[: self._pages], kind="stable")
        keys, spare = np.empty((2, buckets.sizes.max()), np.int64)
        repeats = _write(buckets, pages, keys, spare, target, self._below)
        self.is_sound &= size > 0 and not repeats
        self._starts.append(start + size)

    def table(self) -> Table:
        starts, self._pool = self._starts, np.empty(0, np.int64)
        self._contexts[starts[-2]] = starts[-1]
        entries = self._entries[: starts[-1] * (self._word_bytes + 4) + SLACK]
        contexts = self._contexts.view(np.uint8)[: (starts[-2] + 1) * 8 + SLACK]
        rest = frozen(np.empty(0, np.float32)), frozen(np.array(starts))
        return Table(frozen(entries), frozen(contexts), *rest, self._word_bytes, 4)
