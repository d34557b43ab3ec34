"""From n-grams as another toolkit lists them to a model that keeps our invariants."""

from typing import NamedTuple

import numpy as np

from fstlm.errors import FstlmError
from fstlm.jit import Array
from fstlm.lm.trie.ngrams import Ngrams
from fstlm.lm.trie.table import Columns
from fstlm.parallel import for_slices
from fstlm.text.vocabulary import BOS, EOS, UNK, Vocabulary

ABSENT_UNK = -100.0
"""The log10 probability of `<unk>` in a model that does not list it, as in KenLM."""


class Listed(NamedTuple):
    """The n-grams of one order, in any order."""

    words: Array
    """int32 word numbers of shape (order, n-grams)."""
    logp: Array
    backoff: Array


def joined(order: int, parts: list[Listed]) -> Listed:
    empty = Listed(np.empty((order, 0), np.int32), np.empty(0, "f4"), np.empty(0, "f4"))
    return Listed(*(np.concatenate(arrays, axis=-1) for arrays in zip(empty, *parts, strict=True)))


def listed_orders(columns: Columns) -> list[Listed]:
    """The inverse of `assemble`."""
    backoffs = [*columns.backoff, np.zeros_like(columns.logp[-1])]
    orders = range(1, columns.ngrams.order + 1)
    return [Listed(columns.ngrams.spell(k), columns.logp[k], backoffs[k]) for k in orders]


def reachable(listed: Listed) -> Listed:
    """No sentence has `<s>` after its start, or anything after `</s>`."""
    keep = ~((listed.words[1:] == BOS).any(axis=0) | (listed.words[:-1] == EOS).any(axis=0))
    return listed if keep.all() else Listed(*(array[..., keep] for array in listed))


def _check_repeats(name: str, vocabulary: Vocabulary, listed: Listed, places: Array) -> None:
    """An n-gram may be listed again, but only with the same values."""
    chosen = np.empty(places.max() + 1, np.int64)
    chosen[places] = np.arange(len(places))
    twin = chosen[places]
    clash = (listed.logp != listed.logp[twin]) | (listed.backoff != listed.backoff[twin])
    if clash.any():
        words = " ".join(vocabulary[word] for word in listed.words[:, clash.argmax()])
        raise FstlmError(f"{name} lists {words!r} twice with different values; remove one")


def _put(target: Array, places: Array, values: Array) -> None:
    for_slices(lambda part: target.__setitem__(places[part], values[part]), len(places))


def assemble(name: str, vocabulary: Vocabulary, orders: list[Listed]) -> Columns:
    """Sort the n-grams, and fill in missing prefixes and suffixes without changing any score.

    Args:
        name: The file, for error messages.
        orders: By order from 1. Empty top orders and unreachable n-grams are dropped.
    """
    orders = [reachable(listed) for listed in orders]
    while len(orders) > 1 and not len(orders[-1].logp) and not orders[-2].backoff.any():
        orders.pop()
    ngrams, places = Ngrams.closure(len(vocabulary), [listed.words for listed in orders])
    columns = Columns(ngrams, [np.zeros(1, np.float32)], [np.zeros(1, np.float32)])
    for order, (listed, at) in enumerate(zip(orders, places, strict=True), 1):
        logp = np.full(ngrams.sizes[order], np.nan, np.float32)
        _put(logp, at, listed.logp)
        filled = np.flatnonzero(np.isnan(logp))
        if len(filled) + len(at) > len(logp):
            _check_repeats(name, vocabulary, listed, at)
        if order == 1:
            logp[filled] = np.where(filled == UNK, ABSENT_UNK, -np.inf)
            logp[BOS] = -np.inf
        elif len(filled):
            lower = columns.logp[-1][ngrams.suffixes(order)[filled]]
            logp[filled] = lower + columns.backoff[-1][ngrams.contexts(order)[filled]]
        columns.logp.append(logp)
        if order < ngrams.order:
            backoff = np.zeros(len(logp), np.float32)
            _put(backoff, at, np.where(listed.words[-1] == EOS, 0, listed.backoff))
            columns.backoff.append(backoff)
    return columns
