"""What the estimators share: taking mass from seen n-grams, and handing it down.

Each splits the counts after a context h into what the n-grams keep and what is freed:

    kept(hw) = c(hw) - taken(c(hw))
    freed(h) = extra(h) + sum over w of given(c(hw))
    Z(h)     = freed(h) + sum over w of kept(hw)

Below h stands h', which is h without its first word. Below the unigrams stands 1 / V, where V
counts `<unk>` and `</s>` but not `<s>`. A context that was never seen is the same as its h'.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fstlm import workspace
from fstlm.jit import Array, frozen, kernel, prefetch
from fstlm.lm.backoff.normalization import normalize
from fstlm.lm.counts.counts import Counts
from fstlm.lm.trie.ngrams import Ngrams, for_contexts
from fstlm.lm.trie.operations import openings
from fstlm.lm.trie.table import Columns
from fstlm.parallel import ordered_map
from fstlm.text.vocabulary import BOS


class Estimate(NamedTuple):
    columns: Columns
    parameters: dict[str, Any]
    """What the method chose or was given. It goes into the model's provenance."""


class Split(NamedTuple):
    """The terms of the formula at one order. The last item of each array stands for all later."""

    taken: Array
    """By count from 0."""
    given: Array
    """By count from 0."""
    extra: Array
    """By context."""
    reserve: float
    """What a context frees if it would otherwise free nothing."""


def split(
    taken: ArrayLike = 0, given: ArrayLike | None = None, extra: ArrayLike = 0, reserve: float = 0
) -> Split:
    """A `Split` from values by count from 1. By default what is taken is given."""
    by_count = (np.append(0.0, values) for values in (taken, taken if given is None else given))
    taken, given = by_count
    return Split(taken, given, np.atleast_1d(np.asarray(extra, np.float64)), float(reserve))


def outcomes(counts: Counts) -> int:
    """V."""
    return len(counts.vocabulary) - 1


def event_counts(counts: Counts) -> list[Array]:
    """The counts by order from 0, with 0 for the unigram `<s>`, which is never predicted."""
    unigrams = counts.values[1].copy()
    unigrams[BOS] = 0
    return [counts.values[0], unigrams, *counts.values[2:]]


def longest_counts(counts: Counts) -> list[Array]:
    """`event_counts` of n-grams that cannot be longer: the top order's, and those from `<s>`."""
    values = event_counts(counts)
    for order in range(1, counts.order):
        longest = workspace.zeros(len(values[order]), values[order].dtype)
        at = openings(counts.ngrams, order)
        longest[at] = values[order][at]
        values[order] = longest
    return values


class _Order(NamedTuple):
    counts: Array
    suffixes: Array
    lower: Array
    """The probabilities of the order below."""
    blend: bool
    """Whether seen n-grams share in what is freed."""


@kernel
def _divide(first: Array, start: int, order: _Order, rule: Split, p: Array, gamma: Array) -> None:
    counts, suffixes, lower, taken = order.counts, order.suffixes, order.lower, rule.taken
    for context in range(len(gamma)):
        seen, total, freed = 0, 0.0, rule.extra[min(start + context, len(rule.extra) - 1)]
        for i in range(first[context], first[context + 1]):
            prefetch(lower, 4 * suffixes[min(i + 24, len(suffixes) - 1)])
            seen += counts[i]
            total -= taken[min(counts[i], len(taken) - 1)]
            freed += rule.given[min(counts[i], len(rule.given) - 1)]
        freed = freed if freed else rule.reserve
        scale = 1 / (seen + total + freed) if seen else 0.0
        gamma[context] = share = freed * scale if seen else 1.0
        for i in range(first[context], first[context + 1]):
            kept = counts[i] - taken[min(counts[i], len(taken) - 1)]
            handed = share * lower[suffixes[i]] if order.blend or counts[i] == 0 else 0.0
            p[i] = min(kept * scale + handed, 1.0)


def _divide_order(first: Array, order: _Order, rule: Split) -> tuple[Array, Array]:
    p, gamma = workspace.zeros(len(order.counts), "f4"), workspace.zeros(len(first) - 1, "f4")
    for_contexts(first, lambda part, at: _divide(part, at.start, order, rule, p, gamma[at]))
    return p, gamma


def _columns(ngrams: Ngrams, counts: list[Array], splits: Sequence[Split], blend: bool) -> Columns:
    p, backoff = [np.array([1 / (ngrams.sizes[1] - 1)], np.float32)], []
    for k, rule in enumerate(splits, 1):
        order = _Order(frozen(counts[k]), ngrams.suffixes(k), p[-1], blend or k == 1)
        if blend:  # Backing off goes over the links again.
            ngrams.forget_links(k - 1)
        listed, gamma = _divide_order(ngrams.first[k - 1], order, rule)
        p.append(listed)
        backoff.append(gamma)
        counts[k] = counts[0]
    p[0][0], p[1][BOS], backoff[0][0] = 1, 0, 1

    def take_log(values: Array) -> None:
        with np.errstate(divide="ignore"):
            np.log10(values, out=values)

    list(ordered_map(take_log, [*p, *backoff]))
    return Columns(ngrams, p, backoff)


def interpolated(ngrams: Ngrams, counts: list[Array], splits: Sequence[Split]) -> Columns:
    """P(w | h) = (kept(hw) + freed(h) P(w | h')) / Z(h).

    Args:
        counts: By order from 0. The unigram `<s>` has count 0. The list lets go of each order as
            that is done, to make room for the next.
        splits: By order from 1.
    """
    return _columns(ngrams, counts, splits, blend=True)


def backed_off(ngrams: Ngrams, counts: list[Array], splits: Sequence[Split]) -> Columns:
    """P(w | h) = kept(hw) / Z(h) if hw was seen. Other words share the rest as P(w | h') does.

    Unigrams are interpolated all the same, so that every method treats `<unk>` alike.
    """
    return normalize(_columns(ngrams, counts, splits, blend=False))
