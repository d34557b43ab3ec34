"""Earley's parser with prefix probabilities (Stolcke 1995), over a network's states.

Left recursion and unit rules are summed in closed form, by the closures of the left-corner and unit
relations. Each word's weight is divided by its probability given the words before it, so numbers
stay near 1 however long the sentence is.

An item is a state and the position where its owner began. The chart holds items *about to enter*
their state, with the arcs into it already summed. The cubic part of the work is then one product of
two vectors for each split of each span, whatever the number of rules.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.jit import Array, bound, frozen, inline, kernel, u64
from fstlm.lm.grammar.network import ROOT, Network
from fstlm.lm.grammar.relations import Relation, join, sum_by
from fstlm.text.vocabulary import EOS


class _Tables(NamedTuple):
    network: Network
    corners: Relation
    """From a category to each that it can begin with, at any depth."""
    units: Relation
    """From a category to each that can consist of it alone, at any depth."""
    wide: Array
    """The states whose child can cover several words."""
    best: bool
    """Whether a cell holds its best derivation, or the sum of them all."""


class Chart(NamedTuple):
    """What the parser knows about some words. Positions lie between words, from 0."""

    p: Array
    """The probability of each word given those before it, and then that of the end."""
    predicted: Array
    """[position, category]: the expected number that begin there, given the words before."""
    inside: Array
    """[end, start, category]: scaled inside probabilities. A sum keeps only the latest end."""
    waiting: Array
    """[start, state]: the items at the latest position."""
    earlier: Array
    """[span, wide state]: the items at each earlier position."""
    complete: Array
    """[start, wide state]: `inside` of the state's child, up to the latest position."""
    scratch: Array
    """Three rows, each with room for every state or category."""


@inline
def _spread(vector: Array, relation: Relation, result: Array, best: bool) -> None:
    """The product of a row vector and a square matrix."""
    for row in range(len(result)):
        result[row] = 0
    for row in range(len(result)):
        weight = vector[row]
        if weight > 0:
            for entry in range(relation.first[row], relation.first[row + 1]):
                to = u64(relation.columns[u64(entry)])
                result[to] = join(result[to], weight * relation.weights[u64(entry)], best)


