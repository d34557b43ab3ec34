"""The file of personal words. Only a line that clearly asks for a replacement makes one."""

import re
from typing import NamedTuple

from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.text.hunspell import affix_file, read_hunspell
from fstlm.text.rows import (
    WORD_HEADINGS,
    is_number,
    split_cells,
    table_lines,
    without_total,
)
from fstlm.text.tables import look_alike, pair_columns
from fstlm.text.word_lists import check_no_flags

_ARROW = re.compile(r"\s*(?:-+>|=+>|→|⇒)\s*")
_TWO_WORDS = re.compile(r"([\w'’]+)(\s*[,;:=|>]\s*|\s+[-–—]\s+|\s+)([\w'’]+(?: \w+)?)")
_OTHER_HEADINGS = re.compile(
    r"(definition|meaning|description|explanation|expansion|gloss|translation|note|comment|remark|"
    r"count|freq|frequency|use|category|type)s?",
    re.IGNORECASE,
)


class PersonalWords(NamedTuple):
    words: list[str]
    """Words and phrases. One that is only to be protected starts with `=`."""
    pairs: list[tuple[str, str]]
    """Typed and intended."""


def _cells(line: str) -> list[str]:
    return split_cells(line, next((s for s in "\t;," if s in line), "\t"), 1)


def _word_column(cells: list[str]) -> int | None:
    """If the row is the header of a glossary or a frequency list, the column of its words."""
    named = [cell.lower() in WORD_HEADINGS for cell in cells]
    return named.index(True) if any(named) and any(map(_OTHER_HEADINGS.fullmatch, cells)) else None


def _unclear(place: str, first: str, second: str) -> FstlmError:
    return FstlmError(
        f"{place}: it is unclear whether {first!r} is to be replaced by {second[:40]!r}; if so, "
        f"write {first} -> {second[:40]}; if not, put each word on a line of its own, or head a "
        "glossary with term TAB definition"
    )


def _might_be_a_pair(first: str, between: str, second: str) -> bool:
    """Two words with no tab or arrow between them, but so alike that one may be a slip."""
    from rapidfuzz.distance import OSA

    slips = OSA.distance(first.lower(), second.lower())
    if between.isspace() and not ((first + second).islower() and first[0] == second[0]):
        return False  # A name or a rhyme, such as Hong Kong.
    return 0 < slips <= 1 + (len(first) > 4) and not is_number(second)


def _read_line(place: str, line: str, found: list[list[str]], pairs: list[tuple[str, str]]) -> None:
    """A line of a file without a header. Words go into `found`, each with its count if any."""
    if arrow := _ARROW.search(line):
        typed, intended = line[: arrow.start()].strip(), line[arrow.end() :].strip()
        if typed and " " not in typed and "\t" not in typed:
            # `a->b, c` is how codespell lists a mistake that has no one correction.
            if not intended or ("," in intended and arrow[0] == "->") or _ARROW.search(intended):
                raise FstlmError(f"{place}: give {typed!r} one replacement: typed -> intended")
            pairs.append((typed, intended))
            return
        raise FstlmError(f"{place}: a replacement is for one word; write typed -> intended")
    cells = [cell for cell in _cells(line) if cell]
    if len(cells) > 1 and (is_number(cells[0]) or is_number(cells[1])):
        found.append(cells[:2] if is_number(cells[1]) else cells[1::-1])
    elif "\t" in line and len(cells) > 1:
        if len(cells) > 2 or not look_alike(*cells):
            raise _unclear(place, *cells[:2])
        pairs.append((cells[0], cells[1]))
    elif (two := _TWO_WORDS.fullmatch(",".join(cells[:2]).strip("| "))) and _might_be_a_pair(
        *two.groups()
    ):
        raise _unclear(place, two[1], two[3])
    else:
        found += ([cell] for cell in cells)


def read_personal_words(path: StrPath, encoding: str = "utf-8") -> PersonalWords:
    """Read words, alone on a line, listed with commas, or followed by a count; and replacements.

    A replacement is `typed -> intended`, or `typed TAB intended` where the two look alike or a
    header names them. Under a header such as `term TAB definition`, only the terms are read. A
    line that could be either is an error.
    """
    if affixes := affix_file(path):
        return PersonalWords(read_hunspell(path, affixes), [])
    lines = table_lines(path, encoding, tall_cells=True)
    check_no_flags(path, [line for _, line in lines[:1000]])
    found: list[list[str]] = []
    pairs: list[tuple[str, str]] = []
    columns, terms, separator = None, None, "\t"
    for index, (place, line) in enumerate(lines):
        cells = split_cells(line, separator, 1)
        if index < 5 and columns is None and terms is None:
            heads = _cells(_ARROW.sub("\t", line))
            columns, terms = pair_columns(heads), _word_column(heads)
            if _ARROW.search(line) and (columns or terms is not None):
                if columns != (0, 1):
                    raise FstlmError(f"{place}: an arrow leads from typed to intended, not back")
                columns = terms = None
            elif columns or terms is not None:
                found = [row for row in found if " " not in row[0]]  # Without a title.
                separator = next(s for s in "\t;," if s in line)
            else:
                _read_line(place, line, found, pairs)
        elif columns and len(cells) > max(columns) and all(cells[i] for i in columns):
            pairs.append((cells[columns[0]], cells[columns[1]]))
        elif columns and len(cells) > 1 and not cells[columns[0]]:
            raise FstlmError(f"{place}: the typed word is missing; fill it in, or remove the line")
        elif terms is not None and len(cells) > max(terms, 1):
            found.append([cells[terms], *filter(is_number, cells)])
        else:
            _read_line(place, line, found, pairs)
    return PersonalWords([row[0] for row in without_total(found) if row[0]], pairs)
