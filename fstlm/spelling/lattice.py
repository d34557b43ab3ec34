"""Stages 5 and 6: W, the word lattice with every cost but G's, and its best path through G.

W has an arc that keeps each token, and a chain of arcs for each correction. Keeping costs the
word's share of its label. A correction costs its words' shares, and what the weights make of its
features.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fstlm.errors import FstlmError
from fstlm.fst.compose import LATTICE_ARC, Lattice, Product, compose
from fstlm.fst.paths import best_states
from fstlm.jit import Array, kernel
from fstlm.parallel import serial_blas
from fstlm.spelling import candidates, context, features
from fstlm.spelling.model.speller import Effort, Speller
from fstlm.spelling.model.weights import Costing
from fstlm.spelling.tokens import Tokens, unknown_share
from fstlm.text import prose

STEPS = 4
"""An arc of W is tagged `STEPS * correction + its place in the chain`, or `~token` if it keeps."""

_DOUBT = 3.0
"""A sentence needs no search if each correction in it, alone, costs this much more than none."""

_BEAM = 12.0


class _Link(NamedTuple):
    places: Array
    facts: Array
    entries: Array
    unigrams: Array
    arcs: Array
    costs: Array
    totals: Array
    """What each correction costs more than keeping, by W and by G in its first context."""
    beam: float
    doubt: float


@kernel
def _link(text: _Link, nodes: Array, out: Lattice) -> tuple[int, int]:
    """Write the sentences in doubt, one after another. Returns the numbers of nodes and arcs."""
    places, arcs, node, count, start, low = text.places, text.arcs, 0, 0, 0, 0
    while start < len(places):
        stop, high, least = start + 1, low, 1e30
        while places[stop - 1].kind != prose.END:
            stop += 1
        while high < len(arcs) and arcs[high].token < stop:
            least, high = min(least, text.totals[high]), high + 1
        # The first round numbers each token's node, since corrections reach forward.
        for writing in range(2 if least < text.doubt else 0):
            node, first = nodes[start] if writing else node, low
            for i in range(start, stop):
                last, best, fact, nodes[i] = first, 0.0, text.facts[i], node
                while last < high and arcs[last].token == i:
                    best, last = min(best, text.totals[last]), last + 1
                if writing:
                    keep, out.first[node], count = out.arcs[count], count, count + 1
                    keep.target, keep.label, keep.tag, keep.cost = nodes[i + 1], fact.label, ~i, 0.0
                    if fact.free:
                        share = text.entries[max(fact.entry, 0)].share
                        keep.cost = unknown_share(fact.label, fact.prior, share, text.unigrams)
                # The first arcs of the chains leave the token's node, and the rest follow.
                for rest in range(2):
                    inner = nodes[i] + 1
                    for j in range(first, last):
                        arc = arcs[j]
                        if text.totals[j] > best + text.beam:
                            continue
                        words = (arc.entry, arc.second, arc.third, np.int32(0))
                        for step in range(3):
                            if words[step] and writing and (step > 0) == rest:
                                if step:
                                    out.first[inner - 1] = count
                                new, count = out.arcs[count], count + 1
                                new.label, new.tag = (
                                    text.entries[words[step]].label,
                                    STEPS * j + step,
                                )
                                new.cost = 0.0 if step else text.costs[j] + arc.meant.share
                                new.target = inner if words[step + 1] else nodes[i + arc.tokens]
                            inner += words[step + 1] > 0
                node, first = inner, last
            nodes[stop] = node
        start, low = stop, high
    out.first[node] = out.first[node + 1] = count
    return node + 1, count


@dataclass(frozen=True, eq=False)
class WordLattice:
    """W for some passages, with what is needed to read text out of it.

    Attributes:
        arcs: The corrections, of dtype `context.ARC`.
        rows: The features of each.
        costs: What the weights make of those.
    """

    speller: Speller
    effort: Effort
    passages: Sequence[str]
    tokens: Tokens
    arcs: Array
    rows: Array
    costs: Array

    @classmethod
    def of(
        cls,
        speller: Speller,
        costing: Costing,
        effort: Effort,
        passages: Sequence[str],
        tokens: Tokens,
    ) -> WordLattice:
        """Run the stages on the tokens of these passages."""
        found = candidates.find(speller, tokens, effort)
        near = context.in_context(speller, tokens, found, effort)
        with serial_blas():
            rows = features.features(speller, tokens, found, near)
            return cls(speller, effort, passages, tokens, near.arcs, rows, costing(rows))

    @cached_property
    def totals(self) -> Array:
        """What each correction costs more than keeping, if its neighbours are as first guessed."""
        totals = self.costs + self.arcs["language"]
        if not math.isfinite(totals.sum()):
            raise FstlmError("the corrector's weights are not all numbers; set or tune them again")
        return totals

    def linked(self, *, whole: bool) -> Lattice:
        """W as the search reads it: `whole`, or only the sentences that may change."""
        speller, (_, places, facts, _, _) = self.speller, self.tokens
        room = len(facts) + 3 * len(self.arcs)
        out = Lattice(np.empty(room + 1, np.int32), np.empty(room, LATTICE_ARC))
        text = _Link(
            places,
            facts,
            speller.words.entries,
            speller.unigrams,
            self.arcs,
            self.costs,
            self.totals,
            self.effort.beam,
            math.inf if whole else _DOUBT,
        )
        nodes, count = _link(text, np.empty(len(facts), np.int32), out)
        return Lattice(out.first[: nodes + 1], out.arcs[:count])

    def searched(self, lattice: Lattice, *, keep_steps: bool = False) -> Product:
        """W ∘ G."""
        beam = max(_BEAM, self.effort.beam)
        return compose(lattice, self.speller.lm.source(), beam=beam, keep_steps=keep_steps)

    def best(self) -> Array:
        """The corrections on the best path, in order."""
        if self.totals.min(initial=_DOUBT) >= _DOUBT:
            return np.empty(0, np.int32)
        return best_corrections(self.searched(self.linked(whole=False)))

    @cached_property
    def origins(self) -> Array:
        """Where in `tokens.text` each passage starts."""
        sizes = np.fromiter(map(len, self.passages), np.int64, len(self.passages)) + 1
        return sizes.cumsum() - sizes + 1


def corrections(lattice: Lattice, path: Array) -> Array:
    """The corrections on a path, which is given by its arcs."""
    tags = lattice.arcs["tag"][path]
    return tags[(tags >= 0) & (tags % STEPS == 0)] // STEPS


def best_corrections(product: Product) -> Array:
    if (states := best_states(product)) is None:
        raise FstlmError("the language model allows no reading of the text; use a smoothed one")
    return corrections(product.lattice, states["arc"])
