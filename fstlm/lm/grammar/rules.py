"""From a list of rules to a network, refusing rules that are no probability distribution."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fstlm.errors import FstlmError, warn
from fstlm.jit import Array
from fstlm.lm.grammar.network import CRITICAL, ROOT, Network, check_size
from fstlm.lm.grammar.relations import DivergenceError, Relation, sum_by
from fstlm.text.vocabulary import BOS, EOS, SPECIALS, Vocabulary

_TOLERANCE = 0.01
"""How far from 1 a symbol's rules may sum, as in NLTK."""

_MOST_ROUNDS = 100


class Word(NamedTuple):
    text: str

    def __str__(self) -> str:
        return f'"{self.text}"' if "'" in self.text else f"'{self.text}'"


class Rule(NamedTuple):
    parent: str
    children: tuple[str | Word, ...]
    p: float

    def __str__(self) -> str:
        """In NLTK's notation, which has no exponents."""
        p = np.format_float_positional(self.p, trim="0")
        return " ".join([self.parent, "->", *map(str, self.children), f"[{p}]"])


def _checked(start: str, rules: Sequence[Rule]) -> dict[str, list[Rule]]:
    """The rules of each symbol that a derivation can reach, the start's first."""
    groups = defaultdict(list)
    for rule in rules:
        groups[rule.parent].append(rule)
    if start not in groups:
        raise FstlmError(f"the start symbol {start} has no rule; add one")
    for rule in rules:
        for child in rule.children:
            if isinstance(child, str) and child not in groups:
                raise FstlmError(
                    f"the rule {rule} uses {child}, which has no rule; add one, or write "
                    f"'{child}' if it is a word"
                )
            if child in (Word(SPECIALS[BOS]), Word(SPECIALS[EOS])):
                raise FstlmError(f"the rule {rule} has a sentence marker; leave it out")
    for parent, group in groups.items():
        total = sum(rule.p for rule in group)
        if not 1 - _TOLERANCE < total < 1 + _TOLERANCE:
            shown = "; ".join(map(str, group[:5])) + "; ..." * (len(group) > 5)
            raise FstlmError(
                f"the rules for {parent} sum to {total:.6g}, not 1: {shown}; end each with its "
                "probability in brackets, and make those sum to 1"
            )
        if abs(total - 1) > 1e-5:
            warn(f"the rules for {parent} sum to {total:.6g}, and are scaled to sum to 1")
        if unused := next((rule for rule in group if not rule.p), None):
            warn(f"the rule {unused} is never used; give it a probability")
    reached, agenda = {}, [start]
    for symbol in agenda:
        if symbol not in reached:
            reached[symbol] = [rule for rule in groups[symbol] if rule.p]
            agenda += [c for rule in reached[symbol] for c in rule.children if isinstance(c, str)]
    return reached


def _prefix_trees(
    groups: dict[str, list[Rule]], vocabulary: Vocabulary
) -> tuple[Network, Array, list[str]]:
    """A network whose categories may be empty, the probability of their empty rules, and labels.

    A word beside other children gets a category of its own, which has no label.
    """
    numbers: dict[str | Word, int] = {symbol: n for n, symbol in enumerate(groups)}
    words = {word: number for number, word in enumerate(vocabulary)}
    # A state is (owner, the state before it or -1, child).
    states: dict[tuple[int, int, int], int] = {}
    through, ending, empty = (defaultdict[int, float](float) for _ in range(3))
    lexicon = defaultdict[tuple[int, int], float](float)
    for owner, group in enumerate(groups.values()):
        total = math.fsum(rule.p for rule in group)
        for _, children, p in group:
            if not children:
                empty[owner] += p / total
            elif len(children) == 1 and isinstance(children[0], Word):
                lexicon[words[children[0].text], owner] += p / total
            else:
                state = -1
                for child in children:
                    number = numbers.setdefault(child, len(numbers))
                    if isinstance(child, Word):
                        lexicon[words[child.text], number] = 1
                    state = states.setdefault((owner, state, number), len(states))
                    through[state] += p / total
                ending[state] += p / total
    check_size(size := len(numbers))
    owners, before, reads = np.array(list(states), np.int64).reshape(-1, 3).T
    mass, stops = (np.array([d[n] for n in range(len(states))], float) for d in (through, ending))
    later = np.flatnonzero(before >= 0)
    arcs = Relation.of(len(states), before[later], later, mass[later] / mass[before[later]])
    weights = mass * (before < 0), stops / mass, arcs, Relation.listing(len(words), lexicon)
    labels = [symbol if isinstance(symbol, str) else "" for symbol in numbers]
    return (
        Network(size, 0.0, owners, reads, *weights),
        np.array([empty[n] for n in range(size)]),
        labels,
    )


