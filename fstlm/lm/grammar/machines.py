"""A grammar as a pynini machine: finite-state if it has no centre recursion, or else pushdown."""

import math
from collections.abc import Hashable, Iterator, Sequence
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, Any

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.machine import Machine
from fstlm.fst.source import Source, acceptor_source
from fstlm.jit import Array
from fstlm.lm.formats.acceptor import NO_LABEL
from fstlm.lm.formats.fst_writer import own_labels, own_symbols
from fstlm.lm.grammar.network import ROOT, Network
from fstlm.lm.grammar.relations import Relation
from fstlm.text.vocabulary import BOS, EOS, Vocabulary

if TYPE_CHECKING:
    import pynini

_START, _END = "start", "end"


class _Acceptor:
    """An acceptor being built, from `_START` to `_END`. Any value can name a state."""

    def __init__(self) -> None:
        self._states: dict[Hashable, int] = {_START: 0, _END: 1}
        self._arcs: list[tuple[int, int, float, int]] = []

    def add(self, source: Hashable, label: int, p: float, target: Hashable) -> None:
        if p > 0:
            a, b = (self._states.setdefault(name, len(self._states)) for name in (source, target))
            self._arcs.append((a, label, 0.0 - math.log(p), b))

    def fst(self) -> Any:
        final = np.where(np.arange(len(self._states)) == 1, 0, np.inf)
        sources, labels, costs, targets = map(np.array, zip(*self._arcs, strict=True))
        machine = Machine.from_arcs(0, final, sources, labels, labels, costs, targets)
        return bridge.to_pynini(machine)


def _entries(relation: Relation, row: int) -> Iterator[tuple[int, float]]:
    return zip(*(column.tolist() for column in relation.row(row)), strict=True)


def _words(net: Network, vocabulary: Vocabulary) -> Relation:
    """From each category to the labels of its words."""
    labels = own_labels(vocabulary)[net.lexicon.rows()]
    return Relation.of(net.categories, net.lexicon.columns, labels, net.lexicon.weights)


def _check_arcs(arcs: float, remedy: str) -> None:
    if arcs > limits.EXPANDED_ARCS:
        raise FstlmError(f"the machine would have over {limits.EXPANDED_ARCS:,} arcs; {remedy}")


def _recursions(net: Network) -> tuple[Array, Array, Array]:
    """Each category's set of mutually recursive ones, and the sets that recur after and before
    some word."""
    live = net.visits() > 0
    sets = net.children(live * 1.0).components()
    own, sources = sets[net.owner], net.arcs.rows()
    recurs = live & (own == sets[net.child])
    later = net.arcs.columns[live[sources]]
    return sets, own[later[recurs[later]]], own[sources[recurs[sources]]]


def centre_recursive(net: Network) -> Array:
    """Some categories that derive themselves with words on both sides, if any do."""
    return np.intersect1d(*_recursions(net)[1:])


def _with_symbols(fst: pynini.Fst, vocabulary: Vocabulary) -> pynini.Fst:
    symbols = own_symbols(vocabulary)
    return bridge.to_pynini(bridge.from_pynini(fst), symbols, symbols).arcsort()


def finite_state(net: Network, labels: Sequence[str], vocabulary: Vocabulary) -> pynini.Fst:
    """The exact acceptor (Nederhof 2000).

    A set of mutually recursive categories recurs only at its left edge or only at its right, so it
    is one automaton with loops. Its calls to other sets are then replaced by copies of theirs.
    """
    if len(nested := centre_recursive(net)):
        raise FstlmError(
            f"{labels[nested[0]] or 'a symbol'} can derive itself with words on both sides, so the "
            "grammar is not finite-state; use to_pdt, or decode with fstlm.distil(grammar) and "
            "give the lattice to grammar.rescore"
        )
    pynini, words, (sets, _, on_left) = (
        bridge.import_pynini(),
        _words(net, vocabulary),
        _recursions(net),
    )
    live, calls, first_call = net.visits() > 0, dict[int, list[int]](), len(vocabulary)
    members = Relation.of(net.categories, sets, np.arange(net.categories), np.ones(net.categories))
    states = Relation.of(net.categories, sets[net.owner], np.arange(len(live)), live * 1.0)

    def automaton(goal: int) -> Any:
        group, built = sets[goal], _Acceptor()
        left = group in on_left

        def begins(category: int) -> Hashable:
            return _START if left else ("category", category)

        def ends(category: int) -> Hashable:
            return ("category", category) if left else _END

        built.add(ends(goal) if left else _START, 0, 1, _END if left else begins(goal))
        for category, _ in _entries(members, group):
            for label, p in _entries(words, category):
                built.add(begins(category), label, p, ends(category))
        for state, _ in _entries(states, group):
            owner, child = int(net.owner[state]), int(net.child[state])
            recurs = sets[child] == group
            source = ends(child) if recurs and left else begins(owner)
            built.add(source, 0, net.start[state], ("before", state))
            target = begins(child) if recurs and not left else ("after", state)
            built.add(("before", state), 0 if recurs else first_call + child, 1, target)
            built.add(("after", state), 0, net.final[state], ends(owner))
            for following, p in _entries(net.arcs, state):
                built.add(("after", state), 0, p, ("before", following))
        return built.fst()

    agenda, sizes, automata = [ROOT], dict[int, int](), {}
    for goal in agenda:
        if goal not in calls:
            children = net.child[states.row(sets[goal])[0]]
            calls[goal] = children[sets[children] != sets[goal]].tolist()
            agenda += calls[goal]
    for goal in TopologicalSorter(calls).static_order():
        automata[first_call + goal] = fst = automaton(goal)
        sizes[goal] = sum(map(fst.num_arcs, fst.states())) + sum(sizes[c] for c in calls[goal])
        _check_arcs(sizes[goal], "use to_pdt, or distil the grammar")
    top = _sentence(net, first_call + ROOT).fst()
    pairs = [(first_call + net.categories, top), *automata.items()]
    whole = pynini.replace(pairs, call_arc_labeling="neither", return_arc_labeling="neither")
    summed = pynini.arcmap(whole, map_type="to_log64").rmepsilon(delta=1e-12)
    return _with_symbols(summed, vocabulary)


