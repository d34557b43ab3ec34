"""The likeliest tree, read back from a chart of best derivations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fstlm.jit import Array
from fstlm.lm.grammar.chart import Chart
from fstlm.lm.grammar.network import ROOT, Network

type _Node = tuple[int, int, int]
"""A category, and the positions where it starts and ends."""


def _children(
    net: Network, sources: Array, inside: Array, node: _Node
) -> tuple[float, list[_Node]]:
    """The best path of a category's automaton over a span: its weight, and what it reads."""
    category, start, end = node
    states = np.flatnonzero(net.owner == category)
    if not len(states):
        return 0.0, []
    own = np.flatnonzero(net.owner[sources] == category)
    before, after = states.searchsorted([sources[own], net.arcs.columns[own]])
    p, child = net.arcs.weights[own], net.child[states]
    waiting, entered = np.zeros((2, end - start + 1, len(states)))
    waiting[0] = net.start[states]
    for length in range(1, end - start + 1):
        reads = inside[start + length, start : start + length, :][:, child]
        entered[length] = (waiting[:length] * reads).max(axis=0)
        np.maximum.at(waiting[length], after, entered[length, before] * p)
    endings = entered[-1] * net.final[states]
    state, path = int(endings.argmax()), []
    while endings.any():
        split = int((waiting[: end - start, state] * inside[end, start:end, child[state]]).argmax())
        path.append((int(child[state]), start + split, end))
        if not split:
            break
        end = start + split
        state = before[(entered[split, before] * p * (after == state)).argmax()]
    return float(endings.max()), path[::-1]


def best_tree(net: Network, chart: Chart, labels: Sequence[str], words: Sequence[str]) -> Any:
    """An `nltk.ProbabilisticTree`. A category with no label gives its children to its parent.

    Args:
        net: With a row of the lexicon for each of `words`, as `Parser.read_best` was given it.
    """
    from nltk.tree import ProbabilisticTree, Tree

    top, sources = list[Any](), net.arcs.rows()
    agenda: list[tuple[list[Any], _Node]] = [(top, (ROOT, 0, len(words)))]
    while agenda:
        siblings, (category, start, end) = agenda.pop()
        if labels[category]:
            siblings.append(siblings := Tree(labels[category], []))
        if start == end:
            continue
        weight, path = _children(net, sources, chart.inside, (category, start, end))
        tags, p = net.lexicon.row(start)
        if end == start + 1 and p[tags == category].sum() / chart.p[start] >= weight:
            siblings.append(words[start])
        else:
            agenda += [(siblings, node) for node in reversed(path)]
    return ProbabilisticTree(top[0].label(), top[0], logprob=float(np.log2(chart.p).sum()))
