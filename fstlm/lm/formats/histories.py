"""The n-grams of a back-off acceptor, whose states do not say which histories they stand for.

A state's history is the shortest string of words that leads to it from the empty history. Depth in
back-off arcs would not do, because Kaldi folds states away. Once the n-grams are listed, every arc
is checked against the place where an n-gram model would send it.
"""

from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.fst.machine import Machine
from fstlm.jit import Array
from fstlm.lm.backoff.source import LN10
from fstlm.lm.formats.acceptor import ZERO_COST, destinations
from fstlm.lm.formats.listed import Listed, assemble
from fstlm.lm.trie.table import Columns
from fstlm.store import expect
from fstlm.text.vocabulary import BOS, EOS, Vocabulary

BACKOFF = -1
"""In place of a word, on a back-off arc."""


class _Graph(NamedTuple):
    """G with `</s>` as final weights, and the back-off arcs apart from those that read words."""

    start: int
    final: Array
    lower: Array
    """The state that each backs off to, or -1."""
    backoff: Array
    first: Array
    words: Array
    costs: Array
    targets: Array


class _Level(NamedTuple):
    """The n-grams of one order: those that are arcs, then those that are final weights."""

    listed: Listed
    targets: Array
    """Of the arcs."""
    rising: Array
    """The arcs that are the history of their target."""


def _logp(costs: Array) -> Array:
    return np.where(np.abs(costs - ZERO_COST) < 1e-4, -np.inf, costs / -LN10).astype(np.float32)


def _graph(machine: Machine, words: Array) -> _Graph:
    sources, costs, targets = machine.sources(), machine.arcs["cost"], machine.arcs["target"]
    start, final, states = machine.start, machine.final.copy(), len(machine.final)
    expect(start >= 0, "it is empty")
    expect(min(costs.min(initial=0), final.min()) > -1e30, "a weight is out of range")
    # Without #0, Kaldi spells the sentence markers out as arcs.
    if words[machine.first[start] : machine.first[start + 1]].tolist() == [BOS]:
        start = int(targets[machine.first[start]])
    ends = np.flatnonzero(words == EOS)
    final[sources[ends]] = costs[ends] + machine.final[targets[ends]]

    back = np.flatnonzero(words == BACKOFF)
    expect(np.diff(sources[back]).all(), "a state has two back-off arcs")
    lower, backoff = np.full(states, -1, np.int32), np.zeros(states, np.float32)
    lower[sources[back]], backoff[sources[back]] = targets[back], costs[back]
    reads = (words != BACKOFF) & (words != BOS) & (words != EOS)
    sizes = np.bincount(sources[reads], minlength=states)

    # A state that only backs off, for nothing, is the same as the one below it.
    idle = np.flatnonzero((sizes == 0) & (final == np.inf) & (backoff == 0) & (lower >= 0))
    same = np.arange(states, dtype=np.int32)
    same[idle] = lower[idle]
    for _ in range(limits.ORDER.bit_length()):
        same[idle] = same[same[idle]]
    lower[sources[back]] = same[targets[back]]
    first = np.concatenate(([0], np.cumsum(sizes)))
    arcs = words[reads], costs[reads], same[targets[reads]]
    return _Graph(int(same[start]), final, lower, backoff, first, *arcs)


def _levels(graph: _Graph, root: int) -> list[_Level]:
    """Breadth first: the states of one level are the histories of the next order."""
    states, histories = np.array([root]), np.empty((0, 1), np.int32)
    reached_by = np.full(len(graph.final), -1)
    reached_by[root] = 0
    levels: list[_Level] = []
    while len(states):
        expect(len(levels) < limits.ORDER, f"its order is over {limits.ORDER}")
        starts = graph.first[states]
        sizes = graph.first[states + 1] - starts
        owners = np.repeat(np.arange(len(states)), sizes)
        arcs = (starts - np.cumsum(sizes) + sizes)[owners] + np.arange(len(owners))
        words, costs, targets = graph.words[arcs], graph.costs[arcs], graph.targets[arcs]
        if not levels:
            owners, words = np.append(owners, 0), np.append(words, np.int32(BOS))
            costs, targets = np.append(costs, np.inf), np.append(targets, graph.start)
        fresh = np.flatnonzero(reached_by[targets] < 0)
        reached_by[targets[fresh]] = fresh
        rising = fresh[reached_by[targets[fresh]] == fresh]

        ends = np.flatnonzero(graph.final[states] < np.inf)
        words = np.concatenate([words, np.full(len(ends), EOS, np.int32)])
        ngrams = np.vstack([histories[:, np.concatenate([owners, ends])], words])
        logp = _logp(np.concatenate([costs, graph.final[states[ends]]]))
        states, histories = targets[rising], ngrams[:, rising]
        backoff = np.zeros(len(logp), np.float32)
        backoff[rising] = _logp(graph.backoff[states])
        levels.append(_Level(Listed(ngrams, logp, backoff), targets, rising))
    return levels


def _check_arcs(graph: _Graph, root: int, levels: list[_Level], columns: Columns) -> None:
    ngrams = columns.ngrams
    expect(ngrams.order == len(levels), "a state has no way on")
    places = [ngrams.locate(level.listed.words[:, : len(level.targets)]) for level in levels]
    states = [(np.zeros(1, int), np.array([root]))]
    states += [(at[v.rising], v.targets[v.rising]) for at, v in zip(places, levels, strict=True)]
    leads_to = destinations(ngrams, states)
    for k, (at, level) in enumerate(zip(places, levels, strict=True), 1):
        expect((leads_to[k][at] == level.targets).all(), "an arc does not lead to its history")
        histories, numbers = states[k]
        shorter = leads_to[k - 1][ngrams.suffixes(k)[histories]]
        expect((graph.lower[numbers] == shorter).all(), "a state lacks its proper back-off arc")


def columns_of(name: str, machine: Machine, words: Array, vocabulary: Vocabulary) -> Columns:
    """The model that a machine is under failure semantics. Raises ValueError if it is none.

    Args:
        name: The file, for error messages.
        words: For each arc, its int32 word number or BACKOFF.
    """
    graph = _graph(machine, words)
    root = graph.start
    for _ in range(limits.ORDER):
        root = int(graph.lower[root]) if graph.lower[root] >= 0 else root
    expect(graph.lower[root] < 0, "its back-off arcs never end")
    levels = _levels(graph, root)
    expect(levels[0].listed.logp.max() < 1e-4, "its weights are not probabilities")
    columns = assemble(name, vocabulary, [level.listed for level in levels])
    _check_arcs(graph, root, levels, columns)
    return columns
