"""The probability that a word which the corrector does not know was meant.

It is the likeliest of three stories: it was spelled letter by letter, under a character n-gram
model; it is a known word with an affix; or it is two known words run together.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fstlm.decode.letter_model import LetterModel
from fstlm.jit import Array, inline, kernel
from fstlm.spelling.model.words import UNKNOWN, Words
from fstlm.store import Part, expect
from fstlm.text.scanning import NEWLINE, padded, text_size, token_end, token_key
from fstlm.text.vocabulary import Vocabulary, number_of

_NEW_WORD = 4.0
"""The cost of meeting any unknown word."""

LIKELIEST = 17.0
"""No word that was never met costs less than this, however small the corpus."""

_STEM = 11.0
"""Common words are no likelier than this to be built on: their derivatives are already known."""

_INFLECTION = 3.0
"""A suffix that costs less than this is taken for an inflection."""

_SHORTEST_STEM, _LONGEST_AFFIX, _AFFIXES = 4, 6, 120
_PREFIX, _SUFFIX = 0, 1


class Parts(NamedTuple):
    """A vocabulary as kernels take it, with what is known of each word."""

    slots: Array
    spellings: Array
    values: Array


@inline
def _part(
    words: Parts, affixes: Parts, text: Array, start: int, end: int, side: int
) -> tuple[float, float]:
    """The cost of a stretch of text as a stem, and as an affix on this side."""
    key, stem, affix = token_key(text, start, end), np.inf, np.inf
    if end - start >= _SHORTEST_STEM:
        number = number_of(words.slots, words.spellings, key, text, start, end)
        if number >= 0 and words.values[number].word_class != UNKNOWN:
            stem = max(words.values[number].prior, _STEM)
    number = number_of(affixes.slots, affixes.spellings, key, text, start, end)
    return stem, affixes.values[number, side] if number >= 0 else affix


@inline
def _is_ending(affixes: Parts, text: Array, start: int) -> bool:
    end = token_end(text, start)
    if end == start:
        return True
    number = number_of(
        affixes.slots, affixes.spellings, token_key(text, start, end), text, start, end
    )
    return number >= 0 and affixes.values[number, _SUFFIX] < _INFLECTION


@inline
def is_inflection(affixes: Parts, text: Array, start: int, other: Array, other_start: int) -> bool:
    """Whether two words differ only in endings that very many words take."""
    same = 0
    while text[start + same] == other[other_start + same] and text[start + same] != NEWLINE:
        same += 1
    if same < _SHORTEST_STEM - 1:
        return False
    return _is_ending(affixes, text, start + same) and _is_ending(
        affixes, other, other_start + same
    )


@kernel
def _built_costs(text: Array, words: Parts, affixes: Parts, compound: float, costs: Array) -> None:
    """Lower the cost of each line to that of its best split in two."""
    start = line = 0
    while start < text_size(text):
        end = token_end(text, start)
        for cut in range(start + 1, end):
            first, prefix = _part(words, affixes, text, start, cut, _PREFIX)
            if min(first, prefix) < np.inf:
                second, suffix = _part(words, affixes, text, cut, end, _SUFFIX)
                built = min(prefix + second, first + suffix, first + second + compound)
                costs[line] = min(costs[line], built)
        start, line = end + 1, line + 1


@dataclass(frozen=True, eq=False)
class UnknownWords:
    """What new words tend to look like.

    Attributes:
        affix_costs: For each affix, -ln of the share of words with it as a prefix, and a suffix.
        compound: -ln of the share of words that are two others.
    """

    letters: LetterModel
    affixes: Vocabulary
    affix_costs: Array
    compound: float

    @classmethod
    def learn(cls, words: Sequence[str], order: int = 4) -> UnknownWords:
        """From distinct folded words. New words resemble rare ones, so each counts once."""
        letters = LetterModel.learn(words, order)
        stems = {word for word in words if len(word) >= _SHORTEST_STEM}
        counts: Counter[tuple[str, int]] = Counter()
        compounds = 0
        for word in words:
            for cut in range(1, len(word)):
                first, second = word[:cut], word[cut:]
                if first in stems and len(second) <= _LONGEST_AFFIX:
                    counts[second, _SUFFIX] += 1
                if second in stems and 1 < cut <= _LONGEST_AFFIX:
                    counts[first, _PREFIX] += 1
                compounds += first in stems and second in stems
        common = [(affix, count) for affix, count in counts.most_common(_AFFIXES) if count > 2]
        affixes = Vocabulary(text for (text, _), _ in common)
        costs = np.full((len(affixes), 2), np.inf, np.float32)
        for (text, side), count in common:
            costs[affixes.index(text), side] = math.log(len(words) / count)
        return cls(letters, affixes, costs, math.log((len(words) + 100) / (compounds + 1)))

    @property
    def affix_parts(self) -> Parts:
        return Parts(self.affixes.slots, self.affixes.spellings, self.affix_costs)

    def priors(self, unknown: list[str], words: Words) -> tuple[Array, Array]:
        """-ln P(word) without context for each folded word, and what its letters alone cost."""
        spelled = self.letters.costs(unknown)
        known = Parts(words.vocabulary.slots, words.vocabulary.spellings, words.entries)
        costs, text = spelled.copy(), padded("\n".join(unknown).encode())
        _built_costs(text, known, self.affix_parts, self.compound, costs)
        return np.maximum(costs + _NEW_WORD, LIKELIEST), spelled

    def to_part(self) -> Part:
        parts = {"letters": self.letters.to_part(), "affixes": self.affixes.to_part()}
        return Part("unknown", {"compound": self.compound}, {"costs": self.affix_costs}, parts)

    @classmethod
    def from_part(cls, part: Part) -> UnknownWords:
        affixes, costs = Vocabulary.from_part(part.parts["affixes"]), part.array("costs", "f4", 2)
        expect(costs.shape == (len(affixes), 2), "affixes are missing")
        letters = LetterModel.from_part(part.parts["letters"])
        return cls(letters, affixes, costs.copy(), float(part.settings["compound"]))
