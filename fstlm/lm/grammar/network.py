"""A grammar as a recursive transition network: an automaton for each category's children.

Rules that begin alike share states, and a Markovised grammar is one whose automata have cycles.
"""

from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.jit import Array
from fstlm.lm.grammar.relations import Relation, sum_by
from fstlm.store import Part, expect
from fstlm.text.vocabulary import BOS, EOS

ROOT = 0
"""The category of a whole sentence."""

CRITICAL = 1 - 1e-9
"""A factor that keeps a sum finite for a grammar such as `S -> S S [0.5] | 'a' [0.5]`, whose
derivations all end although their mean length is infinite."""


def check_size(categories: int) -> None:
    if categories > limits.GRAMMAR_SYMBOLS:
        raise FstlmError(
            f"the grammar has {categories:,} symbols, and the limit is "
            f"{limits.GRAMMAR_SYMBOLS:,}; merge some of them"
        )


class Network(NamedTuple):
    """A category becomes one word, or else one child for each state on a path of its automaton.

    All weights are float64 probabilities. A category's words and `start` weights sum to 1, and so
    do a state's arcs and its `final` weight. So no category is ever empty.
    """

    categories: int
    empty: float
    """The probability of the sentence without words."""
    owner: Array
    """For each state, the category whose automaton it is in."""
    child: Array
    """The category that is read on entering each state."""
    start: Array
    """The probability that the owner's path begins with each state."""
    final: Array
    arcs: Relation
    """From state to state."""
    lexicon: Relation
    """From a word to each category, with P(word | category)."""

    def children(self, weights: Array) -> Relation:
        """From each category to its children, given a weight for each state."""
        return Relation.of(self.categories, self.owner, self.child, weights)

    def lexical(self) -> Array:
        """The probability that each category becomes a word."""
        return sum_by(self.lexicon.columns, self.lexicon.weights, self.categories)

    def visits(self) -> Array:
        """The expected number of times that a path of its owner enters each state."""
        return self.arcs.transposed().series(self.start)

    def endless(self, done: Array) -> Array:
        """The categories with no finite derivation, given a mask of those known to have one."""
        done, ends = done.copy(), np.zeros(len(self.owner), bool)
        while True:
            now = done[self.child] & ((self.final > 0) | (self.arcs.times(ends) > 0))
            if (now == ends).all():
                return np.flatnonzero(~done)
            ends = now
            done[self.owner[ends & (self.start > 0)]] = True

    def frequencies(self) -> Array:
        """Each word's share of endless text, in which `</s>` counts as a word."""
        roots = (1 - self.empty) * (np.arange(self.categories) == ROOT)
        parents = self.children(CRITICAL * self.visits()).transposed()
        counts = self.lexicon.times(parents.series(roots))
        counts[EOS] = 1
        return counts / counts.sum()

    def suffixes(self) -> Network:
        """The grammar of what is left of a sentence, from a random token of endless text.

        Its prefix probabilities are therefore those of words in the middle of a sentence. Each
        category gets a twin, which skips some children, reads the twin of one, and then goes on as
        the category does. A child is picked in proportion to its expected number of words.
        """
        size, states, visits = self.categories, len(self.owner), self.visits()
        lexical = self.lexical()
        lengths = self.children(CRITICAL * visits).series(lexical)
        picked = visits * lengths[self.child]
        totals = np.maximum(lexical + sum_by(self.owner, picked, size), 1e-300)
        # Twins come first, so that the root's is the root. There are three blocks of states: the
        # twins' first, their later ones, and the categories' own.
        (sources, targets, p), (words, tags, q) = (
            (r.rows(), r.columns, r.weights) for r in (self.arcs, self.lexicon)
        )
        sources = np.concatenate([sources + block * states for block in (0, 1, 2)])
        targets = np.concatenate([targets + block * states for block in (1, 1, 2)])
        tags, q = np.append(tags, tags + size), np.append(q / totals[tags], q)
        return Network(
            2 * size,
            1 / (1 + (1 - self.empty) * float(lengths[ROOT])),
            np.concatenate([self.owner, self.owner, self.owner + size]),
            np.concatenate([self.child, self.child + size, self.child + size]),
            np.concatenate([picked / totals[self.owner], np.zeros(states), self.start]),
            np.tile(self.final, 3),
            Relation.of(3 * states, sources, targets, np.tile(p, 3)),
            Relation.of(self.lexicon.size, np.tile(words, 2), tags, q),
        )

    def rules(self) -> tuple[Array, Array, Array, Array]:
        """The same grammar as unary and binary rules: parent, left, right or -1, and probability.

        Symbols are numbered categories first, then states, then words. A state stands for its child
        and those after it.
        """
        states = self.categories + np.arange(len(self.owner))
        sources, words = self.arcs.rows(), self.categories + len(states) + self.lexicon.rows()
        groups: list[tuple[Array, Array, Array | int, Array]] = [
            (self.owner, states, -1, self.start),
            (states, self.child, -1, self.final),
            (states[sources], self.child[sources], states[self.arcs.columns], self.arcs.weights),
            (self.lexicon.columns, words, -1, self.lexicon.weights),
        ]
        columns = zip(*(np.broadcast_arrays(*group) for group in groups), strict=True)
        parent, left, right, p = map(np.concatenate, columns)
        order = np.flatnonzero(p)[np.argsort(parent[p > 0], kind="stable")]
        return parent[order], left[order], right[order], p[order]

    def to_part(self) -> Part:
        arrays = {name: getattr(self, name) for name in ("owner", "child", "start", "final")}
        parts = {n: Part("relation", {}, getattr(self, n)._asdict()) for n in ("arcs", "lexicon")}
        return Part("network", {"categories": self.categories, "empty": self.empty}, arrays, parts)

    @classmethod
    def from_part(cls, part: Part, words: int) -> Network:
        """Raises ValueError unless it is a grammar that kernels can walk safely."""
        size, empty = int(part.settings["categories"]), float(part.settings["empty"])
        expect(0 < size <= limits.GRAMMAR_SYMBOLS and 0 <= empty < 1, "bad settings")
        owner, child = (part.array(name, np.int64) for name in ("owner", "child"))
        start, final = (part.array(name, np.float64) for name in ("start", "final"))
        states = len(owner)
        expect(states == len(child) == len(start) == len(final), "bad sizes")
        expect(_within(np.append(owner, child), size - 1), "a category is out of range")
        arcs = _read_relation(part.parts["arcs"], states, states)
        lexicon = _read_relation(part.parts["lexicon"], words, size)
        expect((owner[arcs.rows()] == owner[arcs.columns]).all(), "an arc leaves its automaton")
        expect(lexicon.first[BOS] == lexicon.first[EOS + 1], "a sentence marker is a word")
        network = cls(size, empty, owner, child, start, final, arcs, lexicon)
        sums = network.lexical() + sum_by(owner, start, size), final + arcs.times(np.ones(states))
        expect(_within(np.append(start, final), 1 + 1e-9), "a weight is no probability")
        expect(np.allclose(np.concatenate(sums), 1), "probabilities do not sum to 1")
        expect(not len(network.endless(network.lexical() > 0)), "a recursion never ends")
        return network


def _within(values: Array, highest: float) -> bool:
    return bool(((values >= 0) & (values <= highest)).all())


def _read_relation(part: Part, rows: int, columns: int) -> Relation:
    read = Relation(
        *map(part.array, Relation._fields, (np.int64, np.int64, np.float64), strict=True)
    )
    expect(
        read.size == rows and read.first[0] == 0 <= np.diff(read.first).min(initial=0), "bad rows"
    )
    expect(read.first[-1] == len(read.columns) == len(read.weights), "bad sizes")
    expect(_within(read.columns, columns - 1) and _within(read.weights, 1 + 1e-9), "a bad entry")
    return read
