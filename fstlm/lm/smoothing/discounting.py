"""What discounting methods share: taking mass from seen n-grams, and handing it down."""

from itertools import pairwise

import numpy as np

from fstlm.errors import warn
from fstlm.jit import Array, frozen, kernel, prefetch
from fstlm.lm.ngrams import Ngrams
from fstlm.lm.table import Columns
from fstlm.parallel import for_slices, ordered_map
from fstlm.text.vocabulary import BOS

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


@kernel
def _tally(counts: Array, tally: Array) -> None:
    for count in counts:
        tally[min(count, len(tally) - 1)] += 1


def counts_of_counts(counts: Array, highest: int) -> Array:
    """N(c) for c from 0 to `highest`."""

    def tally(part: slice) -> Array:
        found = np.zeros(highest + 2, np.int64)
        _tally(frozen(counts[part]), found)
        return found

    return sum(for_slices(tally, len(counts)), np.zeros(highest + 2, np.int64))[:-1]


def three_discounts(counts: list[Array]) -> list[list[float]]:
    """For each order from 1, what counts of 1, 2, and 3 or more give up (Chen and Goodman, 1998).

        D(c) = c - (c + 1) Y N(c + 1) / N(c),   Y = N(1) / (N(1) + 2 N(2))

    An order too small or too repetitive for that gets FALLBACK_DISCOUNTS, with one warning.
    """
    discounts, failed = [], []
    for order in range(1, len(counts)):
        n = counts_of_counts(counts[order], 4).tolist()
        found = []
        if all(n[1:4]):
            y = n[1] / (n[1] + 2 * n[2])
            found = [c - (c + 1) * y * n[c + 1] / n[c] for c in (1, 2, 3)]
        if not found or min(found) <= 0:
            found = list(FALLBACK_DISCOUNTS)
            failed.append(str(order))
        discounts.append(found)
    if failed:
        warn(
            f"the counts are too few or too even to estimate discounts at order "
            f"{', '.join(failed)}; using {', '.join(map(str, FALLBACK_DISCOUNTS))} there"
        )
    return discounts


@kernel
def _interpolate(
    first: Array, counts: Array, taken: Array, suffixes: Array, lower: Array, p: Array, gamma: Array
) -> None:
    for context in range(len(gamma)):
        total = freed = 0.0
        for i in range(first[context], first[context + 1]):
            prefetch(lower, 4 * suffixes[min(i + 24, len(suffixes) - 1)])
            total += counts[i]
            freed += taken[min(counts[i], len(taken) - 1)]
        scale = 1 / total if total else 0.0
        gamma[context] = share = freed * scale if total else 1.0
        for i in range(first[context], first[context + 1]):
            kept = counts[i] - taken[min(counts[i], len(taken) - 1)]
            p[i] = kept * scale + share * lower[suffixes[i]]


def _interpolate_order(
    ngrams: Ngrams, order: int, counts: Array, discounts: list[float], lower: Array
) -> tuple[Array, Array]:
    first, suffixes, taken = ngrams.first[order - 1], ngrams.suffixes(order), np.r_[0.0, discounts]
    p, gamma = np.empty(len(counts), np.float32), np.empty(len(first) - 1, np.float32)
    cuts = [0, *np.searchsorted(first, np.arange(1 << 18, len(p), 1 << 18)), len(gamma)]

    def run(cut: tuple[int, int]) -> None:
        _interpolate(first[cut[0] :], counts, taken, suffixes, lower, p, gamma[slice(*cut)])

    list(ordered_map(run, pairwise(cuts)))
    return p, gamma


def interpolated(ngrams: Ngrams, counts: list[Array], discounts: list[list[float]]) -> Columns:
    """Subtract discounts, and interpolate each order with the one below, ending in 1 / V.

        P(w | h) = (c(hw) - D(c(hw))) / c(h) + gamma(h) P(w | h')

    where gamma(h) is the share of c(h) that the discounts free, and V leaves out `<s>`.

    Args:
        counts: By order from 0. The unigram `<s>` has count 0.
        discounts: By order from 1: for counts 1, 2 and so on, the last for all higher ones.
    """
    p, gamma = [np.array([1 / (ngrams.sizes[1] - 1)], np.float32)], []
    for order in range(1, ngrams.order + 1):
        found = _interpolate_order(
            ngrams, order, frozen(counts[order]), discounts[order - 1], p[-1]
        )
        p.append(found[0])
        gamma.append(found[1])
    return from_probabilities(ngrams, p, gamma)


def from_probabilities(ngrams: Ngrams, p: list[Array], backoff: list[Array]) -> Columns:
    """Take logarithms of float32 arrays, in place, and set the entries that mean nothing."""
    p[0][0], p[1][BOS], backoff[0][0] = 1, 0, 1

    def take_log(values: Array) -> None:
        with np.errstate(divide="ignore"):
            np.log10(values, out=values)

    list(ordered_map(take_log, [*p, *backoff]))
    return Columns(ngrams, p, backoff)
