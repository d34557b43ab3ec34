"""Pronunciation lexicons, as Kaldi, k2, flashlight and CMUdict write them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe
from fstlm.text.tables import read_table

Pronunciations = Mapping[str, Iterable[str | Sequence[str]]]
"""The pronunciations of each word: lists of tokens, or strings with spaces between them."""

_SHAPE = "a word and then its tokens, as in: cat K AE T"
_HEADINGS = {"word", "pronunciation", "phones", "phonemes", "tokens", "spelling", "probability"}
_PROBABILITY = re.compile(r"(1(\.0*)?|0?[.,]\d+|\d(\.\d+)?[eE]-\d+)")


class Pronunciation(NamedTuple):
    word: str
    tokens: tuple[str, ...]
    probability: float = 1.0


def _fields(cells: list[str]) -> list[str]:
    """Without CMUdict's number after a word, as in `read(2)`, or its comment after the tokens."""
    word, *tokens = [field for cell in cells for field in cell.split(" ") if field] or [""]
    if "#" in tokens[1:-1] and "#" not in word:
        tokens = tokens[: tokens.index("#", 1)]
    return [re.sub(r"(?<=.)\(\d+\)$", "", word), *tokens]


def read_pronunciations(path: StrPath, encoding: str = "utf-8") -> list[Pronunciation]:
    """Read a word and its tokens on each line. A word may have several lines.

    If every word is followed by a probability, as in Kaldi's lexiconp.txt, that is its line's.
    """
    columns = range(1, limits.LINE_CHARS)
    rows = read_table(path, _SHAPE, columns, headings=_HEADINGS, encoding=encoding).rows
    lines = [(place, _fields(cells)) for place, cells in rows if not cells[0].startswith(";;;")]
    if not lines:
        raise FstlmError(f"{describe(path)} is empty; each line should be {_SHAPE}")
    weighted = all(len(fields) > 2 and _PROBABILITY.fullmatch(fields[1]) for _, fields in lines)
    found = []
    for place, (word, *tokens) in lines:
        probability = float(tokens.pop(0).replace(",", ".")) if weighted else 1.0
        if not tokens or not probability:
            problem = "probability 0" if tokens else "no tokens"
            raise FstlmError(f"{place}: {word[:60]!r} has {problem}; a line is {_SHAPE}")
        found.append(Pronunciation(word, tuple(tokens), probability))
    return found


def list_pronunciations(
    lexicon: StrPath | Pronunciations, encoding: str = "utf-8"
) -> list[Pronunciation]:
    """Those of a file, or those given."""
    if not isinstance(lexicon, Mapping):
        return read_pronunciations(lexicon, encoding)
    found = [
        Pronunciation(word, tuple(way.split() if isinstance(way, str) else way))
        for word, ways in lexicon.items()
        for way in ([ways] if isinstance(ways, str) else ways)
    ]
    if silent := [word for word, tokens, _ in found if not tokens]:
        raise FstlmError(f"{silent[0]!r} has an empty pronunciation; give its tokens, or remove it")
    return found
