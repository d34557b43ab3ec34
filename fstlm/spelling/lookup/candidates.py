"""What a finder is asked, and what it answers."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from fstlm.jit import Array, frozen
from fstlm.store import Part, expect

LETTERS, BY_EAR, WHOLE_WORD, DOUBLED = range(4)
"""Routes: which part of the channel makes a mistake. A doubled word is no part of it."""

GAP = "\x1f"
"""Stands for a space inside one typed form."""

QUERY = np.dtype(
    [
        ("entry", "i4"),  # the typed form's own, which is no candidate; or negative
        ("hint", "i4"),  # an entry to try whatever it looks like, or 0
        ("prior", "f4"),  # the cost without context of keeping the form
        ("margin", "f4"),  # how far behind the best reading, kept or not, a candidate may be
        ("dear", "f4"),  # if the best costs more than this, the search goes wider
        ("most", "i4"),  # candidates wanted; 0 to try the hint alone
    ]
)
"""One typed form. Costs are the channel's plus the words' priors, in nats."""

CANDIDATE = np.dtype(
    [
        ("entry", "i4"),
        ("second", "i4"),  # further words, if the form is split; else 0
        ("third", "i4"),
        ("cost", "f4"),  # through the channel
        ("excess", "f4"),  # that, plus its words' priors, less the typed form's
        ("distance", "u2"),  # single edits
        ("route", "u2"),
    ]
)


class Candidates(NamedTuple):
    """A list for each form, least excess first: `items[first[n] : first[n + 1]]`."""

    first: Array
    items: Array

    @classmethod
    def in_turn(cls, parts: Iterable[Candidates]) -> Candidates:
        listed = list(parts)
        first = np.cumsum(np.concatenate([[0], *(np.diff(part.first) for part in listed)]))
        items = np.concatenate([np.empty(0, "u1"), *(part.items.view("u1") for part in listed)])
        return cls(frozen(first.astype(np.int32)), frozen(items.view(CANDIDATE)))

    def to_part(self) -> Part:
        return Part("candidates", arrays={"first": self.first, "items": self.items.view(np.int32)})

    @classmethod
    def from_part(cls, part: Part, entries: int) -> Candidates:
        first, numbers = part.array("first", np.int32), part.array("items", np.int32)
        items = numbers.view(CANDIDATE)
        expect(first[0] == 0 and first[-1] == len(items), "candidates are missing")
        expect((np.diff(first) >= 0).all(), "a list of candidates runs backwards")
        for name in ("entry", "second", "third"):
            expect(items[name].view(np.uint32).max(initial=0) < entries, "a candidate is no word")
        return cls(first, items)


NO_CANDIDATES = Candidates.in_turn([])


class Finder(Protocol):
    def find(self, lines: bytes, queries: Array) -> Candidates:
        """The candidates of folded forms, each followed by a line feed, with a QUERY for each."""
