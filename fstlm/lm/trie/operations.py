"""Work on whole sets of n-grams: joining them, thinning them, and visiting their contexts."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fstlm import workspace
from fstlm.jit import Array, frozen, kernel
from fstlm.lm.trie.ngrams import Ngrams, for_contexts, gathered, word_array
from fstlm.text.vocabulary import BOS, Vocabulary


@kernel
def _sum_runs(first: Array, counts: Array, sums: Array) -> None:
    for context in range(len(sums)):
        total = 0
        for i in range(first[context], first[context + 1]):
            total += counts[i]
        sums[context] = total


def context_counts(ngrams: Ngrams, order: int, counts: Array) -> Array:
    """For each context, the sum of the counts of the n-grams of this order that follow it."""
    sums, counts = workspace.zeros(ngrams.sizes[order - 1], np.int64), frozen(counts)
    for_contexts(ngrams.first[order - 1], lambda first, at: _sum_runs(first, counts, sums[at]))
    return sums


def openings(ngrams: Ngrams, order: int) -> slice:
    """The n-grams of an order that start with `<s>`."""
    low, high = BOS, BOS + 1
    for first in ngrams.first[1:order]:
        low, high = first[low], first[high]
    return slice(int(low), int(high))


def joint_vocabulary(vocabularies: Sequence[Vocabulary], weights: Sequence[Array]) -> Vocabulary:
    """The words of them all, heaviest first by the sum of their weights in each."""
    every = Vocabulary(b"".join(vocabulary.lines for vocabulary in vocabularies))
    total = np.zeros(len(every))
    for vocabulary, weight in zip(vocabularies, weights, strict=True):
        total[every.numbers(vocabulary)] += weight
    return every.select(np.argsort(-total, kind="stable"))


def union(
    vocabulary_size: int, sets: Sequence[Ngrams], numberings: Sequence[Array]
) -> tuple[Ngrams, list[list[Array]]]:
    """The n-grams of several sets, with the words of each renumbered.

    Returns:
        The union, and for each set, by order from 0, where its n-grams went.
    """
    joined = Ngrams(vocabulary_size)
    places = [[np.zeros(1, np.int32), numbering] for numbering in numberings]
    for order in range(2, max(ngrams.order for ngrams in sets) + 1):
        deep = [(s, at) for s, at in zip(sets, places, strict=True) if s.order >= order]
        found = joined.extend(
            np.concatenate([at[-1].take(s.contexts(order)) for s, at in deep]),
            np.concatenate([at[1].take(s.words[order]) for s, at in deep]),
        )
        ends = np.cumsum([s.sizes[order] for s, _ in deep])
        for (_, at), part in zip(deep, np.split(found, ends[:-1]), strict=True):
            at.append(part)
    return joined, places


@kernel
def _mark(links: Array, chosen: Array, mask: Array) -> None:
    for i in chosen:
        mask[links[i]] = True


@kernel
def _list_marked(mask: Array, chosen: Array) -> None:
    i = count = 0
    while count < len(chosen):
        chosen[count] = i
        count, i = count + mask[i], i + 1


@kernel
def _thin_runs(first: Array, contexts: Array, chosen: Array, thinned: Array) -> None:
    """`first` for some contexts, and the chosen n-grams, which all continue one of them."""
    count = 0
    for i in range(len(contexts)):
        while count < len(chosen) and chosen[count] < first[contexts[i] + 1]:
            count += 1
        thinned[i + 1] = count


def subset(ngrams: Ngrams, wanted: Sequence[Array]) -> tuple[Ngrams, list[Array]]:
    """The unigrams, and some longer n-grams with their prefixes and suffixes.

    Args:
        wanted: A mask for each order from 2. Orders that end up empty are dropped.

    Returns:
        The set, and by order from 0 the index that each of its n-grams had.
    """
    kept: list[Array] = []
    for order in range(ngrams.order, 1, -1):
        mask = workspace.copy(wanted[order - 2])
        for links in (ngrams.contexts(order + 1), ngrams.suffixes(order + 1)) if kept else ():
            _mark(links, kept[0], mask)
        if count := int(np.count_nonzero(mask)):
            kept.insert(0, workspace.zeros(count, np.int32))
            _list_marked(mask, kept[0])
    kept[:0] = [np.zeros(1, np.int32), np.arange(ngrams.sizes[1], dtype=np.int32)]
    thinned = Ngrams(ngrams.sizes[1])
    for order, (contexts, at) in enumerate(pairwise(kept[1:]), 2):
        first = workspace.zeros(len(contexts) + 1, np.int32)
        _thin_runs(ngrams.first[order - 1], contexts, at, first)
        thinned.append(first, gathered(ngrams.words[order], at, word_array(len(at))))
    return thinned, kept
