"""The graphs' input labels: 0 is epsilon, and the recogniser's column c is label c + 1."""

import json
import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe, read_lines, suffix
from fstlm.fst.symbols import read_symbols
from fstlm.speech.labels import BLANKS
from fstlm.text.tokenizers import SPACE

EPSILON, BLANK = "<eps>", "<blk>"
RESERVED = re.compile(rf"{EPSILON}|#\d+")
"""Epsilon and the disambiguation symbols."""


class Tokens(NamedTuple):
    names: list[str]
    """The symbol of each label, from epsilon."""
    blank: int
    """Its label."""


def _numbered(path: StrPath, names: dict[int, str]) -> list[str]:
    if missing := [column for column in range(len(names)) if column not in names]:
        raise FstlmError(
            f"{describe(path)} has no label numbered {missing[0]}; number them from 0, with no gap"
        )
    return [names[column] for column in range(len(names))]


def read_labels(path: StrPath, encoding: str = "utf-8") -> list[str]:
    """A recogniser's labels by column, from vocab.json, `label number` lines, or one on a line."""
    lines = [line for _, line in read_lines(path, encoding)]
    if suffix(path) != ".json":
        if len(" ".join(lines).split()) > sum(map(bool, map(str.strip, lines))):
            return _numbered(path, read_symbols(path, encoding))
        return [line.strip() or " " for line in lines if line]
    try:
        found = json.loads("\n".join(lines))
    except (ValueError, RecursionError) as error:
        raise FstlmError(f"{describe(path)} is not JSON: {error}") from error
    if isinstance(found, dict) and all(isinstance(column, int) for column in found.values()):
        return _numbered(path, {column: name for name, column in found.items()})
    if isinstance(found, list) and all(isinstance(name, str) for name in found):
        return found
    raise FstlmError(f"{describe(path)} should list the labels, or map each to its column")


def _blank_column(labels: list[str], blank: str | None) -> int:
    if blank in labels:
        return labels.index(blank)
    lowered = [label.lower() for label in labels]
    if blank is None and (known := [name for name in BLANKS if name in lowered]):
        return lowered.index(known[0])
    problem = "none is known as a blank" if blank is None else f"the blank {blank!r} is not one"
    raise FstlmError(f"of the labels, {problem}; name the blank with --blank")


def number_tokens(
    used: Collection[str], labels: StrPath | Sequence[str] | None, blank: str | None, encoding: str
) -> Tokens:
    """Follow the recogniser's labels. Without any, the blank is first, then `used`, sorted."""
    if labels is None:
        labels = [blank := blank or BLANK, *sorted({*used} - {blank})]
    listed = read_labels(labels, encoding) if isinstance(labels, str | os.PathLike) else [*labels]
    # A table made for a graph has disambiguation symbols, and epsilon unless that is its blank.
    while listed and RESERVED.fullmatch(listed[-1]):
        listed.pop()
    column = _blank_column(listed, blank)
    if listed[0] == EPSILON and column:
        listed, column = listed[1:], column - 1
    if listed[column] in ("", EPSILON):
        listed[column] = BLANK
    names, seen = [SPACE if name == " " else name for name in listed], set()
    for name in names:
        if name in seen or RESERVED.fullmatch(name):
            raise FstlmError(f"the token {name!r} is repeated or reserved; give it another name")
        seen.add(name)
    if lacking := sorted({*used} - (seen - {names[column]})):
        alike = lacking[0].casefold() in {name.casefold() for name in seen - {lacking[0]}}
        raise FstlmError(
            f"{len(lacking):,} token(s) of the lexicon or --silence are not labels, or are the "
            f"blank: {' '.join(lacking[:20])}; use the other labels" + ", in their case" * alike
        )
    return Tokens([EPSILON, *names], column + 1)