def _check_ends(net: Network, empty: Array, groups: dict[str, list[Rule]]) -> None:
    """Derivations end with probability 1 if all can end, and no recursion grows on average."""
    symbols, children = list(groups), net.children(CRITICAL * net.visits())
    try:
        if not len(endless := net.endless(net.lexical() + empty > 0)):
            children.series(np.ones(net.categories))
            return
        blamed, remedy = endless, "add a rule that ends the recursion"
    except DivergenceError as error:
        blamed, remedy = np.array([error.row]), "give more to the rules that end the recursion"
    cycles = children.components()
    cycle_of = {symbols[n]: cycles[n] for n in np.flatnonzero(np.isin(cycles, cycles[blamed]))}

    def growth(rule: Rule) -> float:
        return rule.p * sum(cycle_of.get(str(c)) == cycle_of[rule.parent] for c in rule.children)

    rule = max((rule for symbol in cycle_of for rule in groups[symbol]), key=growth)
    raise FstlmError(f"the rule {rule} loses probability to derivations that never end; {remedy}")


def _skips(net: Network, null: Array) -> Array:
    """The probability of ending after each state, with every later child empty."""
    ends = net.final
    while not np.array_equal(ends, ends := net.final + net.arcs.times(null[net.child] * ends)):
        pass
    return ends


def _null_probabilities(net: Network, empty: Array) -> Array:
    """The probability that each category derives no words, by Newton's method from 0."""
    children, worded = net.children(np.ones(len(net.owner))), net.lexical() > 0
    while not np.array_equal(worded, worded := worded | (children.times(worded) > 0)):
        pass
    null, backwards = (~worded).astype(np.float64), net.arcs.transposed()
    for _ in range(_MOST_ROUNDS):
        ends, into = _skips(net, null), net.start
        while not np.array_equal(into, into := net.start + backwards.times(null[net.child] * into)):
            pass
        value = empty + sum_by(net.owner, net.start * null[net.child] * ends, net.categories)
        slopes = net.children(into * ends * worded[net.owner])
        step = slopes.series(np.maximum(value - null, 0) * worded)
        null += step
        if (abs(step) <= 1e-14 * null).all():
            break
    return null


def _without_empties(net: Network, empty: Array) -> Network:
    """The same distribution over sentences, with arcs that skip the children that may be empty."""
    null = _null_probabilities(net, empty)
    skip, start = null[net.child], net.start.copy()
    into: list[dict[int, float]] = [{} for _ in net.owner]
    # In a prefix tree a state has one arc into it, from a state with a lower number.
    for source, target, p in zip(net.arcs.rows(), *net.arcs[1:], strict=True):
        start[target] = start[source] * skip[source] * p
        further = into[source].items() if skip[source] else ()
        into[target] = {source: p} | {state: q * skip[source] * p for state, q in further}
    arcs = {(s, t): p * (1 - skip[t]) for t, row in enumerate(into) for s, p in row.items()}
    lexicon, spare = net.lexicon, null == 1
    share = 1 / np.where(spare, np.inf, 1 - null)
    # No arc leads to a category that is always empty. It gets a word, to keep the network whole.
    words = np.append(lexicon.rows(), np.zeros(spare.sum(), np.int64))
    tags = np.append(lexicon.columns, np.flatnonzero(spare))
    weights = np.append(lexicon.weights * share[lexicon.columns], np.ones(spare.sum()))
    return net._replace(
        empty=float(null[ROOT]),
        start=start * (1 - skip) * share[net.owner],
        final=_skips(net, null),
        arcs=Relation.listing(len(start), arcs),
        lexicon=Relation.of(lexicon.size, words, tags, weights),
    )


def compile_rules(start: str, rules: Sequence[Rule]) -> tuple[Vocabulary, Network, list[str]]:
    """A grammar's words, its network, and the label of each category."""
    groups = _checked(start, rules)
    children = (child for group in groups.values() for rule in group for child in rule.children)
    words = [child.text for child in children if isinstance(child, Word)]
    network, empty, labels = _prefix_trees(groups, vocabulary := Vocabulary(words))
    _check_ends(network, empty, groups)
    if not words:
        raise FstlmError(f"no word can be derived from {start}; put words in quotes, as in 'dog'")
    return vocabulary, _without_empties(network, empty) if empty.any() else network, labels
