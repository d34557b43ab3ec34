"""A catalogue's file: an entry on each line, with an optional count after a tab."""

import math
import re
from typing import NamedTuple

from fstlm.errors import FstlmError, warn
from fstlm.files import StrPath, describe, read_blocks
from fstlm.text.rows import FENCE, WORD_HEADINGS, is_number, is_total, mostly, split_cells

_SAMPLE, _TOP = 200, 5
_HEADINGS = WORD_HEADINGS | {"names", "entries", "title", "product", "package", "place", "item"}
_COUNT_HEADINGS = frozenset(
    ["count", "counts", "frequency", "freq", "weight", "downloads", "population", "sales", "n"]
)
_NO_COUNT = frozenset(["", "-", "n/a", "na", "nan", "null", "none", "#n/a"])
_ODD_STARTS = ' "#;,`\t\xa0'
_GROUPED = re.compile(r"\d{1,3}([.,'\s])\d{3}(\1\d{3})*")


class Entries(NamedTuple):
    names: list[str]
    counts: list[float]


def _separator(sample: list[str]) -> str:
    """A name may hold any mark but a tab, so another separates only where numbers follow it."""
    if not any("\t" in line.strip() for line in sample):
        for mark in ";,":
            rows = [row for line in sample if len(row := split_cells(line, mark, 1)) > 1]
            if 2 * len(rows) > len(sample) and mostly(any(map(is_number, row)) for row in rows):
                return mark
    return "\t"


def _count(cell: str) -> float:
    """NaN if it is no count."""
    if cell.lower() in _NO_COUNT:
        return 1.0
    try:
        count = float(re.sub(r"\D", "", cell) if _is_grouped(cell) else cell.replace(",", "."))
    except ValueError:
        return math.nan
    return count if 0 <= count < math.inf else math.nan


def _is_grouped(cell: str) -> bool:
    return not cell.startswith("0") and bool(_GROUPED.fullmatch(cell))


def _is_skipped(line: str) -> bool:
    return not line.strip('\t;," ') or line.startswith("# ") or bool(FENCE.fullmatch(line))


def _below_header(lines: list[str], separator: str) -> list[str]:
    """Blank a header that names the counts, and all above it, and keep only its two columns."""
    top = [(n, line) for n, line in enumerate(lines[:_SAMPLE], 1) if not _is_skipped(line)]
    for start, header in top[:_TOP]:
        cells = [cell.lower() for cell in split_cells(header, separator, 1)]
        if len(cells) < 2 or _COUNT_HEADINGS.isdisjoint(cells) or any(map(is_number, cells)):
            continue
        count = next(n for n, cell in enumerate(cells) if cell in _COUNT_HEADINGS)
        name = next((n for n, cell in enumerate(cells) if cell in _HEADINGS), int(count == 0))
        body = lines[start:]
        if (name, count, len(cells)) != (0, 1, 2):
            rows = (split_cells(line, separator, 1) + [""] * len(cells) for line in body)
            body = [
                "" if _is_skipped(line) else separator.join(map(_quoted, (row[name], row[count])))
                for line, row in zip(body, rows, strict=True)
            ]
        return [""] * start + body
    return lines


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _entry(line: str, separator: str) -> tuple[str, float]:
    """A line's name and count. The count is NaN if the line is not those."""
    name, *rest = split_cells(line, separator, 1)
    if not name and len(rest) == 1 and not is_number(rest[0]):
        return rest[0], 1  # It was indented.
    return name, math.nan if not name or len(rest) > 1 else _count("".join(rest))


def _check_plain(name: str, names: list[str]) -> None:
    """Warn of what a file without counts may have meant otherwise."""
    if len(names) > 1 and names[0].lower() in _HEADINGS:
        warn(f"{name}: {names[0]!r} is taken as an entry; remove it if it is a header")
    sample = [entry.split() for entry in names[1:_SAMPLE]]
    for side in (0, -1):
        if len(sample) > 2 and all(len(words) > 1 and words[side].isdecimal() for words in sample):
            warn(
                f"{name}: the number in {names[1]!r:.60} is taken as part of the entry; if it is a "
                "count, put it last, after a tab"
            )


def read_catalogue(path: StrPath, encoding: str = "utf-8") -> Entries:
    """Blank rows, `# ` comments, a header above counts and their total are skipped.

    An entry without a count has 1.
    """
    lines = "".join([block.text() for block in read_blocks(path, encoding)]).split("\n")
    if lines[0].startswith("sep="):
        lines[0] = ""
    separator = _separator([line for line in lines[:_SAMPLE] if not _is_skipped(line)])
    lines, names, counts = _below_header(lines, separator), list[str](), list[float]()
    for number, line in enumerate(lines, 1):
        name, _, cell = line.partition(separator)
        # Most lines are plain, and taking those first makes reading several times as fast.
        if name[:1] not in _ODD_STARTS and (not cell or (cell.isdecimal() and len(cell) < 20)):
            names.append(name.rstrip())
            counts.append(int(cell) if cell else 1)
        elif not _is_skipped(line):
            name, count = _entry(line, separator)
            if math.isnan(count):
                raise FstlmError(
                    f"{describe(path)}, line {number}: expected an entry, or entry TAB count, "
                    f"found {line!r:.80}; mend the line, or start it with '# ' to skip it"
                )
            names.append(name)
            counts.append(count)
    if not names:
        raise FstlmError(f"{describe(path)} has no entries; put one on each line")
    if (total := sum(counts)) == len(names):
        _check_plain(describe(path), names)
    elif ends := [at for at in (-1, 0) if is_total(names[at], counts[at], total - counts[at])]:
        del names[ends[0]], counts[ends[0]]
    top = [line for line in lines[:_SAMPLE] if not _is_skipped(line)]
    counted = [is_number(line.rpartition(separator)[2].strip(' "')) for line in top]
    if total != len(names) and len(top) > 3 and not counted[0] and all(counted[2:]):
        warn(f"{describe(path)}: {names[0]!r:.60} has no count; remove it if it is a title")
    return Entries(names, counts)
