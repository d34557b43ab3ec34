"""A set of n-grams as a trie in sorted arrays: the shape that counts and models share."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from fstlm import limits, workspace
from fstlm.errors import FstlmError
from fstlm.jit import Array, frozen, i64, kernel, prefetch, scratch
from fstlm.lm.trie.sorted_runs import BATCH, LOW_HALF, search_runs, sort_run
from fstlm.parallel import for_slices, ordered_map

_NGRAMS_A_JOB, _KEPT_LINKS = 1 << 18, 1 << 23


@kernel
def _find(first: Array, words: Array, contexts: Array, wanted: Array, found: Array) -> None:
    low, size = scratch(BATCH, np.int64), scratch(BATCH, np.int64)
    word = scratch(BATCH, np.int64)
    for start in range(0, len(wanted), BATCH):
        count = min(BATCH, len(wanted) - start)
        for j in range(count):
            prefetch(first, 4 * contexts[start + j])
        for j in range(count):
            context = max(contexts[start + j], 0)
            low[j] = first[context]
            size[j] = first[context + 1] - low[j] if contexts[start + j] >= 0 else 0
            word[j] = wanted[start + j]
        search_runs(words, 4, LOW_HALF, low, size, word, count)
        for j in range(count):
            found[start + j] = low[j]


@kernel
def _owners(first: Array, owners: Array) -> None:
    """Mark where each run starts, then carry the marks forward: no branch depends on the data."""
    for context in range(len(first) - 1):
        owners[first[context]] = context
    latest = 0
    for i in range(len(owners) - 1):
        latest = max(latest, owners[i])
        owners[i] = latest


@kernel
def _scatter(contexts: Array, words: Array, first: Array, keys: Array) -> None:
    """Counting sort. `first` has two items more than there are contexts; the last is spare."""
    ahead = 32
    for i in range(len(contexts)):
        prefetch(first, 4 * contexts[min(i + ahead, len(contexts) - 1)])
        first[contexts[i] + 2] += 1
    for context in range(2, len(first)):
        first[context] += first[context - 1]
    for i in range(len(contexts)):
        prefetch(first, 4 * contexts[min(i + 2 * ahead, len(contexts) - 1)])
        prefetch(keys, 8 * first[contexts[min(i + ahead, len(contexts) - 1)] + 1])
        keys[first[contexts[i] + 1]] = i64(words[i]) << 32 | i
        first[contexts[i] + 1] += 1


@kernel
def _sort_runs(first: Array, keys: Array, spare: Array, sizes: Array) -> None:
    """Also counts the distinct words of each run."""
    for context in range(len(first) - 1):
        sort_run(keys, spare, first[context], first[context + 1])
        last = -1
        for i in range(first[context], first[context + 1]):
            sizes[context] += keys[i] >> 32 != last
            last = keys[i] >> 32


@kernel
def _number(first: Array, keys: Array, count: int, words: Array, places: Array) -> None:
    """Give each distinct key its index, from `count` on."""
    for context in range(len(first) - 1):
        last = -1
        for i in range(first[context], first[context + 1]):
            prefetch(places, 4 * (keys[min(i + 32, len(keys) - 1)] & LOW_HALF))
            word = keys[i] >> 32
            count += word != last
            words[count - 1] = last = word
            places[keys[i] & LOW_HALF] = count - 1


def for_contexts(first: Array, work: Callable[[Array, slice], None]) -> None:
    """Call `work(part of first, those contexts)` on all cores, with about equal shares of n-grams.

    The part of `first` has one item more than there are contexts in the slice.
    """
    marks = np.arange(_NGRAMS_A_JOB, first[-1], _NGRAMS_A_JOB, dtype=first.dtype)
    cuts = pairwise([0, *np.searchsorted(first, marks).tolist(), len(first) - 1])
    list(ordered_map(lambda cut: work(first[cut[0] : cut[1] + 1], slice(*cut)), cuts))


def gathered(values: Array, indices: Array, out: Array | None = None) -> Array:
    """`values[indices]`, on all cores and within the memory budget."""
    found = workspace.zeros(len(indices), values.dtype) if out is None else out
    for_slices(lambda at: values.take(indices[at], out=found[at], mode="clip"), len(indices))
    return found


def word_array(size: int) -> Array:
    """An int32 array that may be read eight bytes at a time, up to its last item."""
    return workspace.zeros(size + 1, np.int32)[:size]


def _int32(array: Array) -> Array:
    return frozen(array.astype(np.int32, copy=False))


class Ngrams:
    """N-grams up to some order, closed under dropping the first or the last word.

    Each order is numbered from 0 in (context, word) order. Order 0 is the empty n-gram alone, and
    order 1 is the whole vocabulary, so a unigram's index is its word's number. `<s>` only starts
    an n-gram, and `</s>` only ends one. Values live beside this, in lists indexed the same way.

    Attributes:
        words: `words[k][i]` is the last word of k-gram `i`.
        first: The (k+1)-grams that continue k-gram `i` are `first[k][i]` to `first[k][i + 1]`.
    """

    def __init__(self, vocabulary_size: int) -> None:
        """The unigrams. `append` and `extend` add the higher orders."""
        self.words = [frozen(np.zeros(1, np.int32)), frozen(np.arange(vocabulary_size, dtype="i4"))]
        self.first = [frozen(np.array([0, vocabulary_size], np.int32))]
        self._contexts: dict[int, Array] = {}
        self._suffixes: dict[int, Array] = {}

    @property
    def order(self) -> int:
        return len(self.words) - 1

    @property
    def sizes(self) -> list[int]:
        """The number of n-grams of each order, from order 0."""
        return [len(words) for words in self.words]

    def truncated(self, order: int) -> Ngrams:
        """The orders up to this one. Arrays are shared."""
        lower = Ngrams(self.sizes[1])
        lower.words, lower.first = self.words[: order + 1], self.first[:order]
        lower._contexts = {k: array for k, array in self._contexts.items() if k <= order}
        lower._suffixes = {k: array for k, array in self._suffixes.items() if k <= order}
        return lower

    def append(self, first: Array, words: Array) -> None:
        """Add an order that is already sorted. `words` comes from `word_array`."""
        if sum(self.sizes) + len(words) > limits.NGRAMS:
            raise FstlmError(
                f"a model holds at most {limits.NGRAMS:,} n-grams; "
                "lower the order, or raise the minimum count"
            )
        self.first.append(_int32(first))
        self.words.append(frozen(words))

    def extend(self, contexts: Array, words: Array) -> Array:
        """Add an order from n-grams in any order, repeats allowed. Returns the index of each.

        `contexts` are indices in the present top order.
        """
        first, keys = np.zeros(self.sizes[-1] + 2, np.int32), np.empty(len(words), np.int64)
        _scatter(_int32(contexts), _int32(words), first, keys)
        first, kept = first[:-1], np.zeros(len(first) - 1, np.int32)

        def sort(run: Array, at: slice) -> None:
            own = keys[run[0] : run[-1]]
            _sort_runs(run - run[0], own, np.empty_like(own), kept[1:][at])

        def number(run: Array, at: slice) -> None:
            _number(run, keys, int(kept[at.start]), distinct, places)

        for_contexts(first, sort)
        np.cumsum(kept, out=kept)
        distinct, places = word_array(kept[-1]), np.empty(len(words), np.int32)
        for_contexts(first, number)
        self.append(kept, distinct)
        return places

    def contexts(self, order: int) -> Array:
        """For each n-gram of an order, the index of the n-gram without its last word."""
        if order not in self._contexts:
            owners = workspace.zeros(self.sizes[order] + 1, np.int32)
            _owners(self.first[order - 1], owners)
            self._contexts[order] = frozen(owners[:-1])
        return self._contexts[order]

    def _contexts_between(self, order: int, start: int, stop: int) -> Array:
        """A stretch of `contexts`, without making the whole."""
        if order in self._contexts:
            return self._contexts[order][start:stop]
        first, owners = self.first[order - 1], np.zeros(stop - start + 1, np.int32)
        low, high = (first.searchsorted(np.array([start + 1, stop], np.int32)) - [1, 0]).tolist()
        _owners(frozen(np.maximum(first[low : high + 1] - start, 0)), owners)
        return owners[:-1] + low

    def forget_links(self, order: int) -> None:
        """Free an order's `suffixes` if they are large. They are made again when next needed."""
        if self.sizes[order] > _KEPT_LINKS:
            self._suffixes.pop(order, None)

    def suffixes(self, order: int) -> Array:
        """For each n-gram of an order, the index of the n-gram without its first word."""
        if order <= 2:
            return self.words[2] if order == 2 else self.contexts(1)
        if order not in self._suffixes:
            lower = self.suffixes(order - 1)
            found = workspace.zeros(self.sizes[order], np.int32)

            def link(part: slice) -> None:
                contexts = self._contexts_between(order, part.start, part.stop)
                shorter, words = frozen(lower.take(contexts)), self.words[order][part]
                _find(self.first[order - 2], self.words[order - 1], shorter, words, found[part])

            for_slices(link, len(found))
            self._suffixes[order] = frozen(found)
        return self._suffixes[order]

    def find(self, order: int, contexts: Array, words: Array) -> Array:
        """The index of each (context, word) in an order, or -1. A context may be -1 already."""
        contexts, words, found = _int32(contexts), _int32(words), np.empty(len(words), np.int32)
        if order == 1:
            return np.where(contexts < 0, contexts, words)
        first, listed = self.first[order - 1], self.words[order]
        for_slices(lambda at: _find(first, listed, contexts[at], words[at], found[at]), len(found))
        return found

    def locate(self, columns: Sequence[Array] | Array) -> Array:
        """The index, or -1, of n-grams given as one array of word numbers for each position."""
        found = columns[0]
        for order in range(2, len(columns) + 1):
            found = self.find(order, found, columns[order - 1])
        return found

    def spell(self, order: int, indices: Array | slice = slice(None)) -> Array:
        """The inverse of `locate`: word numbers of shape (order, n-grams)."""
        columns = []
        for k in range(order, 0, -1):
            columns.append(self.words[k][indices])
            indices = self.contexts(k)[indices]
        return np.stack(columns[::-1])

    def spell_between(self, order: int, start: int, stop: int) -> Array:
        """`spell` for a stretch that is not empty, with no memory kept."""
        columns, indices = [], np.arange(start, stop)
        for k in range(order, 0, -1):
            columns.append(self.words[k].take(indices))
            if k > 1:
                low, high = int(indices[0]), int(indices[-1]) + 1
                indices = self._contexts_between(k, low, high).take(indices - low)
        return np.stack(columns[::-1])

    @classmethod
    def closure(cls, vocabulary_size: int, listed: Sequence[Array]) -> tuple[Ngrams, list[Array]]:
        """The given n-grams with every prefix and suffix of them.

        Args:
            listed: For each order from 1, word numbers of shape (order, n-grams).

        Returns:
            The set, and for each order from 1 the index of each listed n-gram.
        """
        wanted, places = list(listed), [listed[0][0]]
        ngrams = cls(vocabulary_size)
        while ngrams.order < len(listed):
            order, columns = ngrams.order + 1, wanted[ngrams.order]
            contexts = ngrams.locate(columns[:-1])
            missing = columns[:-1, np.flatnonzero(contexts < 0)]
            if not missing.size:
                places[order - 1 :] = [ngrams.extend(contexts, columns[-1])]
                missing = ngrams.spell(order, np.flatnonzero(ngrams.suffixes(order) < 0))[1:]
            if missing.size:
                wanted[order - 2] = np.concatenate([wanted[order - 2], missing], axis=1)
                ngrams = ngrams.truncated(order - 2)
        return ngrams, [at[: given.shape[1]] for at, given in zip(places, listed, strict=True)]
