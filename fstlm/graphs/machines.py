"""L and T as arrays, and the graphs that pynini makes of them (Mohri, Pereira and Riley, 2002)."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.fst.bridge import from_pynini, import_pynini, to_pynini
from fstlm.fst.machine import Machine
from fstlm.jit import Array, frozen

# Determinising rounds costs to a multiple of this. OpenFst's default is a thousand times coarser.
_DELTA = 1e-6


class Entry(NamedTuple):
    """A pronunciation, in labels. Word 0 is a silence."""

    word: int
    tokens: tuple[int, ...]
    probability: float = 1.0


def disambiguated(entries: Sequence[Entry], backoff: int) -> list[Entry]:
    """End each pronunciation that repeats or begins another with #1, #2 and so on.

    Then no two strings of words read alike, which determinising needs. `backoff` is #0's label.
    """
    counts = Counter(entry.tokens for entry in entries)
    ordered = sorted(counts)
    # What begins any other pronunciation begins the next one in sorted order.
    prefixes = {a for a, b in pairwise(ordered) if b[: len(a)] == a}
    taken: Counter[tuple[int, ...]] = Counter()
    marked = []
    for word, tokens, probability in entries:
        taken[tokens] += 1
        mark = (backoff + taken[tokens],) if counts[tokens] > 1 or tokens in prefixes else ()
        marked.append(Entry(word, tokens + mark, probability))
    return marked


def lexicon(entries: Sequence[Entry]) -> Machine:
    """L: a loop through state 0 for each entry, with the word and its cost on the first arc."""
    sizes = np.array([len(entry.tokens) for entry in entries])
    ilabel = np.array([token for entry in entries for token in entry.tokens])
    firsts, olabel, cost = sizes.cumsum() - sizes, np.zeros_like(ilabel), np.zeros(len(ilabel))
    olabel[firsts] = [entry.word for entry in entries]
    cost[firsts] = [0.0 - math.log(entry.probability) for entry in entries]
    inner = np.ones(len(ilabel), bool)
    inner[firsts] = False
    source = inner.cumsum() * inner
    final = np.append(0, np.full(np.count_nonzero(inner), np.inf))
    return Machine.from_arcs(0, final, source, ilabel, olabel, cost, np.roll(source, -1))


def ctc_topology(blank: int, tokens: Array) -> Machine:
    """T, from frames to tokens: it merges repeats, then drops blanks. A state is the last frame."""
    labels = np.append(blank, tokens)
    if len(labels) ** 2 > limits.EXPANDED_ARCS:
        raise FstlmError(
            f"the CTC topology of {len(tokens):,} tokens has {len(labels) ** 2:,} arcs, and the "
            f"limit is {limits.EXPANDED_ARCS:,}; restrict the model to words with fewer tokens"
        )
    source, target = np.indices((len(labels), len(labels)), np.int32).reshape(2, -1)
    olabel = labels[target] * ((target != source) & (target != 0))
    cost = np.zeros(len(source), np.float32)
    return Machine.from_arcs(0, np.zeros(len(labels)), source, labels[target], olabel, cost, target)


def sorted_arcs(machine: Machine, side: str) -> Machine:
    """With each state's arcs in the order of their `ilabel` or `olabel`, as composition needs."""
    order = np.lexsort((machine.arcs[side], machine.sources()))
    return machine._replace(arcs=frozen(machine.arcs[order]))


def lexicon_grammar(marked_lexicon: Machine, grammar: Machine) -> Machine:
    """LG = min(det(L ∘ G)). It still reads the disambiguation symbols."""
    pynini = import_pynini()
    product = pynini.compose(to_pynini(marked_lexicon), to_pynini(grammar))
    product = pynini.determinize(product, delta=_DELTA)
    # As an unweighted acceptor, so that minimising moves neither words nor costs.
    codes = pynini.EncodeMapper("standard", encode_labels=True, encode_weights=True)
    return from_pynini(product.encode(codes).minimize().decode(codes).arcsort("ilabel"))


def _with_early_words(graph: Machine, backoff: int) -> Machine:
    """Fold each arc that reads a disambiguation symbol and writes a word into the arcs before it.

    Those read the word's last token and write nothing, since the word was still in doubt.
    """
    arcs, sources = graph.arcs, graph.sources()
    is_late = (arcs["ilabel"] >= backoff) & (arcs["olabel"] != 0)
    late = np.flatnonzero(is_late)
    low, high = (np.searchsorted(sources[late], arcs["target"], side) for side in ("left", "right"))
    before = np.repeat(np.arange(len(arcs)), high - low)
    after = late[np.arange(len(before)) + (high - (high - low).cumsum())[before]]
    folded = arcs[after]
    folded["ilabel"] = arcs["ilabel"][before]
    folded["cost"] += arcs["cost"][before]
    arcs, sources = np.append(arcs[~is_late], folded), np.append(sources[~is_late], sources[before])
    columns = (arcs[name] for name in ("ilabel", "olabel", "cost", "target"))
    return Machine.from_arcs(graph.start, graph.final, sources, *columns)


def ctc_graph(topology: Machine, graph: Machine, backoff: int, *, epsilons: bool) -> Machine:
    """TLG = T ∘ LG, with epsilon in place of the disambiguation symbols, which start at `backoff`.

    Args:
        epsilons: Whether arcs may read no frame. Doing without takes more arcs.
    """
    if not epsilons:
        graph = _with_early_words(graph, backoff)
    arcs = graph.arcs.copy()
    arcs["ilabel"][arcs["ilabel"] >= backoff] = 0
    plain = to_pynini(graph._replace(arcs=frozen(arcs)))
    plain = (plain if epsilons else plain.rmepsilon(delta=_DELTA)).arcsort("ilabel")
    return from_pynini(import_pynini().compose(to_pynini(topology), plain).arcsort("ilabel"))
