"""A whole text's lattice for people: as a pynini acceptor over words, and as its n best texts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fstlm.fst import bridge
from fstlm.fst.machine import Machine
from fstlm.fst.paths import paths
from fstlm.markup import Passage
from fstlm.spelling.edits import rewritten
from fstlm.spelling.lattices import Change, TextLattice
from fstlm.text.prose import END, MARK

if TYPE_CHECKING:
    import pynini


class Reading(NamedTuple):
    """One way to read a text. Costs are in nats, and lower is likelier."""

    text: str
    cost: float
    channel_cost: float
    language_cost: float


def _word(lattice: TextLattice, span: int) -> str:
    """As `correct` would write it; empty for punctuation and sentence ends."""
    tokens, starts = lattice.draft.tokens, lattice.draft.starts
    if span < len(tokens):
        token = tokens[span]
        return "" if token["kind"] in (END, MARK) else lattice.text[token["start"] : token["end"]]
    start, end = lattice.spans["start"][span], lattice.spans["end"][span]
    first, last = int(starts.searchsorted(start, "right")) - 1, int(starts.searchsorted(end)) - 1
    text = lattice.replacement(Change(first, last, [span]))
    return text if start == starts[first] or text.isupper() else lattice.word(span)


def as_acceptor(lattice: TextLattice) -> pynini.Fst:
    product = lattice.compose(keep_steps=True)
    symbols = {"": 0}
    words = (_word(lattice, span) for span in lattice.lattice.arcs["tag"].tolist())
    labels = np.array([symbols.setdefault(word, len(symbols)) for word in words], np.int32)
    final = np.full(len(product.states), np.inf)
    final[product.finals()] = 0
    steps = product.steps
    spoken = labels[steps["arc"]]
    machine = Machine.from_arcs(
        0, final, steps["before"], spoken, spoken, product.step_costs(), steps["after"]
    )
    names = ["<epsilon>", *list(symbols)[1:]]
    return bridge.to_pynini(machine, names, names).connect()


def readings(passages: list[Passage], lattice: TextLattice) -> Iterator[Reading]:
    """Distinct texts, cheapest first."""
    arcs, seen = lattice.lattice.arcs, set()
    entries = lattice.spans["entry"][arcs["tag"]]
    for path in paths(lattice.compose(keep_steps=True), entries - entries.min(initial=0)):
        text = "".join(rewritten(passages, lattice, path.arcs))
        if text not in seen:
            seen.add(text)
            channel, language = float(arcs["cost"][path.arcs].sum()), float(path.source_costs.sum())
            yield Reading(text, channel + language, channel, language)
