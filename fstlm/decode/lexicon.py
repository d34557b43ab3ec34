"""L: a trie that spells entries, with what the search needs to know about each node's future."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fstlm.decode.alphabet import Alphabet, bit, place_of
from fstlm.fst.labels import Symbols, labels_of
from fstlm.fst.machine import Machine
from fstlm.jit import Array, i64, inline, kernel
from fstlm.store import Part, expect

NODE = np.dtype(
    [
        ("children", "i8"),  # the bits of their letters
        ("below", "i8"),  # the bits of all letters further down
        ("first_child", "i4"),
        ("first_entry", "i4"),
        ("cheapest", "f4"),  # the lowest prior here or further down
        ("shortest", "u1"),  # the fewest and the most letters to an entry
        ("longest", "u1"),
        ("ends", "?"),  # whether an entry ends here
        ("opaque", "?"),  # whether its symbols are not letters, but phonemes, say
    ],
    align=True,
)
FAR = 255


class Trie(NamedTuple):
    """Nodes are numbered breadth first, from the root, 0. One more closes the last one's ranges."""

    nodes: Array
    letters: Array
    """The letter that leads into each node."""
    entries: Array
    """Those that end at each node, node after node."""
    priors: Array
    """For each entry, its cost without any context. It guides the beam, and is in no path."""


@inline
def child_of(trie: Trie, number: int, letter: int) -> int:
    """The node that a letter leads to from a node, or -1."""
    node, stop = trie.nodes[number], trie.nodes[number + 1].first_child
    return place_of(letter, node.children, trie.letters, i64(node.first_child), stop)


@kernel
def _look_ahead(trie: Trie, children: Array, entries: Array, opaque: int) -> None:
    """Fill in the nodes from their counts of children and entries.

    Below the letter `opaque`, symbols do not stand for themselves, so any letter may come.
    """
    nodes, size = trie.nodes, len(children)
    nodes[0].first_child, nodes[0].first_entry, nodes[0].opaque = 1, 0, False
    for number in range(size):
        node, following = nodes[number], nodes[number + 1]
        following.first_child = node.first_child + children[number]
        following.first_entry = node.first_entry + entries[number]
        for child in range(node.first_child, following.first_child):
            nodes[child].opaque = node.opaque or trie.letters[child] == opaque
    for number in range(size - 1, -1, -1):
        node, following = nodes[number], nodes[number + 1]
        node.ends, node.children, node.cheapest = entries[number] > 0, 0, np.inf
        node.below, node.shortest, node.longest = -i64(node.opaque), FAR * (not node.ends), 0
        for i in range(node.first_entry, following.first_entry):
            node.cheapest = min(node.cheapest, trie.priors[trie.entries[i]])
        for child in range(node.first_child, following.first_child):
            node.children |= bit(trie.letters[child])
            node.below |= bit(trie.letters[child]) | nodes[child].below
            node.cheapest = min(node.cheapest, nodes[child].cheapest)
            node.shortest = min(node.shortest, nodes[child].shortest + 1)
            node.longest = max(node.longest, min(nodes[child].longest + 1, FAR))


def narrowed(values: Array) -> Array:
    """Non-negative integers in the smallest type that holds them."""
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def widened(part: Part, name: str, below: int = 2**31) -> Array:
    """The inverse of `narrowed`, as int32, checking the range."""
    values = part.arrays[name]
    expect(values.dtype.kind == "u" and values.ndim == 1, f"{name} has the wrong type")
    expect(not len(values) or int(values.max()) < below, f"{name} is out of range")
    return values.astype(np.int32)


