"""Reading more than one answer out of a lattice: the n best texts, and a word's suggestions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.fst.paths import paths
from fstlm.jit import Array
from fstlm.markup import Passage
from fstlm.spelling import edits
from fstlm.spelling.lattice import STEPS, WordLattice, corrections
from fstlm.spelling.lookup.candidates import GAP
from fstlm.spelling.model.entries import key_lines, names_of
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.words import COMMON
from fstlm.text.prose import styled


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
    sources: list[tuple[Array, Iterable[float]]] = [(fixed, repeat(1.0)), (arcs, scores.tolist())]
    if lattice.speller.is_catalogue:
        sources.insert(1, (_exact(lattice), repeat(1.0)))
    for listed, chances in sources:
        for (passage, texts), score in zip(_written(lattice, listed), chances, strict=False):
            for text in texts:
                if len(lists[passage]) < n:
                    lists[passage].setdefault(text, score)
    return lists


def _exact(lattice: WordLattice) -> Array:
    """A record like an arc's for each token that is an entry as it stands."""
    facts = lattice.tokens.facts[:-1]
    tokens = np.flatnonzero(facts["word_class"] == COMMON)
    arcs = np.zeros(len(tokens), lattice.arcs.dtype)
    arcs["token"], arcs["entry"] = tokens, facts["entry"][tokens]
    return arcs


def _written(lattice: WordLattice, arcs: Array) -> Iterable[tuple[int, Sequence[str]]]:
    """Each arc's passage and texts. A word takes the typed capitals, and an entry keeps its own."""
    if not len(arcs):
        return ()
    if not lattice.speller.is_catalogue:
        return ((passage, change[2:]) for passage, change in edits.changes(lattice, arcs))
    passages = lattice.tokens.places["passage"][arcs["token"]].tolist()
    return zip(passages, names_of(lattice.speller.words, arcs["entry"]), strict=True)


def completions(speller: Speller, prefix: str, n: int) -> list[str]:
    """The `n` likeliest words or entries that begin like a prefix."""
    if not speller.is_catalogue:
        found = speller.completer.complete(key_lines([prefix])[:-1], n)
        return [styled(speller.words.written(entry), prefix.strip()) for entry in found.tolist()]
    # A space at the end says that a word of the entry is complete.
    form = key_lines([prefix])[:-1] + GAP * (prefix.lstrip()[-1:].isspace())
    found = speller.completer.complete(form[: limits.WORD_CHARS], n)
    return list(chain.from_iterable(names_of(speller.words, found)))[:n]
