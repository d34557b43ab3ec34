"""What the counts of counts, N(c), say about how much each count should give up."""

import numpy as np

from fstlm.errors import FstlmError, warn
from fstlm.jit import Array, frozen, kernel
from fstlm.parallel import for_slices

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)

_HIGHEST_FITTED = 1000
_SIGNIFICANT = 1.96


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


def absolute_discounts(
    counts: list[Array], how_many: int, fixed: float | None = None
) -> list[list[float]]:
    """For each order from 1, what counts give up (Chen and Goodman, 1998).

        D(c) = c - (c + 1) Y N(c + 1) / N(c),   Y = N(1) / (N(1) + 2 N(2))

    With three discounts, D(3) serves the higher counts too. With one, D(1), which is Y, serves all.
    An order too small or too repetitive for that gets FALLBACK_DISCOUNTS, with one warning.
    """
    if how_many not in (1, 3):
        raise FstlmError(f"the number of discounts is 1 or 3, not {how_many}")
    if fixed is not None:
        if not 0 < fixed < 1:
            raise FstlmError(f"the discount must be above 0 and below 1, not {fixed}")
        return [[float(fixed)]] * (len(counts) - 1)
    discounts, failed, fallback = [], [], list(FALLBACK_DISCOUNTS[: int(how_many)])
    for order in range(1, len(counts)):
        n = counts_of_counts(counts[order], 4).tolist()
        found = []
        if all(n[1 : max(len(fallback), 2) + 1]):
            y = n[1] / (n[1] + 2 * n[2])
            found = [c - (c + 1) * y * n[c + 1] / n[c] for c in range(1, len(fallback) + 1)]
        if not found or min(found) <= 0:
            found = fallback
            failed.append(order)
        discounts.append(found)
    warn_of_fallback(failed, ", ".join(map(str, fallback)))
    return discounts


def warn_of_fallback(orders: list[int], instead: str) -> None:
    if orders:
        warn(
            f"the counts are too few or too even to estimate discounts at order "
            f"{', '.join(map(str, orders))}; using {instead} there"
        )


def simple_good_turing(counts: Array, highest: int) -> Array | None:
    """c* = (c + 1) N(c + 1) / N(c) for c from 1 to `highest` (Gale and Sampson, 1995).

    N is taken as observed until the first c where it has a hole, or where that is not significantly
    different from a line through log N against log c. From there on it is read off the line.
    Returns None if there is no line, or it falls too slowly to discount anything.
    """
    n = counts_of_counts(counts, _HIGHEST_FITTED).astype(np.float64)
    seen = np.flatnonzero(n[1:]) + 1
    if len(seen) < 2:
        return None
    # Each N(c) is spread over the holes on both sides of it.
    neighbours = np.concatenate(([0], seen, [2 * seen[-1] - seen[-2]]))
    density = 2 * n[seen] / (neighbours[2:] - neighbours[:-2])
    slope = np.polyfit(np.log(seen), np.log(density), 1)[0]
    if slope >= -1:
        return None
    adjusted = np.array([(c + 1) * (1 + 1 / c) ** slope for c in range(1, highest + 1)])
    for c in range(1, highest + 1):
        if not (n[c] and n[c + 1]):
            break
        observed = (c + 1) * n[c + 1] / n[c]
        deviation = observed * np.sqrt(1 / n[c] + 1 / n[c + 1])
        if observed >= c or abs(observed - adjusted[c - 1]) <= _SIGNIFICANT * deviation:
            break
        adjusted[c - 1] = observed
    return adjusted
