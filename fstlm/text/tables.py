"""Tables whose columns a header may name, and that of typed and intended pairs."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from itertools import dropwhile
from typing import Any, NamedTuple

from fstlm.errors import FstlmError, warn
from fstlm.files import StrPath, describe
from fstlm.text.batches import items_of
from fstlm.text.rows import Row, is_number, read_rows

type Pairs = StrPath | Iterable[tuple[str, str]] | Mapping[str, str]
"""A file of `typed TAB intended` lines, or the pairs."""

_HEADINGS = {
    "typed": "typed typo wrong misspelling misspelled misspelt mistake error incorrect source src "
    "input original before noisy observed written bad from find old ocr",
    "intended": "intended right correct correction corrected target tgt output after clean fix "
    "fixed expected gold truth reference good to replace replacement new meant",
    "": "word text sentence spelling form as what was the with ground",
}
_SIDE_OF = {word: side for side, words in _HEADINGS.items() for word in words.split()}
_SHAPE = "typed TAB intended"


class Table(NamedTuple):
    header: list[str]
    """In lower case; empty if the file has none."""
    rows: list[Row]


def read_table(
    path: StrPath,
    shape: str,
    columns: range,
    *,
    headings: Collection[str] = (),
    spaces: bool = True,
    encoding: str = "utf-8",
) -> Table:
    """Read rows of cells separated by tabs, semicolons, commas or spaces.

    Blank rows, `# ` comments and a title above a header are skipped. Cells are stripped, and their
    accents composed.

    Args:
        shape: What a row should be, for error messages: "typed TAB intended".
        columns: How many cells a row may have.
        headings: Lower-case column names. An early row made only of these is the header. So
            is one with too many cells, and then only the columns that it so names are read.
        spaces: Whether spaces may be the separator.
    """
    rows = read_rows(path, columns, spaces=spaces, encoding=encoding)
    header: list[str] = []
    for index, row in enumerate(rows[:5]):
        # A lone word is a header only at the very top; lower down it is just a word.
        if (index == 0 or len(row.cells) > 1) and all(c.lower() in headings for c in row.cells):
            header, rows = [cell.lower() for cell in row.cells], rows[index + 1 :]
            break
        named = [i for i, cell in enumerate(row.cells) if cell.lower() in headings]
        if len(named) > 1 and len(named) in columns and len(row.cells) not in columns:
            header = [row.cells[i].lower() for i in named]
            rows = [Row(at, [c[i] for i in named if i < len(c)]) for at, c in rows[index + 1 :]]
            break
    for row in rows:
        if len(row.cells) not in columns:
            raise FstlmError(
                f"{row.place}: expected {shape}, found {row.cells!r:.80}; "
                "mend the line, or start it with '# ' to skip it"
            )
    return Table(header, rows)


def _side(cell: str) -> str | None:
    """The side that a heading names; "" if it could be either, and None if it is no heading."""
    words = re.findall(r"[^\W_]+", cell.lower())
    sides = {_SIDE_OF.get(word, _SIDE_OF.get(word.removesuffix("s"))) for word in words}
    return None if None in sides or not sides or len(sides - {""}) > 1 else max(map(str, sides))


def pair_columns(cells: list[str]) -> tuple[int, int] | None:
    """If the row is a header of pairs, the columns of the typed and the intended text."""
    sides = list(map(_side, cells))
    if "" in sides and (missing := {"typed", "intended"} - {*sides}) and len(missing) == 1:
        sides[sides.index("")] = missing.pop()
    if "typed" not in sides or "intended" not in sides:
        return None
    return sides.index("typed"), sides.index("intended")


def look_alike(typed: str, intended: str) -> bool:
    """Whether one could be a misspelling of the other, or a word's abbreviation."""
    from rapidfuzz.distance import OSA

    typed, intended = typed.lower(), intended.lower()
    if OSA.distance(typed, intended) <= (max(len(typed), len(intended)) + 1) // 2:
        return True
    return " " not in intended and typed[:2] == intended[:2]


def _check_first(rows: list[Row]) -> None:
    """A header in words that we do not know would be a pair, and may mean the other order."""
    (place, (a, b)), *rest = rows[:50]
    if look_alike(a, b) or not rest or not all(look_alike(*row.cells) for row in rest):
        return
    if _side(a) or _side(b):
        raise FstlmError(f"{place}: {a!r}, {b!r} looks like a header; write it as {_SHAPE}")
    warn(f"{place}: {a!r}, {b!r} is taken as a pair; if it is a header, write it as {_SHAPE}")


def read_pairs(path: StrPath, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """Read `typed TAB intended` lines. With a header, they may be any two of the columns."""
    rows = read_rows(path, range(2, 3), encoding=encoding)
    for index, (_, header) in enumerate(rows[:5]):
        if columns := pair_columns(header):
            rows = [
                Row(place, [cells[i] for i in columns])
                if max(columns) < len(cells) <= len(header)
                else Row(place, cells + [""] * (len(cells) == 2))  # To be refused.
                for place, cells in rows[index + 1 :]
            ]
            break
    else:
        # A spreadsheet's title, or a header that lacks its second half.
        rows = list(dropwhile(lambda r: r.cells[1:] == [""] or r.cells == ["typed"], rows))
    for place, cells in rows:
        if len(cells) != 2:
            remedy = "mend the line, or start it with '# ' to skip it"
            if len(cells) > 2:
                remedy = "keep two columns, or head the two that matter typed and intended"
            raise FstlmError(f"{place}: expected {_SHAPE}, found {cells!r:.80}; {remedy}")
        if not all(cells):
            raise FstlmError(f"{place}: one side of the pair is empty; fill it in, or remove it")
    if not rows:
        raise FstlmError(f"{describe(path)} has no pairs; give lines of {_SHAPE}")
    if all(is_number(cells[1]) and not is_number(cells[0]) for _, cells in rows[-5:]):
        raise FstlmError(f"{rows[-1].place}: the second column holds numbers; give {_SHAPE}")
    if not columns:
        _check_first(rows)
    return [(typed, intended) for _, (typed, intended) in rows]


def _checked(position: int, pair: Any) -> tuple[str, str]:
    sides = list(pair) if isinstance(pair, Iterable) and not isinstance(pair, str | Mapping) else []
    if len(sides) != 2 or not all(isinstance(side, str) for side in sides):
        raise FstlmError(
            f"the pair at index {position} is {pair!r:.60}; give two strings, typed and intended"
        )
    return sides[0], sides[1]


def list_pairs(pairs: Pairs, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """The pairs of a file, or those given, checked. A mapping leads from typed to intended."""
    if isinstance(pairs, str | os.PathLike):
        return read_pairs(pairs, encoding)
    listed = items_of(pairs.items() if isinstance(pairs, Mapping) else pairs, "pair")
    return [_checked(position, pair) for position, pair in enumerate(listed)]
