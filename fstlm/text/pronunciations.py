"""Pronunciation lexicons, as Kaldi, k2, flashlight and CMUdict write them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe
from fstlm.text.tables import read_table

Pronunciations = Mapping[str, Iterable[str | Sequence[str]]]
"""The pronunciations of each word: lists of tokens, or strings with spaces between them."""

_SHAPE = "a word and then its tokens, as in: cat K AE T"
_HEADINGS = {"word", "pronunciation", "phones", "phonemes", "tokens", "spelling", "probability"}
_DECIMAL = re.compile(r"\d*[.,]\d+([eE][-+]?\d+)?|\d[eE]-\d+")


class Pronunciation(NamedTuple):
    word: str
    tokens: tuple[str, ...]
    probability: float = 1.0


def _fields(cells: list[str]) -> list[str]:
    """Without CMUdict's number after a word, as in `read(2)`, or its comment after the tokens."""
    word, _, rest = " ".join(cells).partition(" ")
    tokens = rest.split()
    if "#" in tokens[1:-1] and "#" not in word:
        tokens = tokens[: tokens.index("#", 1)]
    return [re.sub(r"(?<=.)\(\d+\)$", "", word), *tokens]


def _probability(place: str, field: str) -> float:
    with suppress(ValueError):
        if 0 < (value := float(field.replace(",", "."))) <= 1:
            return value
    raise FstlmError(
        f"{place}: other lines have a probability after the word, and {field[:60]!r} is not one; "
        "give a number above 0 and at most 1"
    )


def read_pronunciations(path: StrPath, encoding: str = "utf-8") -> list[Pronunciation]:
    """Read a word and its tokens on each line. A word may have several lines.

    If most words are followed by a probability, as in Kaldi's lexiconp.txt, all have to be.
    """
    columns = range(1, limits.LINE_CHARS)
    rows = read_table(path, _SHAPE, columns, headings=_HEADINGS, encoding=encoding).rows
    lines = [(place, _fields(cells)) for place, cells in rows if not cells[0].startswith(";;;")]
    if not lines:
        raise FstlmError(f"{describe(path)} is empty; each line should be {_SHAPE}")
    seconds = [fields[1] for _, fields in lines if len(fields) > 2]
    weighted = 2 * sum(each == "1" or bool(_DECIMAL.fullmatch(each)) for each in seconds) > len(
        lines
    )
    found = []
    for place, (word, *tokens) in lines:
        if len(tokens) <= weighted:
            raise FstlmError(f"{place}: {word[:60]!r} has no tokens; a line is {_SHAPE}")
        probability = _probability(place, tokens.pop(0)) if weighted else 1.0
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
