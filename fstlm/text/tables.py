"""Reading small tables as people save them: word lists, pairs, rules, classes."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import dropwhile
from typing import NamedTuple

from fstlm.errors import FstlmError, warn
from fstlm.files import StrPath, describe, read_lines


class Row(NamedTuple):
    place: str
    """File and line, to start an error message with."""
    cells: list[str]


class Table(NamedTuple):
    header: list[str]
    """In lower case; empty if the file has none."""
    rows: list[Row]


def _split(line: str, separator: str, columns: int) -> list[str]:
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
        headings: Lower-case column names. An early row made only of these is the header.
        spaces: Whether spaces may be the separator.
    """
    lines = [
        (number, unicodedata.normalize("NFC", line))
        for number, line in read_lines(path, encoding)
        if line.strip('\t;," ') and not line.startswith(("# ", "sep="))
    ]
    sample = [line for _, line in lines[:200]]

    def fit(separator: str) -> int:
        sizes = (len(_split(line, separator, columns[0])) for line in sample if separator in line)
        return sum(size in columns for size in sizes)

    tabbed = _mostly("\t" in line.strip() for line in sample)
    separator = "\t" if tabbed else max(["\t", ";", ","] + [" "] * spaces, key=fit)
    rows = [
        Row(f"{describe(path)}, line {number}", _split(line, separator, columns[0]))
        for number, line in lines
    ]
    header: list[str] = []
    for index, row in enumerate(rows[:5]):
        # A lone word is a header only at the very top; lower down it is just a word.
        if (index == 0 or len(row.cells) > 1) and all(c.lower() in headings for c in row.cells):
            header, rows = [cell.lower() for cell in row.cells], rows[index + 1 :]
            break
    for row in rows:
        if len(row.cells) not in columns:
            raise FstlmError(
                f"{row.place}: expected {shape}, found {separator.join(row.cells)[:60]!r}; "
                "mend the line, or start it with '# ' to skip it"
            )
    return Table(header, rows)


def read_pairs(path: StrPath, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """Read `typed TAB intended` lines. A header may put the intended column first."""
    typed = {"typed", "typo", "wrong", "misspelling", "misspelled", "error", "incorrect", "source"}
    intended = {"intended", "right", "correct", "correction", "corrected", "target", "word"}
    header, rows = read_table(
        path, "typed TAB intended", range(2, 3), headings=typed | intended, encoding=encoding
    )
    rows = list(dropwhile(lambda row: not row.cells[1], rows))  # A spreadsheet's title.
    for row in rows:
        if not all(row.cells):
            raise FstlmError(
                f"{row.place}: one side of the pair is empty; fill it in, or remove it"
            )
    swapped = len(header) == 2 and header[1] in typed and header[0] in intended
    return [(row.cells[swapped], row.cells[not swapped]) for row in rows]


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d[\d.,'\s]*([eE][-+]?\d+)?%?", cell))


def _mostly(truths: Iterable[bool]) -> bool:
    return sum(2 * truth - 1 for truth in truths) > 0


def read_personal_words(
    path: StrPath, encoding: str = "utf-8"
) -> tuple[list[str], list[tuple[str, str]]]:
    """Read the lines that are a word or phrase, and those that are `typed TAB intended`.

    A number after a word, such as its count, is ignored.
    """
    shape = "a word, or typed TAB intended"
    headings = {"word", "words", "term", "count", "frequency", "typed", "intended"}
    words, pairs = [], []
    # A lone `word` at the top may be a header or a word. It does no harm as a word.
    header, rows = read_table(
        path, shape, range(1, 3), headings=headings, encoding=encoding, spaces=False
    )
    for _, cells in [Row("", header), *rows] if len(header) == 1 else rows:
        if len(cells) == 1 or _is_number(cells[1]):
            words.append(cells[0])
        else:
            pairs.append((cells[0], cells[1]))
    return words, pairs


def read_word_list(path: StrPath, encoding: str = "utf-8") -> list[str]:
    """Read a word on each line, alone or with a number, as in a symbol table or a frequency list.

    Any token can be a word, so a character is the separator only if most lines have one.
    A title, a header and comments are skipped, and so are a few phrases, with a warning.
    """
    lines = [
        (number, unicodedata.normalize("NFC", line))
        for number, line in read_lines(path, encoding)
        if line.strip() and not line.startswith("sep=")
    ]
    separator = next((s for s in "\t;," if _mostly(s in line for _, line in lines)), " ")
    rows = [_split(line, separator if separator in line else " ", 1) for _, line in lines]
    if _mostly(len(row) > 1 and _is_number(row[0]) and not _is_number(row[1]) for row in rows):
        rows = [row[1::-1] for row in rows]  # The count comes first, as from `uniq -c`.
    words, phrases = [], []
    for (number, line), (word, *rest) in zip(lines, rows, strict=True):
        if " " not in word and all(map(_is_number, rest[:1])):
            words.append(word)
        elif not line.startswith("# "):
            is_title = not words and not any(map(_is_number, rest))
            phrases.append((is_title, f"line {number}: {line[:60]!r} is not one word"))
    if len(words) < max(len(phrases), 1):
        problem = f", {phrases[0][1]}" if phrases else " has no words"
        raise FstlmError(f"{describe(path)}{problem}; put each word on a line of its own")
    if skipped := [problem for is_title, problem in phrases if not is_title]:
        warn(f"{describe(path)}, {skipped[0]}; {len(skipped):,} such line(s) were skipped")
    return [word for word in words if word not in ("", "<eps>", "<epsilon>", "#0")]
