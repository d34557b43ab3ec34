"""A text's lattice as pynini machines, and its search within a user's grammar."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fstlm.decode.sources import UNKNOWN, Grammar
from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.compose import EPSILON, Lattice, Product, compose
from fstlm.fst.labels import labels_of
from fstlm.fst.machine import Machine
from fstlm.jit import Array
from fstlm.lm.formats.fst_writer import own_labels, own_symbols
from fstlm.spelling import edits
from fstlm.spelling.lattice import STEPS, WordLattice
from fstlm.spelling.lookup.candidates import NO_CANDIDATES
from fstlm.spelling.model.personal import PRIOR
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.words import Word, is_correctable
from fstlm.text.prose import END, MARK, fold
from fstlm.text.vocabulary import EOS

if TYPE_CHECKING:
    import pynini

_CLOSED_TOKENS = 100
"""Up to so many tokens, G has every sequence of them. Beyond, it has those on W's paths."""


def _written(lattice: WordLattice, linked: Lattice) -> list[str]:
    """The word on each arc, as `correct` writes it; empty for punctuation and sentence ends."""
    text, places = lattice.tokens.text, lattice.tokens.places[["start", "end", "kind"]].tolist()
    kept = ["" if kind in (END, MARK) else text[start:end] for start, end, kind in places]
    fixed = edits.fixed_pairs(lattice)
    for token, (_, change) in zip(fixed["token"], edits.changes(lattice, fixed), strict=True):
        kept[token] = change[2]
    meant = [change[2].split(" ") for _, change in edits.changes(lattice, lattice.arcs)]
    tags = linked.arcs["tag"].tolist()
    return [kept[~tag] if tag < 0 else meant[tag // STEPS][tag % STEPS] for tag in tags]


def _labelled(words: list[str]) -> tuple[Array, dict[int, str]]:
    """The labels that `fstlm.channels` gives these words, and their symbols."""
    labels = np.zeros(len(words), np.int32)
    labels[np.array(list(map(bool, words)), bool)] = labels_of([word for word in words if word])
    return labels, dict(sorted(zip(labels.tolist(), words, strict=True))) | {0: "<epsilon>"}


def _sources(lattice: Lattice) -> Array:
    return np.repeat(np.arange(len(lattice.first) - 1), np.diff(lattice.first))


def acceptor(lattice: WordLattice) -> pynini.Fst:
    """The input side of W ∘ G."""
    linked = lattice.linked(whole=True)
    product, (labels, symbols) = (
        lattice.searched(linked, keep_steps=True),
        _labelled(_written(lattice, linked)),
    )
    final, steps = np.full(len(product.states), np.inf), product.steps
    final[product.finals()], words = 0, labels[steps["arc"]]
    arcs = steps["before"], words, words, product.step_costs(), steps["after"]
    return bridge.to_pynini(Machine.from_arcs(0, final, *arcs), symbols, symbols).connect()


def machines(lattice: WordLattice) -> tuple[pynini.Fst, pynini.Fst]:
    """W and G. The text's last `</s>` is G's final weight, and the others are labels."""
    linked, lm = lattice.linked(whole=True), lattice.speller.lm
    (written, symbols), arcs = _labelled(_written(lattice, linked)), linked.arcs
    used = np.union1d(arcs["label"][arcs["label"] != EPSILON], [EOS])
    numbers, names = own_labels(lm.vocabulary), own_symbols(lm.vocabulary)
    numbers = np.append(numbers, 0)  # For EPSILON.
    numbers[EOS] = len(names)
    tokens = {0: names[0]} | {n: names[n] for n in numbers[used[used != EOS]].tolist()}
    tokens[len(names)] = "</s>"
    last = len(linked.first) - 2
    read = np.where(arcs["target"] == last, 0, numbers[arcs["label"]])
    final = np.where(np.arange(last + 1) == last, 0, np.inf)
    w = Machine.from_arcs(0, final, _sources(linked), written, read, arcs["cost"], arcs["target"])

    if len(used) <= _CLOSED_TOKENS:
        zeros = np.zeros(len(used), np.int32)
        linked = Lattice.from_arcs(1, zeros, zeros, used, zeros, zeros)
    product = compose(linked, lm.source(), keep_steps=True)
    steps, labels = product.steps, linked.arcs["label"][product.steps["arc"]]
    states = np.unique(product.states["inner"], return_inverse=True)[1]
    rows = np.stack([states[steps["before"]], numbers[labels], states[steps["after"]]], axis=1)
    rows, distinct = np.unique(rows, axis=0, return_index=True)
    costs, ends = steps["source_cost"][distinct], rows[:, 1] == numbers[EOS]
    final = np.full(states.max() + 1, np.inf)
    final[rows[ends, 0]] = costs[ends]
    (before, label, after), costs = rows[rows[:, 1] > 0].T, costs[rows[:, 1] > 0]
    g = Machine.from_arcs(int(states[0]), final, before, label, label, costs, after)
    if not len(arcs):
        g = g._replace(final=np.zeros_like(g.final))
    return bridge.to_pynini(w, symbols, tokens), bridge.to_pynini(g, tokens, tokens)


def offering(speller: Speller, grammar: Grammar) -> Speller:
    """A speller whose candidates are a grammar's words; all words, if it has `<unk>`."""
    texts = list(grammar.tokens)
    texts = [text for text, fits in zip(texts, is_correctable(texts), strict=True) if fits]
    keys = list(map(fold, texts))
    known = speller.words.find(keys, speller.lm)
    new = [
        Word(text, PRIOR, capital=0.5 if text.islower() else 0.95)
        for text, word in zip(texts, known, strict=True)
        if word is None
    ]
    words = speller.words.updated(new, speller.lm) if new else speller.words
    offered = np.unique(words.vocabulary.numbers(keys))
    if UNKNOWN in grammar.tokens or not len(offered):
        offered = np.union1d(offered, words.suggested)
    return replace(speller, words=words, offered=offered, stored=NO_CANDIDATES)


def within(lattice: WordLattice, grammar: Grammar) -> Lattice:
    """grammar ∘ W. A word matches as it is written, or else whatever its case."""
    linked, tokens = lattice.linked(whole=True), grammar.tokens
    folded, other = {fold(token): label for token, label in tokens.items()}, tokens.get(UNKNOWN, 0)
    words = _written(lattice, linked)
    labels = [tokens.get(w) or folded.get(fold(w), other) if w else EPSILON for w in words]
    last, arcs = len(linked.first) - 2, linked.arcs
    columns = _sources(linked), arcs["target"], labels, arcs["cost"], np.arange(len(arcs))
    closing = last, last + 1, grammar.end, 0, len(arcs)
    ended = [np.append(np.asarray(c), item) for c, item in zip(columns, closing, strict=True)]
    product = compose(Lattice.from_arcs(last + 2, *ended), grammar.source, keep_steps=True)
    if not len(product.finals()):
        raise FstlmError(
            "the grammar accepts no reading of the text; its symbols have to be whole words, "
            "without punctuation, and the text has to be near one of its sentences"
        )
    return _as_lattice(product, np.append(arcs, np.array((0, EPSILON, 0, -1), arcs.dtype)))


def _as_lattice(product: Product, arcs: Array) -> Lattice:
    """A product's states as nodes, with these labels and tags, and one last node for its ends."""
    nodes, steps = product.states["node"], product.steps
    numbers = np.argsort(np.argsort(nodes, kind="stable"))
    numbers = np.minimum(numbers, numbers[product.finals()].min())
    # A beam would let paths that come to nothing crowd out the rest.
    alive = nodes == nodes.max()
    for before, after in steps[["before", "after"]][::-1].tolist():
        alive[before] |= alive[after]
    steps, costs = steps[alive[steps["after"]]], product.step_costs()[alive[steps["after"]]]
    own = arcs[product.lattice.arcs["tag"][steps["arc"]]]
    ends = numbers[steps["before"]], numbers[steps["after"]]
    return Lattice.from_arcs(int(numbers.max()) + 1, *ends, own["label"], costs, own["tag"])