class Lexicon:
    """Spellings of numbered entries. An entry may have several, and entries may share one.

    Whatever separates words, usually a space, is the last symbol of each spelling.
    """

    def __init__(
        self, alphabet: Alphabet, shape: Sequence[Array], priors: Array, opaque: int = 0
    ) -> None:
        """`shape` is each node's letter, its numbers of children and entries, and the entries."""
        letters, children, counts, entries = (
            column.astype(np.int32, copy=False) for column in shape
        )
        self.alphabet, self._opaque = alphabet, opaque
        nodes = np.empty(len(letters) + 1, NODE)
        self.trie = Trie(nodes, letters, entries, np.maximum(priors, 0).astype(np.float32))
        _look_ahead(self.trie, children, counts, int(alphabet.letters(np.array(opaque))))

    @classmethod
    def of(
        cls,
        spellings: Sequence[Symbols],
        priors: Array,
        entries: Array | None = None,
        *,
        opaque: str = "\0",
    ) -> Lexicon:
        """Build the trie.

        Args:
            entries: The entry of each spelling. By default they are numbered in order.
            opaque: A first symbol after which a spelling is not in letters, but phonemes, say.
        """
        plain = all(isinstance(spelling, str) for spelling in spellings)
        symbols = "".join(spellings) if plain else [s for one in spellings for s in one]  # type: ignore[arg-type]
        labels = labels_of(symbols)
        alphabet = Alphabet.by_frequency(labels)
        letters = alphabet.letters(labels)
        sizes = np.fromiter(map(len, spellings), np.int64, len(spellings))
        starts, at = np.cumsum(sizes) - sizes, np.zeros(len(sizes), np.int64)
        levels, count, active = [np.zeros(1, np.int64)], 1, np.arange(len(sizes))
        for depth in range(sizes.max(initial=0)):
            active = active[sizes[active] > depth]
            keys = at[active] << 32 | letters[starts[active] + depth]
            distinct, numbers = np.unique(keys, return_inverse=True)
            at[active], count = numbers + count, count + len(distinct)
            levels.append(distinct)
        keys = np.concatenate(levels)
        entries = np.arange(len(sizes)) if entries is None else entries
        ends = np.unique((at << 32 | entries)[sizes > 0])
        children = np.bincount(keys[1:] >> 32, minlength=count)
        counts = np.bincount(ends >> 32, minlength=count)
        shape = keys & 0xFFFFFFFF, children, counts, ends & 0xFFFFFFFF
        return cls(alphabet, shape, priors, ord(opaque))

    def with_priors(self, priors: Array) -> Lexicon:
        return Lexicon(self.alphabet, self._shape(), priors, self._opaque)

    def spellings(self) -> Iterator[tuple[int, str]]:
        """Each entry with each of its spellings."""
        letters, children, counts, entries = self._shape()
        symbols, nodes, spelled = ["", *self.alphabet.symbols()], np.arange(len(letters)), [""]
        for parent, letter in zip(
            np.repeat(nodes, children).tolist(), letters[1:].tolist(), strict=True
        ):
            spelled.append(spelled[parent] + symbols[letter])
        return zip(entries.tolist(), (spelled[n] for n in np.repeat(nodes, counts)), strict=True)

    def _shape(self) -> list[Array]:
        nodes, letters, entries, _ = self.trie
        return [letters, np.diff(nodes["first_child"]), np.diff(nodes["first_entry"]), entries]

    def machine(self, outputs: Array, costs: Array) -> Machine:
        """L, from spellings to any number of entries, each with this label and cost."""
        letters, children, counts, entries = self._shape()
        states = np.arange(len(letters))
        spell, emit = np.zeros(len(letters) - 1, np.int32), np.zeros(len(entries), np.int32)
        return Machine.from_arcs(
            0,
            np.where(states == 0, 0, np.inf),
            np.concatenate([np.repeat(states, children), np.repeat(states, counts)]),
            np.concatenate([self.alphabet.labels[letters[1:]], emit]),
            np.concatenate([spell, outputs[entries]]),
            np.concatenate([spell, costs[entries]]),
            np.concatenate([states[1:], emit]),
        )

    def to_part(self) -> Part:
        names = ("letters", "children", "entry_counts", "entries", "alphabet")
        columns = map(narrowed, [*self._shape(), self.alphabet.labels])
        return Part("lexicon", {"opaque": self._opaque}, dict(zip(names, columns, strict=True)))

    @classmethod
    def from_part(cls, part: Part, priors: Array) -> Lexicon:
        alphabet = Alphabet(widened(part, "alphabet", 0x110000))
        letters, children = widened(part, "letters", len(alphabet)), widened(part, "children")
        counts, entries = widened(part, "entry_counts"), widened(part, "entries", len(priors))
        expect(len(letters) == len(children) == len(counts) == children.sum() + 1, "a bad trie")
        expect((np.cumsum(children)[:-1] > np.arange(len(letters) - 1)).all(), "a cyclic trie")
        expect(counts.sum() == len(entries), "a trie's entries are missing")
        return cls(alphabet, (letters, children, counts, entries), priors, part.settings["opaque"])