@inline
def _complete(
    tables: _Tables, chart: Chart, start: int, end: int, word: int, wanted: Array
) -> None:
    """Fill the span from `start` to `end`, and add what its items ask for next to `wanted`."""
    net, wide, best = tables.network, tables.wide, tables.best
    entered, sums, waiting = chart.scratch[0], chart.scratch[1], chart.waiting[start]
    column, predicted = chart.inside[end % len(chart.inside)], chart.predicted[start]
    inside, last = column[start], column[end - 1]

    for x in range(len(wide)):
        sums[x] = 0
    for split in range(start + 1, end - 1):
        before, after = chart.earlier[split * (split - 1) // 2 + start], chart.complete[split]
        for x in range(len(wide)):
            sums[x] = join(sums[x], before[x] * after[x], best)
    for state in range(len(waiting)):
        entered[state] = waiting[state] * last[u64(net.child[state])] if start < end - 1 else 0
    for x in range(len(wide)):
        entered[wide[x]] = join(entered[wide[x]], sums[x], best)

    for category in range(net.categories):
        sums[category] = 0
    for state in range(len(waiting)):
        owner = u64(net.owner[state])
        sums[owner] = join(sums[owner], entered[state] * net.final[state], best)
    if start == end - 1:
        for entry in range(net.lexicon.first[word], net.lexicon.first[word + 1]):
            sums[net.lexicon.columns[entry]] += net.lexicon.weights[entry] / chart.p[start]
    _spread(sums, tables.units, inside, best)

    for state in range(len(waiting)):
        if predicted[u64(net.owner[state])] > 0:
            first = net.start[state] * inside[u64(net.child[state])]
            entered[state] = join(entered[state], first, best)
    _spread(entered, net.arcs, waiting, best)
    for state in range(len(waiting)):
        wanted[u64(net.child[state])] += predicted[u64(net.owner[state])] * waiting[state]
    for x in range(len(wide)):
        chart.earlier[end * (end - 1) // 2 + start, x] = waiting[wide[x]]
        chart.complete[start, x] = inside[net.child[wide[x]]]


@kernel
def _fill(tables: _Tables, words: Array, chart: Chart) -> int:
    """Returns how many words were read before one that cannot follow."""
    net, wanted, at = tables.network, chart.scratch[2], 0
    while True:
        for category in range(net.categories):
            wanted[category] = 1 - net.empty if at == 0 and category == ROOT else 0
        for start in range(at - 1, -1, -1):
            _complete(tables, chart, start, at, words[at - 1], wanted)
        _spread(wanted, tables.corners, chart.predicted[at], False)
        if at == len(words):
            whole = chart.inside[at % len(chart.inside), 0, ROOT]
            chart.p[at] = (1 - net.empty) * whole if at else net.empty
            return at
        chart.p[at] = 0
        for entry in range(net.lexicon.first[words[at]], net.lexicon.first[words[at] + 1]):
            category = net.lexicon.columns[entry]
            chart.p[at] += chart.predicted[at, category] * net.lexicon.weights[entry]
        if not chart.p[at] > 0:
            return at
        at += 1


def check_length(words: int) -> None:
    if words > limits.PARSED_WORDS:
        raise FstlmError(
            f"a sentence has {words:,} words, and a grammar takes at most {limits.PARSED_WORDS}; "
            "put each sentence on a line of its own"
        )


def _frozen[T: (Network, Relation)](fields: T) -> T:
    """With read-only arrays, which unpickled ones are not, so that the kernel has one signature."""
    kinds: dict[type, Any] = {np.ndarray: frozen, Relation: _frozen, int: int}
    return type(fields)(*(kinds.get(type(field), float)(field) for field in fields))


class Parser:
    """Fills charts for one network. It is safe to share between threads."""

    def __init__(self, network: Network) -> None:
        self.network = _frozen(network)
        self._fill: Any = None

    def _units(self, best: bool) -> Relation:
        net = self.network
        return net.children(net.start * net.final).closure(best=best).transposed()

    @cached_property
    def _sums(self) -> _Tables:
        net, units = self.network, self._units(False)
        branching = sum_by(net.owner, np.diff(net.arcs.first), net.categories)
        wide = np.flatnonzero(units.transposed().times(branching)[net.child])
        return _Tables(net, net.children(net.start).closure(), units, frozen(wide), False)

    @cached_property
    def _bests(self) -> _Tables:
        return self._sums._replace(units=self._units(True), best=True)

    def _run(self, tables: _Tables, words: Array) -> tuple[int, Chart]:
        size, wide = len(words) + 1, len(tables.wide)
        categories, states = self.network.categories, len(self.network.owner)
        spans, ends = size * (size - 1) // 2, size if tables.best else 1
        if spans * wide + size * (ends * categories + states) > limits.CHART_CELLS:
            raise FstlmError(
                f"a sentence of {len(words)} words needs a chart of over {limits.CHART_CELLS:,} "
                "numbers with this grammar; split the sentence, or use a smaller grammar"
            )
        chart = Chart(
            np.empty(size),
            np.empty((size, categories)),
            np.empty((ends, size, categories)),
            np.empty((size, states)),
            np.empty((spans, wide)),
            np.empty((size, wide)),
            np.empty((3, max(states, categories))),
        )
        words = words.astype(np.int32)
        # The types never change, and finding them would take longer than a short sentence does.
        self._fill = self._fill or bound(_fill, tables, words, chart).func  # type: ignore[attr-defined]
        return self._fill(tables, words, chart), chart

    def __reduce__(self) -> tuple[Any, ...]:
        return Parser, (self.network,)

    def read(self, words: Array) -> tuple[int, Chart]:
        """The chart of some word numbers, and how many it holds: all, unless one cannot follow."""
        return self._run(self._sums, words)

    def read_best(self, lexicon: Relation) -> tuple[int, Chart]:
        """`read` for the likeliest derivations, of a sentence that has a row for each word."""
        network = self.network._replace(lexicon=lexicon)
        return self._run(self._bests._replace(network=network), np.arange(lexicon.size))

    def following(self, chart: Chart) -> Array:
        """The probability of each word after those of a chart that holds all it was given."""
        p = self.network.lexicon.times(chart.predicted[-1])
        p[EOS] = chart.p[-1]
        return p
