"""CSV, TSV and JSON. Prose is the cells of the named columns, and each is a document of its own."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from fstlm.errors import FstlmError
from fstlm.markup import plain
from fstlm.markup.extract import Extract
from fstlm.markup.passages import PASSAGE_CHARS, Passage, cut

_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}
_ROWS_ABOVE_HEADER = 10
_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)")
_JSON_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?|[{}]')
_JSON_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_QUOTE = re.compile('""')


class _Cell(NamedTuple):
    """A cell's place in its record, inside any quotes."""

    start: int
    end: int
    escapes: re.Pattern[str] | None
    escape: Callable[[str], str | None]


type _Record = tuple[str, list[_Cell]]


def _lines(chunks: Iterable[str]) -> Iterator[str]:
    rest: list[str] = []
    for chunk in chunks:
        rest.append(chunk)
        if "\n" in chunk or "\r" in chunk:
            text = "".join(rest)
            whole = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            yield from _LINE.findall(text, 0, whole)
            rest = [text[whole:]]
    if last := "".join(rest):
        yield last


def _folded(name: str) -> str:
    return name.strip().casefold()


def _find_header(lines: list[str], kind: str, columns: Sequence[str]) -> tuple[int, str]:
    """The index of the first line that names all the columns, and the separator that it uses."""
    wanted = set(map(_folded, columns))

    def names(line: str, separator: str) -> list[str]:
        return next(csv.reader([line[:100_000].lstrip("\ufeff")], delimiter=separator), [])

    for index, line in enumerate(lines):
        for separator in _SEPARATORS[kind]:
            if wanted <= set(map(_folded, names(line, separator))):
                return index, separator
    first = next((line for line in lines if line.strip()), "")
    header = max((names(first, separator) for separator in _SEPARATORS[kind]), key=len)
    missing = next(name for name in columns if _folded(name) not in map(_folded, header))
    raise FstlmError(f"no column is named {missing!r}; the header has {', '.join(header)[:300]}")


def _rows(
    lines: Iterator[str], separator: str, number: int
) -> Iterator[tuple[str, list[str], bool]]:
    """Yield (a record as it is written, its cells, whether quotes were read), the header first.

    Args:
        number: Of the lines before the header.
    """
    held, taken, width = list[str](), list[str](), 0

    def next_line() -> str:
        taken.append(held.pop() if held else next(lines))
        return taken[-1] if width else taken[-1].removeprefix("\ufeff")

    reader = csv.reader(iter(next_line, None), delimiter=separator, strict=True)
    while line := held.pop() if held else next(lines, ""):
        cells = None
        if '"' in line or not width:
            held.append(line)
            try:
                cells = next(reader)
            except csv.Error as error:
                if separator != "\t":
                    raise FstlmError(f"line {number + 1}: {error}; check its quotes") from None
                reader = csv.reader(iter(next_line, None), delimiter=separator, strict=True)
            # TSV is often written with no quoting at all, and then a quote is just a character.
            if cells is None or (separator == "\t" and width and len(cells) != width):
                held += reversed(taken[1:])
                cells = None
            else:
                line, number = "".join(taken), number + len(taken) - 1
            taken.clear()
        quoting, number = cells is not None, number + 1
        cells = cells or line.rstrip("\r\n").split(separator)
        if any(cells[(width := width or len(cells)) :]):
            raise FstlmError(
                f"line {number}: {len(cells)} cells, where the header has {width}; "
                f"put quotes around a cell that holds {separator!r}"
            )
        yield line, cells, quoting


