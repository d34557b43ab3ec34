"""Training pairs, from a file of `a TAB b` lines or from Python."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from fstlm.errors import FstlmError, warn
from fstlm.files import StrPath, describe, read_lines
from fstlm.text.batches import items_of
from fstlm.text.rows import mostly
from fstlm.text.tables import pair_columns, read_table
from fstlm.text.tokenizers import get_tokenizer

type Examples = StrPath | Iterable[tuple[str | Sequence[str], str | Sequence[str]]]
"""A file of pairs, or the pairs. A side is a string, or a list of its tokens."""

_ARPABET_ENTRY = re.compile(r"\S+ +[A-Z]{1,3}[012]?( [A-Z]{1,3}[012]?)+( +#.*)?")
_SAMPLE = 200


def is_dictionary(examples: Examples, encoding: str = "utf-8") -> bool:
    """Whether these are a file whose lines are mostly a word, a space and ARPAbet phonemes."""
    if not (isinstance(examples, str | os.PathLike) and Path(examples).is_file()):
        return False
    lines = (line.strip() for _, line in read_lines(examples, encoding))
    entries = (line for line in lines if line and not line.startswith((";;;", "# ")))
    return mostly(bool(_ARPABET_ENTRY.fullmatch(line)) for line in islice(entries, _SAMPLE))


def read_examples(
    examples: Examples,
    sides: tuple[str, str],
    encoding: str = "utf-8",
    tokens: tuple[str, str] = ("whitespace", "whitespace"),
) -> list[tuple[str, str]]:
    """The pairs, stripped and with their accents composed.

    Those with an empty side are skipped, with a warning that counts them. A line without a tab is
    an error.

    Args:
        sides: The columns' names, such as ("source", "target"). A header, in these words or
            the like, may swap them.
        tokens: The tokeniser of each side, which joins one that is given as a list.
    """
    if isinstance(examples, str | os.PathLike):
        origin = describe(examples)
        header, rows = read_table(
            examples, " TAB ".join(sides), range(2, 3), headings=sides, encoding=encoding
        )
        if not header and rows and pair_columns(rows[0].cells):  # A header in other words.
            header, rows = rows[0].cells, rows[1:]
        step = -1 if pair_columns(header) == (1, 0) else 1
        placed = [(place, *cells[::step]) for place, cells in rows]
    else:
        origin = "the list"
        pairs = items_of(examples.items() if isinstance(examples, Mapping) else examples, "pair")
        placed = [(f"pair {n}", *_sides(n, pair, tokens)) for n, pair in enumerate(pairs, 1)]
    kept = [(a, b) for _, a, b in placed if a and b]
    if not kept:
        raise FstlmError(f"{origin} has no pairs; give lines of {' TAB '.join(sides)}")
    if empty := [place for place, a, b in placed if not (a and b)]:
        warn(f"{empty[0]}: one side is empty; {len(empty):,} such pair(s) were skipped")
    return kept


def _sides(number: int, pair: Iterable[str | Sequence[str]], tokens: tuple[str, str]) -> list[str]:
    try:
        sides = [
            side if isinstance(side, str) else get_tokenizer(name).sentence(list(side))
            for side, name in zip(pair, tokens, strict=True)
        ]
    except TypeError, ValueError:
        sides = []
    if isinstance(pair, str | Mapping) or len(sides) != 2:
        raise FstlmError(
            f"pair {number} is {pair!r:.60}; give two sides, each a string or a list of strings"
        )
    return [unicodedata.normalize("NFC", side).replace("\0", " ").strip() for side in sides]
