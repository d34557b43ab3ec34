"""Held-out text, as the counts see it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fstlm.errors import FstlmError, warn
from fstlm.jit import Array
from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.discounting import event_counts
from fstlm.lm.trie.operations import context_counts
from fstlm.text.vocabulary import BOS


class Events(NamedTuple):
    """What was counted of each predicted token of some text."""

    counts: Array
    """c(hw), of shape (orders, tokens)."""
    totals: Array
    """c(h), of the same shape. It is 0 where the sentence so far is too short."""
    positions: Array
    """How many words of its sentence come before each token."""


HeldOut = Callable[[], Events]
"""Called only by a method that has something to fit."""


def _read_off(values: Array, at: Array, counted: bool) -> Array:
    """`values[at]`, or 0 for -1. If the text was `counted`, less what it added itself."""
    found, known = np.zeros(len(at), np.int64), at >= 0
    found[known] = values[at[known]]
    if counted:
        _, inverse, repeats = np.unique(at, return_inverse=True, return_counts=True)
        found = np.maximum(found - repeats[inverse], 0)
    return found


def events(counts: Counts, tokens: Array, *, counted: bool = False) -> Events:
    """Look up a stream of `<s> ... </s>` sentences. `counted` takes them out of the counts."""
    values, predicted = event_counts(counts), np.flatnonzero(tokens != BOS)
    found, totals, contexts = [], [], np.zeros(len(tokens), np.int32)
    for order in range(1, counts.order + 1):
        at = counts.ngrams.find(order, contexts, tokens)
        sums = context_counts(counts.ngrams, order, values[order])
        found.append(_read_off(values[order], at[predicted], counted))
        totals.append(_read_off(sums, contexts[predicted], counted))
        contexts = np.append(np.int32(-1), at[:-1])
    starts = np.maximum.accumulate(np.where(tokens == BOS, np.arange(len(tokens)), 0))
    return Events(np.stack(found), np.stack(totals), predicted - starts[predicted] - 1)


def set_aside(counts: Counts) -> Events:
    """The counts' spare sentences, as the rest of the corpus sees them."""
    if not len(counts.spare):
        raise FstlmError(
            "this method fits its parameters on held-out text, and these counts have no sentences "
            "to set aside; give some with --held-out, or give the parameters"
        )
    warn(
        f"no held-out text was given, so {np.count_nonzero(counts.spare == BOS):,} of the "
        f"{counts.sentences:,} sentences were set aside to fit on, and then put back"
    )
    return events(counts, counts.spare, counted=True)