def _delimited(lines: Iterator[str], kind: str, columns: Sequence[str]) -> Iterator[_Record]:
    top = list(islice(lines, _ROWS_ABOVE_HEADER + 1))
    if len(top) <= _ROWS_ABOVE_HEADER and not "".join(top).strip():
        yield "".join(top), []
        return
    above, separator = _find_header(top, kind, columns)
    rows, names = _rows(chain(top[above:], lines), separator, above), set(map(_folded, columns))
    written, header, _ = next(rows)
    wanted = {index for index, name in enumerate(header) if _folded(name) in names}
    yield "".join(top[:above]) + written, []

    def bare(text: str) -> str | None:
        return None if separator in text or '"' in text else text

    for record, cells, quoting in rows:
        at, found = 0, []
        for index, cell in enumerate(cells):
            quoted = quoting and record.startswith('"', at)
            end = at + len(cell) + (cell.count('"') + 2) * quoted
            if index in wanted and not cell.startswith("="):  # A spreadsheet's formula.
                found.append(
                    _Cell(at + 1, end - 1, _QUOTE, lambda text: text.replace('"', '""'))
                    if quoted
                    else _Cell(at, end, None, bare)
                )
            at = end + 1
        yield record, found


def _json(texts: Iterable[str], columns: Sequence[str]) -> Iterator[_Record]:
    """A column is a key, or keys joined by dots. Arrays are looked through."""
    unseen, keys = set(columns), dict[str, None]()
    for number, text in enumerate(texts):
        try:
            if value := text.removeprefix("\ufeff").rstrip():
                json.loads(value)
        except json.JSONDecodeError as error:
            raise FstlmError(
                f"line {number + error.lineno}: this is not JSON: {error.msg}"
            ) from None
        except RecursionError, ValueError:
            raise FstlmError(
                f"line {number + 1}: a value is too deep or too long to read"
            ) from None
        path, found, column = list[str](), [], ""
        for token in _JSON_TOKEN.finditer(text):
            if token[2]:
                path[-1] = json.loads(token[1]) if "\\" in token[1] else token[1][1:-1]
                unseen.discard(column := ".".join(path))
                if unseen and len(keys) < 20:
                    keys[column] = None
            elif token[0] == "{":
                path.append("")
            elif token[0] == "}":
                path.pop()
                column = ".".join(path)
            elif column in columns:
                escape = _ascii_string if token[0].isascii() else _string
                found.append(_Cell(token.start() + 1, token.end() - 1, _JSON_ESCAPE, escape))
        yield text, found
    if unseen and keys:
        raise FstlmError(f"no key is named {min(unseen)!r}; there are {', '.join(keys)}")


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _ascii_string(text: str) -> str:
    return json.dumps(text)[1:-1]


def _passages(source: str, cell: _Cell, lines: bool) -> Iterator[Passage]:
    """Those of a cell, with as much of its record as the source holds."""
    value, done = Extract(source, cell.escape), cell.start
    for escaped in cell.escapes.finditer(source, cell.start, cell.end) if cell.escapes else ():
        value.keep(done, escaped.start())
        value.decode(*escaped.span(), '"' if escaped[0] == '""' else json.loads(f'"{escaped[0]}"'))
        done = escaped.end()
    value.keep(done, cell.end)
    return cut(source, plain.read(value) if plain.has_sign(value.text) else value, lines)


def stream(
    chunks: Iterable[str], kind: str, columns: Sequence[str], lines: bool
) -> Iterator[list[Passage]]:
    """A table's passages, some records at a time."""
    if kind in _SEPARATORS:
        records = _delimited(_lines(chunks), kind, columns)
    else:
        records = _json(_lines(chunks) if kind == "jsonl" else ["".join(chunks)], columns)
    ready, size = list[Passage](), 0
    for record, cells in records:
        done = 0
        for cell in cells:
            end = len(record) if cell is cells[-1] else cell.end
            moved = cell._replace(start=cell.start - done, end=cell.end - done)
            ready += _passages(record[done:end], moved, lines)
            done = end
        if not cells:
            ready.append(Passage(record, ""))
        if (size := size + len(record)) > 10 * PASSAGE_CHARS:
            yield ready
            ready, size = [], 0
    yield ready or [Passage("", "")]
