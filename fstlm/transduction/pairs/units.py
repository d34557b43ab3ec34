"""A model's units, and the lattice of those that can read an input."""

import json
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from fstlm.channel.alignment import Unit
from fstlm.channel.edits import base_letter
from fstlm.fst.compose import EPSILON, Lattice
from fstlm.jit import Array
from fstlm.store import Part, expect
from fstlm.text.vocabulary import EOS, SPECIALS, UNK

SEPARATORS = {"chars": "", "whitespace": " "}
"""The ways to split a side into symbols, and what stands between the symbols in text."""

FIRST_UNIT = len(SPECIALS)
"""Units are numbered as the words of the joint n-gram model are."""

END = "\n"
"""Follows each line of an input. It is never a symbol."""

LONGEST_RUN = 4
"""The most units in a row that the search lets read nothing."""


def split(text: str, tokens: str) -> tuple[str, ...]:
    """The symbols of a line. Among characters, a run of white space is one space."""
    words = unicodedata.normalize("NFC", text).replace("\0", " ").split()
    return tuple(" ".join(words) if tokens == "chars" else words)


class Matches(NamedTuple):
    """Where units can read an input. Each array has an item for each match."""

    places: Array
    """The index of the first symbol that is read."""
    units: Array
    """UNK for a symbol that no unit reads alone, and EOS for END."""


class Units:
    """The (input chunk, output chunk) pairs that a joint n-gram model is made of.

    Attributes:
        listed: By number. The special words come first, with empty chunks.
        tokens: How inputs and outputs are split: two keys of SEPARATORS.
        runs: How many units in a row may have an empty input, and how many an empty output.
        copies: Whether symbols mostly stand for themselves, so that an unknown one should too.
    """

    def __init__(
        self, units: Sequence[Unit], tokens: Sequence[str], runs: Sequence[int], copies: bool
    ) -> None:
        self.listed: list[Unit] = [((), ())] * FIRST_UNIT + list(units)
        self.tokens, self.runs, self.copies = list(tokens), list(runs), copies
        self.sizes = np.array([1] * FIRST_UNIT + [len(read) for read, _ in units])
        readers: dict[tuple[str, ...], list[int]] = {(END,): [EOS]}
        for number, (read, _) in enumerate(units, FIRST_UNIT):
            readers.setdefault(read, []).append(number)
        self.groups = {read: group for group, read in enumerate(readers, 1)}
        """A number for each input chunk. Group 0 stands for an unknown symbol."""
        self.members = np.array([UNK, *chain.from_iterable(readers.values())])
        """The units of each group in turn."""
        self.first = np.cumsum([0, 1, *map(len, readers.values())])
        """Group g has the members from `first[g]` to `first[g + 1]`."""
        self.alone = {read[0]: group for read, group in self.groups.items() if len(read) == 1}
        """The group of each symbol that some unit reads alone."""
        self._known = frozenset(self.alone)

    def inverted(self) -> Units:
        swapped = [(written, read) for read, written in self.listed[FIRST_UNIT:]]
        return Units(swapped, self.tokens[::-1], self.runs[::-1], self.copies)

    @cached_property
    def is_edit(self) -> Array:
        return np.array([read != written for read, written in self.listed])

    @cached_property
    def output_sizes(self) -> Array:
        return np.array([len(written) for _, written in self.listed])

    @cached_property
    def output_keys(self) -> Array:
        """The same number for units that write the same chunk, and -1 for an empty one."""
        keys: dict[tuple[str, ...], int] = {(): -1}
        return np.array([keys.setdefault(written, len(keys)) for _, written in self.listed])

    def symbols(self, line: str) -> Sequence[str]:
        """An input's symbols. Unless unknown ones are copied, a known look-alike takes their place.

        That is the symbol in the other case, or else without its accents.
        """
        symbols = split(line, self.tokens[0])
        if self.copies or self._known.issuperset(symbols):
            return symbols
        return [known for symbol in symbols for known in self._stand_in(symbol)]

    def _stand_in(self, symbol: str) -> Sequence[str]:
        for form in symbol, "".join(map(base_letter, symbol)):
            for cased in form, form.casefold(), form.upper():
                if (symbols := split(cased, self.tokens[0])) and self._known.issuperset(symbols):
                    return symbols
        return [symbol]

    def groups_of(self, symbols: Sequence[str]) -> Array:
        """The group of each symbol on its own."""
        return np.array([self.alone.get(symbol, 0) for symbol in symbols], np.int64)

    def matches(self, symbols: Sequence[str], alone: Array) -> Matches:
        """Every unit that fits at every place, those that read one symbol first and in order.

        Args:
            symbols: Lines, each followed by END.
            alone: Their `groups_of`.
        """
        places, groups, text = [np.arange(len(symbols))], [alone], tuple(symbols)
        for size in sorted(set(self.sizes.tolist()) - {1}):
            found = np.array([self.groups.get(text[i : i + size], 0) for i in range(len(text))])
            if size == 0:  # An empty line stays empty.
                is_end = alone == self.alone[END]
                found[is_end & np.roll(is_end, 1)] = 0
            places.append(np.flatnonzero(found))
            groups.append(found[places[-1]])
        starts = self.first[every := np.concatenate(groups)]
        counts = self.first[every + 1] - starts
        members = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        return Matches(np.repeat(np.concatenate(places), counts), self.members[members])

    def lattice(self, matches: Matches, labels: Array, costs: Array, length: int) -> Lattice:
        """An arc for each match, tagged with its index, over an input of this length.

        Each place has a node for each step of a run of units that read nothing, so there is no
        cycle. Arcs that cut a run short have the tag -1.
        """
        run, sizes = self.runs[0], self.sizes[matches.units]
        nodes, tags = matches.places * (run + 1), np.arange(len(sizes))
        reading, empty, every = sizes > 0, sizes == 0, np.arange(length) * (run + 1)
        targets = nodes + sizes * (run + 1)
        blocks = [[column[reading] for column in (nodes + run, targets, labels, costs, tags)]]
        for step in range(run):
            at = nodes + step
            blocks.append([column[empty] for column in (at, at + 1, labels, costs, tags)])
            blocks.append([*np.broadcast_arrays(every + step, every + run, EPSILON, 0.0, -1)])
        columns = map(np.concatenate, zip(*blocks, strict=True))
        return Lattice.from_arcs(length * (run + 1) + 1, *columns)

    def to_part(self) -> Part:
        chunks = np.frombuffer(json.dumps(self.listed[FIRST_UNIT:]).encode(), np.uint8)
        settings = {"tokens": self.tokens, "runs": self.runs, "copies": self.copies}
        return Part("units", settings, {"chunks": chunks})

    @classmethod
    def from_part(cls, part: Part) -> Units:
        chunks = json.loads(part.array("chunks", np.uint8).tobytes())
        units = cls([(tuple(read), tuple(written)) for read, written in chunks], **part.settings)
        symbols = set(chain.from_iterable(chain.from_iterable(chunks)))
        expect(all(s and isinstance(s, str) and s != END for s in symbols), "a bad symbol")
        expect(len(units.tokens) == 2 and SEPARATORS.keys() >= set(units.tokens), "bad tokens")
        is_run = [type(run) is int and 0 <= run <= LONGEST_RUN for run in units.runs]
        expect(is_run == [True, True], "bad runs")
        return units
