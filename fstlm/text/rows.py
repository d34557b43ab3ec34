"""Rows of cells as people save them: with any separator, quotes, comments or a total."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from fstlm.files import StrPath, describe, read_lines

WORD_HEADINGS = frozenset(
    ["word", "words", "term", "terms", "token", "name", "entry", "acronym", "abbreviation"]
)

FENCE = re.compile(r"```\w*\s*")
"""Markdown's, around a table that was copied from it."""

_CELL = r'(?: *+"(?:[^"]|"")*+" *+|[^"\t;,]*+)'
_SAVED_ROW, _CELL_LINES = re.compile(rf"{_CELL}(?:[\t;,]{_CELL})*+"), 200
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale?|totaal|sum|summe|all|gesamt|итого):?", re.I)


class Row(NamedTuple):
    place: str
    """File and line, to start an error message with."""
    cells: list[str]


def split_cells(line: str, separator: str, columns: int) -> list[str]:
    """Stripped, and without empty ones after the first `columns`."""
    if separator == " ":
        return [cell for cell in line.replace("\t", " ").split(" ") if cell]
    cells = line.split(separator)
    # Sentences hold stray quotes, so only cells that a spreadsheet could have written count.
    if '"' in line and (separator != "\t" or all(map(_is_quoted_or_plain, cells))):
        with suppress(csv.Error):  # Nor could it have written a cell that long.
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    while len(cells) > columns and not cells[-1]:
        cells.pop()
    return cells


def _is_quoted_or_plain(cell: str) -> bool:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return '"' not in (cell[1:-1].replace('""', "") if quoted else cell)


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d[\d.,'\s]*([eE][-+]?\d+)?%?", cell))


def mostly(truths: Iterable[bool]) -> bool:
    return sum(2 * truth - 1 for truth in truths) > 0


def is_total(label: str, count: float, others: float) -> bool:
    """Whether a row adds up the other rows, whose counts come to `others`."""
    fits = count == others if label.islower() else count >= others
    return others > 0 and fits and bool(_TOTAL.fullmatch(label))


def without_total(rows: list[list[str]]) -> list[list[str]]:
    """Rows of a word and perhaps a count, less a total at the top or the bottom."""
    for at in {0, len(rows) - 1} if len(rows) > 2 else ():
        if _TOTAL.fullmatch(rows[at][0]):
            counts = [int(re.sub(r"\D", "", "".join(row[1:2]))[:18] or 0) for row in rows]
            if is_total(rows[at][0], counts[at], sum(counts) - counts[at]):
                return rows[:at] + rows[at + 1 :]
    return rows


def _whole_rows(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The lines that a spreadsheet's quoted cell spans become one. Stray quotes join nothing."""
    at = 0
    while at < len(lines):
        (number, row), at = lines[at], at + 1
        if row.count('"') % 2 and not row.startswith("# "):
            ahead = [line for _, line in lines[at : at + _CELL_LINES]]
            more = next((n for n, line in enumerate(ahead, 1) if line.count('"') % 2), 0)
            if _SAVED_ROW.fullmatch(joined := " ".join([row, *ahead[:more]])):
                row, at = joined, at + more
        yield number, row


def table_lines(
    path: StrPath, encoding: str = "utf-8", *, tall_cells: bool = False
) -> list[tuple[str, str]]:
    """The place and the text, with accents composed, of all but blank rows and `# ` comments.

    Args:
        tall_cells: Let a quoted cell span lines. In sentences, a quotation would look the same.
    """
    name, lines = describe(path), list(read_lines(path, encoding))
    return [
        (f"{name}, line {number}", unicodedata.normalize("NFC", line))
        for number, line in (_whole_rows(lines) if tall_cells else lines)
        if line.strip('\t;," ')
        and not line.startswith(("# ", "sep="))
        and not FENCE.fullmatch(line)
    ]


def _separator(sample: list[str], columns: range, spaces: bool) -> str:
    def fit(separator: str) -> int:
        rows = (split_cells(line, separator, columns[0]) for line in sample if separator in line)
        return sum(len(cells) in columns for cells in rows)

    if mostly("\t" in line.strip() for line in sample):
        return "\t"
    # A remark in a further column may hold spaces, which then separate nothing.
    usual = [mark for mark in ";," if mostly(mark in line.strip(" ") for line in sample)]
    return max(usual or ["\t", ";", ",", *[" "] * spaces], key=fit)


def read_rows(
    path: StrPath, columns: range, *, spaces: bool = True, encoding: str = "utf-8"
) -> list[Row]:
    """All rows. The separator is the one that gives most of them a number of cells in `columns`."""
    lines = table_lines(path, encoding)
    # CMUdict opens with a long licence, each line of which starts with semicolons.
    sample = [line for _, line in lines[:400] if not line.startswith(";;;")]
    separator = _separator(sample[:200], columns, spaces)
    return [Row(place, split_cells(line, separator, columns[0])) for place, line in lines]
