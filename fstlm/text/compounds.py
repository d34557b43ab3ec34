"""Words that a language makes freely by running others together, as German does."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fstlm import limits
from fstlm.store import Part

BEGIN, MIDDLE, END = 1, 2, 4
"""The places in a compound where a piece may stand."""


@dataclass(frozen=True, eq=False)
class Compounds:
    """The pieces that compounds are made of.

    Attributes:
        places: For each piece, the sum of the places that it may take.
    """

    places: Mapping[str, int]

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.places), default=0)

    def pieces(self, word: str) -> list[str]:
        """Two or more pieces that spell the word, or none if it is no compound."""
        if len(word) > limits.WORD_CHARS:
            return []
        get, reached = self.places.get, {0: list[str]()}
        for start in range(len(word)):
            if (before := reached.get(start)) is None:
                continue
            if start and get(word[start:], 0) & END:
                return [*before, word[start:]]
            place = MIDDLE if start else BEGIN
            for stop in range(start + 1, min(len(word), start + self._longest + 1)):
                if get(piece := word[start:stop], 0) & place:
                    reached.setdefault(stop, [*before, piece])
        return []

    def to_part(self) -> Part:
        text = json.dumps(dict(self.places), ensure_ascii=False)
        return Part("compounds", arrays={"places": np.frombuffer(text.encode(), np.uint8)})

    @classmethod
    def from_part(cls, part: Part) -> Compounds:
        places = json.loads(part.array("places", np.uint8).tobytes())
        return cls({piece: int(place) for piece, place in places.items()})
