"""What the contexts of a back-off model sum to, and the back-offs that make that 1.

    total(h) = listed(h) + backoff(h) unlisted(h)

listed(h) is the probability of the words listed after h, and unlisted(h) is what h', which is h
without its first word, gives to all the others. Sums are in float64, of the values as stored.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fstlm import workspace
from fstlm.jit import Array, frozen, inline, kernel, prefetch
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.backoff.source import LN10
from fstlm.lm.model import LanguageModel
from fstlm.lm.trie.ngrams import for_contexts, gathered
from fstlm.lm.trie.table import Columns

TOLERANCE = 1e-3
"""How far from 1 a context of a normalised model may sum. ARPA files often have four decimals."""

# Less than these cannot be told from rounding: of stored logarithms, and of float64 sums.
_LEAST_LEFT, _LEAST_UNLISTED = 1e-6, 1e-11


class Masses(NamedTuple):
    """The terms of the formula, for each context of one length."""

    listed: Array
    unlisted: Array
    total: Array


@inline
def power(logp: float) -> float:
    return math.exp(LN10 * logp)


@kernel
def _add_up(
    first: Array, logp: Array, suffixes: Array, lower: Array, backoff: Array, masses: Masses
) -> None:
    """`masses.unlisted` comes in as the total of each context's suffix."""
    for context in range(len(backoff)):
        listed = covered = 0.0
        for i in range(first[context], first[context + 1]):
            prefetch(lower, 4 * suffixes[min(i + 16, len(suffixes) - 1)])
            listed += power(logp[i])
            covered += power(lower[suffixes[i]])
        unlisted = masses.unlisted[context] - covered
        unlisted = unlisted if unlisted > _LEAST_UNLISTED else 0.0
        masses.listed[context], masses.unlisted[context] = listed, unlisted
        masses.total[context] = listed + (power(backoff[context]) * unlisted if unlisted else 0.0)


def masses(columns: Columns) -> Iterator[Masses]:
    """The masses of the contexts of each length from 0.

    A caller that changes an order's values, and its totals to match, is followed by the next order.
    """
    ngrams, total = columns.ngrams, np.zeros(1)
    for order in range(1, ngrams.order + 1):
        below = gathered(total, ngrams.suffixes(order - 1)) if order > 1 else total
        found = Masses(workspace.zeros(len(below), "f8"), below, workspace.zeros(len(below), "f8"))
        _add_up_order(columns, order, found)
        yield found
        total = found.total


def _add_up_order(columns: Columns, order: int, found: Masses) -> None:
    lower, logp = map(frozen, columns.logp[order - 1 : order + 1])
    suffixes, backoff = columns.ngrams.suffixes(order), frozen(columns.backoff[order - 1])

    def work(first: Array, at: slice) -> None:
        _add_up(first, logp, suffixes, lower, backoff[at], Masses(*(a[at] for a in found)))

    for_contexts(columns.ngrams.first[order - 1], work)


@kernel
def _fit(first: Array, targets: Array, masses: Masses, logp: Array, backoff: Array) -> None:
    """The last target stands for all later ones."""
    for context in range(len(backoff)):
        listed, unlisted = masses.listed[context], masses.unlisted[context]
        target = targets[min(context, len(targets) - 1)]
        left = target - listed
        if first[context] == first[context + 1]:
            backoff[context] = 0
        elif left > _LEAST_LEFT and unlisted:
            backoff[context] = math.log10(left / unlisted)
        elif masses.total[context] and target:
            shift = math.log10(target / masses.total[context])
            backoff[context] += shift if unlisted else 0.0
            listed = 0.0
            for i in range(first[context], first[context + 1]):
                logp[i] = min(logp[i] + shift, 0.0)
                listed += power(logp[i])
        masses.total[context] = listed + (power(backoff[context]) * unlisted if unlisted else 0.0)


def normalize(columns: Columns, targets: Sequence[Array] | None = None) -> Columns:
    """Set the back-offs, in place, so that each context sums to 1 or to its target.

    Where no back-off can do that, because the listed words take everything or there are no others,
    the whole context is scaled instead, with the back-off that it came with. A context with no
    listed words becomes the same as its suffix.
    """
    for length, found in enumerate(masses(columns)):
        wanted = np.ones(1) if targets is None else targets[length]
        first = columns.ngrams.first[length]
        _fit(first, wanted, found, columns.logp[length + 1], columns.backoff[length])
    return columns


def normalization_error(model: BackoffModel) -> float:
    """The furthest from 1 that any context sums. An unlisted context sums as its suffix does."""
    return max(float(np.abs(found.total - 1).max(initial=0)) for found in masses(model.columns))


def describe(model: LanguageModel) -> dict[str, Any]:
    """`model.info()`, and for a back-off model whether every context does sum to 1."""
    if not isinstance(model, BackoffModel):
        return model.info()
    error = normalization_error(model)
    return {**model.info(), "normalized": error <= TOLERANCE, "normalization_error": error}
