"""The habits of a written language that decide where its words end, and which are left alone."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

VOWELS = "aeiouyаеиоуыэюяαεηιουω"
"""Of the Latin, Cyrillic and Greek alphabets, without their accents."""

_CONSONANTS = "bcdfghjklmnpqrstvwxz" + "бвгджзклмнпрстфхцчшщ" + "βγδζθκλμνξπρστφχψ"
_COMMON, _HABIT, _NOUNS = 1e-3, 5e-3, 0.12
"""Shares of running words: of one common word, of a habit, and of the capitalised words in a
language that capitalises its nouns."""


class Orthography(NamedTuple):
    """The defaults assume nothing of a language."""

    consonants: str = ""
    """Up to three of these before a period are an abbreviation, which ends no sentence."""
    labels: str = ""
    """Letters that, alone, are a label or a variable and no word."""
    clips: bool = False
    """Whether an apostrophe after a word stands for its last letters, as in goin'."""
    elides: bool = False
    """Whether an apostrophe always ends a word, as in l'eau, and so clips it."""
    capital_nouns: bool = False
    """Whether common nouns are capitalised, so that a capital does not mark a name."""

    @classmethod
    def of(cls, counts: Mapping[str, float], capitalised: float = 0.0) -> Orthography:
        """From how often each word is used, in lower case.

        Args:
            capitalised: The share of running words that have a capital in mid-sentence.
        """
        total, habits = sum(counts.values()), defaultdict[str, float](float)
        for word, count in counts.items():
            first, apostrophe, rest = word.partition("'")
            if apostrophe:
                habits["elided" if len(first) <= 2 < len(rest) else "clipped"] += count
            elif 1 < len(word) <= 3 and not word.strip(_CONSONANTS):
                habits["no vowel"] += count
        letters = sorted(filter(str.isalpha, {*"".join(counts), *_CONSONANTS}))
        # An elision leaves one or two letters. In English, what is short follows the apostrophe.
        elides = habits["elided"] > max(_HABIT * total, habits["clipped"])
        return cls(
            consonants=_CONSONANTS if habits["no vowel"] < 2 * _HABIT * total else "",
            labels="".join(c for c in letters if counts.get(c, 0) < _COMMON * total),
            clips=elides or habits["clipped"] > _COMMON * total,
            elides=elides,
            capital_nouns=bool(capitalised > _NOUNS),
        )


ENGLISH = Orthography("bcdfghjklmnpqrstvwxz'", "bcdfghjklmnpqrstvwxz", clips=True)
