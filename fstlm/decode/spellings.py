"""How the general decoder spells the source's tokens for the channel, and fills its slots."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from fstlm.errors import FstlmError
from fstlm.fst.labels import Symbols

Spellings = Mapping[str, Sequence[Symbols]]
"""For each word, a list of its spellings."""


class Entry(NamedTuple):
    """One way to say a token."""

    spelling: Symbols
    text: str
    token: str
    cost: float
    """-ln P(text | token)."""


class Scheme(NamedTuple):
    """Words are spelled by the lexicon if there is one, else whole or with their letters."""

    lexicon: Spellings | None
    whole: bool
    separator: str

    def _of_word(self, word: str) -> Sequence[Symbols]:
        if self.lexicon is None:
            return [[word] if self.whole else word]
        if isinstance(spellings := self.lexicon.get(word, ()), str) or not all(spellings):
            raise FstlmError(
                f"the lexicon gives {spellings!r} for {word!r}; give a list of spellings, "
                "each a string or a list of symbols, and none empty"
            )
        return spellings

    def word(self, token: str) -> list[Entry]:
        """Nothing, if the lexicon lacks it."""
        return [Entry(spelling, token, token, 0.0) for spelling in self._of_word(token)]

    def filling(self, slot: str, text: str, cost: float) -> list[Entry]:
        """A phrase in a slot, with every choice of spellings for its words."""
        entries = []
        for choice in product(*map(self._of_word, text.split(" "))):
            spelling = [symbol for word in choice for symbol in (*self.separator, *word)]
            entries.append(Entry(spelling[len(self.separator) :], text, slot, cost))
        return entries

    def listed(self, slot: str, texts: Iterable[str] | Mapping[str, float]) -> list[Entry]:
        """The fillings of a slot, each with its share of the weight."""
        weights = dict(texts) if isinstance(texts, Mapping) else dict.fromkeys(texts, 1.0)
        usable = all(text and 0 < weight < math.inf for text, weight in weights.items())
        if isinstance(texts, str) or not weights or not usable:
            raise FstlmError(
                f"the slot {slot} needs a list of strings, none empty, with weights above 0 if any"
            )
        total, entries = sum(weights.values()), []
        for text, weight in weights.items():
            if not (found := self.filling(slot, text, math.log(total / weight))):
                raise FstlmError(f"the lexicon lacks a word of {text!r}, in {slot}; add it")
            entries += found
        return entries
