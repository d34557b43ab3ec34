"""Reading more than one answer out of a lattice: the n best texts, and a word's suggestions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fstlm.fst.paths import paths
from fstlm.jit import Array
from fstlm.markup import Passage
from fstlm.spelling import edits
from fstlm.spelling.lattice import STEPS, WordLattice, corrections
from fstlm.spelling.model.speller import Speller
from fstlm.text.prose import fold, styled


class Reading(NamedTuple):
    """One way to read a text. Costs are in nats, and lower is likelier."""

    text: str
    cost: float
    channel_cost: float
    """W's part of the cost."""
    language_cost: float


class Suggestion(NamedTuple):
    text: str
    score: float
    """The probability that it was meant; the rest goes to its rivals, and to what was typed."""


def readings(
    lattice: WordLattice, passages: Sequence[Passage], threshold: float
) -> Iterator[Reading]:
    """Distinct texts, cheapest first, without the corrections less sure than a threshold."""
    linked, seen = lattice.linked(whole=True), set()
    product = lattice.searched(linked, keep_steps=True)
    if threshold:
        unsure = edits.chances(lattice, product) < threshold
        linked.arcs["cost"][np.isin(linked.arcs["tag"], STEPS * np.flatnonzero(unsure))] = np.inf
        product = lattice.searched(linked, keep_steps=True)
    for path in paths(product, linked.arcs["tag"]):
        found = edits.by_passage(lattice, corrections(linked, path.arcs))
        text = "".join(p.corrected(found.get(n, ())) for n, p in enumerate(passages))
        if text not in seen:
            seen.add(text)
            own, language = (
                float(linked.arcs["cost"][path.arcs].sum()),
                float(path.source_costs.sum()),
            )
            yield Reading(text, own + language, own, language)


def _scores(lattice: WordLattice) -> Array:
    """The posterior of each correction of a word alone, among them all and keeping the word."""
    tokens, odds = lattice.arcs["token"], np.exp(-lattice.totals.clip(-700, 700).astype(float))
    return odds / (1 + np.bincount(tokens, odds)[tokens])


def suggestions(lattice: WordLattice, n: int) -> list[dict[str, float]]:
    """For each passage, which is one word alone, its `n` cheapest corrections and their scores."""
    order = np.lexsort((lattice.totals, lattice.arcs["token"]))
    tokens = lattice.arcs["token"][order]
    best = order[np.arange(len(order)) - tokens.searchsorted(tokens) < n]
    arcs, scores, fixed = (
        lattice.arcs.take(best),
        _scores(lattice)[best],
        edits.fixed_pairs(lattice),
    )
    lists: list[dict[str, float]] = [{} for _ in lattice.passages]
    for listed, chances in ((fixed, [1.0] * len(fixed)), (arcs, scores.tolist())):
        changes = edits.changes(lattice, listed)
        for (passage, (_, _, text)), score in zip(changes, chances, strict=True):
            if len(lists[passage]) < n:
                lists[passage].setdefault(text, score)
    return lists


def completions(speller: Speller, prefix: str, n: int) -> list[str]:
    """The `n` likeliest words that begin like a prefix, with its capitals."""
    found = speller.completer.complete(fold(prefix.encode(errors="replace").decode()), n)
    return [styled(speller.words.written(entry), prefix) for entry in found.tolist()]
