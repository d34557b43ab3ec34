"""Reading more than one answer out of a lattice: the n best texts, and a word's suggestions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fstlm.fst.paths import paths
from fstlm.markup import Passage
from fstlm.spelling import edits
from fstlm.spelling.lattice import STEPS, WordLattice, corrections


class Reading(NamedTuple):
    """One way to read a text. Costs are in nats, and lower is likelier."""

    text: str
    cost: float
    channel_cost: float
    """W's part of the cost."""
    language_cost: float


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


def suggestions(lattice: WordLattice, n: int) -> list[list[str]]:
    """For each passage, which is one word alone, its `n` cheapest corrections."""
    order = np.lexsort((lattice.totals, lattice.arcs["token"]))
    tokens = lattice.arcs["token"][order]
    best = order[np.arange(len(order)) - tokens.searchsorted(tokens) < n]
    lists: list[list[str]] = [[] for _ in lattice.passages]
    for arcs in (edits.fixed_pairs(lattice), lattice.arcs.take(best)):
        for passage, (_, _, text) in edits.changes(lattice, arcs):
            if text not in lists[passage] and len(lists[passage]) < n:
                lists[passage].append(text)
    return lists
