"""Class models and mixtures as sources for lazy composition, built from back-off sources."""

import math
from typing import Any, NamedTuple

import numpy as np

from fstlm.errors import FstlmError
from fstlm.fst.source import Source, implements_step
from fstlm.jit import Array, frozen, i64
from fstlm.lm.backoff.source import LN10, BackoffSource, advance

_STATE_BITS = 63


class MappedSource(NamedTuple):
    """A back-off model that reads a label in place of each word, and a cost for the word."""

    start: int
    inner: BackoffSource
    labels: Array
    """int32."""
    costs: Array
    """float32."""


class SumSource(NamedTuple):
    """The sum of two sources' probabilities. A state is the rest's, then `bits` for the first's."""

    start: int
    first: MappedSource
    rest: Any
    """A MappedSource or another SumSource."""
    bits: int


@implements_step(MappedSource)
def _step_mapped(
    source: MappedSource, state: int, word: int, choice: int
) -> tuple[float, int, int]:
    logp, state, _ = advance(source.inner, state, i64(source.labels[word]))
    return source.costs[word] - LN10 * logp, state, 0


@implements_step(SumSource)
def _step_sum(source: Any, state: int, word: int, choice: int) -> tuple[float, int, int]:
    one, low, _ = source.first.step(state & ((1 << source.bits) - 1), word, 0)
    other, high, _ = source.rest.step(state >> source.bits, word, 0)
    cost = min(one, other)
    if cost < np.inf:
        cost -= math.log(1 + math.exp(cost - max(one, other)))
    return cost, high << source.bits | low, 0


def mapped_terms(source: Source, labels: Array, logp: Array) -> list[MappedSource]:
    """The terms of a source that reads `labels[w]` for word w, and adds the log10 `logp[w]`."""
    if isinstance(source, SumSource):
        return mapped_terms(source.first, labels, logp) + mapped_terms(source.rest, labels, logp)
    costs = -LN10 * logp
    if isinstance(source, MappedSource):
        costs = costs + source.costs[labels]
        labels, source = source.labels[labels], source.inner
    if not isinstance(source, BackoffSource):
        raise FstlmError("this kind of model cannot be decoded in a mixture; distil it first")
    columns = frozen(labels.astype(np.int32)), frozen(costs.astype(np.float32))
    return [MappedSource(source.start, source, *columns)]


def sum_source(terms: list[MappedSource]) -> MappedSource | SumSource:
    widths = [(len(term.inner.suffix) - 1).bit_length() for term in terms]
    if sum(widths) > _STATE_BITS:
        raise FstlmError(
            f"the {len(terms)} parts of this mixture have too many states together to decode with; "
            "mix its back-off models into one first, or distil it"
        )
    total: MappedSource | SumSource = terms[0]
    for term, bits in zip(terms[1:], widths[1:], strict=True):
        total = SumSource(total.start << bits | term.start, term, total, bits)
    return total