def _sentence(net: Network, root: int) -> _Acceptor:
    built = _Acceptor()
    built.add(_START, 0, net.empty, _END)
    built.add(_START, root, 1 - net.empty, _END)
    return built


def word_source(fst: pynini.Fst, vocabulary: Vocabulary) -> Source:
    """The result of `finite_state`, stepped through by word number."""
    machine = bridge.from_pynini(fst)
    numbers = np.append(BOS, np.flatnonzero(own_labels(vocabulary) != NO_LABEL))
    return acceptor_source(machine, numbers[machine.arcs["ilabel"]], EOS)


def pushdown(net: Network, vocabulary: Vocabulary) -> tuple[pynini.Fst, pynini.PdtParentheses]:
    """A left-corner automaton, since pynini cannot search one that has left recursion.

    To read a goal, it reads a word, and then builds upwards: while it has some left corner of the
    goal, it reads the remaining children of a category that can begin with that corner.
    """
    pynini, words = bridge.import_pynini(), _words(net, vocabulary)
    built, returns = _Acceptor(), dict[Hashable, int]()

    def call(source: Hashable, p: float, entry: Hashable, exit: Hashable, back: Hashable) -> None:
        """A pair of parentheses for each state to come back to."""
        if p > 0:
            if back not in returns:
                returns[back] = len(vocabulary) + 2 * len(returns)
                built.add(exit, returns[back] + 1, 1, back)
            built.add(source, returns[back], p, entry)

    corners = net.children(net.start).closure(best=True)
    firsts = Relation.of(net.categories, net.owner, np.arange(len(net.owner)), net.start)
    goals = np.union1d(net.child[net.arcs.columns], [ROOT]).tolist()
    sizes = corners._replace(weights=np.ones(len(corners.weights))).times(np.diff(firsts.first))
    _check_arcs(2 * sizes[goals].sum(), "distil the grammar")
    built.add(_START, 0, net.empty, _END)
    call(_START, 1 - net.empty, ("goal", ROOT), ("has", ROOT, ROOT), _END)
    for goal in goals:
        for corner, _ in _entries(corners, goal):
            has, done = ("has", goal, corner), ("done", corner)
            call(("goal", goal), float(words.row(corner)[1].any()), ("word", corner), done, has)
            for state, p in _entries(firsts, corner):
                below = "has", goal, int(net.child[state])
                built.add(below, 0, p * net.final[state], has)
                call(below, p * net.arcs.row(state)[1].any(), ("more", state), done, has)
    for category in range(net.categories):
        for label, p in _entries(words, category):
            built.add(("word", category), label, p, ("done", category))
    for state, owner in enumerate(net.owner.tolist()):
        built.add(("after", state), 0, net.final[state], ("done", owner))
        built.add(("after", state), 0, 1, ("more", state))
        for following, p in _entries(net.arcs, state):
            child = int(net.child[following])
            call(("more", state), p, ("goal", child), ("has", child, child), ("after", following))
    parentheses = pynini.PdtParentheses()
    fst = _with_symbols(built.fst().connect(), vocabulary)
    table = fst.input_symbols().copy()
    for number, label in enumerate(returns.values()):
        parentheses.add_pair(label, label + 1)
        # No word holds a space, so these names are free.
        table.add_symbol(f"( {number}", label)
        table.add_symbol(f") {number}", label + 1)
    return fst.set_input_symbols(table).set_output_symbols(table), parentheses
