"""The phrase pairs of an aligned corpus: spans that no link leaves, with what is known of each."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fstlm.jit import Array
from fstlm.text.vocabulary import BOS, EOS
from fstlm.transduction.translation.alignment import Links

LONGEST = 5
"""Most words on either side of a phrase pair."""
PAD = BOS
"""Fills a phrase's row after its last word."""
STAY, EARLY, LATE = MOVES = range(3)
"""A phrase is translated in its turn, or swaps with the one before it, or with the one after it."""

_UNLINKED_EDGE = 2
"""Most words without a link that a target phrase takes in at either end."""


class PhrasePairs(NamedTuple):
    """A row for each time that a pair occurs."""

    source: Array
    """Word numbers: pairs × LONGEST, filled with PAD."""
    target: Array
    lexical: Array
    """Pairs × 2: -ln P(source | target) and -ln P(target | source), word by word along links."""
    move: Array
    """One of MOVES."""


def phrase_rows(words: Array, start: Array, end: Array) -> Array:
    """Spans of `words` as rows of LONGEST, filled with PAD."""
    rows = sliding_window_view(np.append(words, np.full(LONGEST, PAD, words.dtype)), LONGEST)[start]
    rows[np.arange(LONGEST) >= (end - start)[:, None]] = PAD
    return rows


def narrow(words: Array) -> Array:
    """Word numbers in the smallest unsigned type that holds them."""
    return words.astype(np.min_scalar_type(int(words.max(initial=0))))


def _running(values: Array) -> Array:
    """Item `end` less item `start` is the sum over a span."""
    return np.append(0, np.cumsum(values))


def _spans(source: Array, target: Array, links: Links) -> Iterator[Array]:
    """Rows of source start, source end, target start and target end."""
    low, high = np.full(len(source), len(target)), np.zeros(len(source), np.int64)
    np.minimum.at(low, links.source, links.target)
    np.maximum.at(high, links.source, links.target + 1)
    from_source = _running(np.bincount(links.source, minlength=len(source)))
    from_target = _running(np.bincount(links.target, minlength=len(target)))
    markers = _running((source == BOS) | (source == EOS))
    taken = from_target + _running((target == BOS) | (target == EOS))
    first, last = low, high
    for length in range(1, LONGEST + 1):
        start = np.flatnonzero((first < last) & (markers[length:] == markers[:-length]))
        end, left, right = start + length, first[start], last[start]
        closed = from_source[end] - from_source[start] == from_target[right] - from_target[left]
        for before, after in product(range(_UNLINKED_EDGE + 1), repeat=2):
            wide = np.maximum(left - before, 0), np.minimum(right + after, len(target))
            free = (taken[wide[0]] == taken[left]) & (taken[wide[1]] == taken[right])
            yield np.stack([start, end, *wide])[:, closed & free & (wide[1] - wide[0] <= LONGEST)]
        first = np.minimum(first[:-1], low[length:])
        last = np.maximum(last[:-1], high[length:])


def _word_costs(words: Array, places: Array, others: Array) -> Array:
    """For each place in a stream, -ln of its word's mean probability given those linked to it.

    Args:
        places: Each link's place in `words`.
        others: Each link's word on the other side.
    """
    keys = others.astype(np.int64) << 32 | words[places]
    _, pair, together = np.unique(keys, return_inverse=True, return_counts=True)
    links = np.bincount(places, minlength=len(words))
    total = np.bincount(places, together[pair] / np.bincount(others)[others], len(words))
    probability = total / np.maximum(links, 1)
    alone = (links == 0) & (words != BOS) & (words != EOS)
    probability[alone] = np.bincount(words[alone])[words[alone]] / max(alone.sum(), 1)
    return -np.log(probability, out=np.zeros(len(words)), where=probability > 0)


def extract(source: Array, target: Array, links: Links) -> PhrasePairs:
    """From two streams of `<s> ... </s>` sentences. Sentences without links give nothing.

    A source word that is in no pair of its own is paired with each word that it is linked to.
    """
    spans = np.concatenate(list(_spans(source, target, links)), axis=1)
    lacking = ~np.isin(source[links.source], source[spans[0, spans[1] - spans[0] == 1]])
    singles = np.stack([links.source, links.source + 1, links.target, links.target + 1])
    spans = np.append(spans, singles[:, lacking], axis=1)
    start, end, left, right = spans

    of_source = _running(_word_costs(source, links.source, target[links.target]))
    of_target = _running(_word_costs(target, links.target, source[links.source]))
    lexical = np.column_stack(
        [of_source[end] - of_source[start], of_target[right] - of_target[left]]
    ).astype(np.float32)

    # The words on either side of the target phrase show which way the source was being read.
    read = np.full(len(target), -LONGEST - 1)
    read[links.target] = links.source
    early = (read[right] < start) & (read[right] >= start - LONGEST)
    late = (read[left - 1] >= end) & (read[left - 1] < end + LONGEST)
    move = np.select([early, late], [EARLY, LATE], STAY).astype(np.int8)
    return PhrasePairs(
        phrase_rows(source, start, end), phrase_rows(target, left, right), lexical, move
    )
