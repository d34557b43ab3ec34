"""Symbol tables, and their text form: a symbol and its label on each line, as in words.txt."""

import re
from collections.abc import Mapping, Sequence

from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe, read_lines, write_compressed

Symbols = Sequence[str] | Mapping[int, str]
"""The symbol of each label: a sequence from label 0, or a mapping if labels have gaps."""

_FIELD = r"[^ \t\r\n\0]+"
_ENTRY = re.compile(rf"[ \t]*({_FIELD})[ \t]+([0-9]{{1,10}})[ \t]*")


def by_label(symbols: Symbols) -> Mapping[int, str]:
    return symbols if isinstance(symbols, Mapping) else dict(enumerate(symbols))


def as_fields(symbols: Symbols) -> Mapping[int, str]:
    """`by_label`, refusing a symbol that would not be one field of a line of text."""
    table, is_field = by_label(symbols), re.compile(_FIELD).fullmatch
    for symbol in table.values():
        if not is_field(symbol):
            raise FstlmError(
                f"the symbol {symbol!r} is empty or has white space, so it cannot be written "
                "as text; give it a name such as <space>"
            )
    return table


def write_symbols(path: StrPath, symbols: Symbols) -> None:
    lines = [f"{symbol} {label}\n" for label, symbol in as_fields(symbols).items()]
    with write_compressed(path) as stream:
        stream.write("".join(lines).encode())


def read_symbols(path: StrPath, encoding: str = "utf-8") -> dict[int, str]:
    """The symbol of each label. Symbols keep their exact characters."""
    table: dict[int, str] = {}
    ids: dict[str, int] = {}
    for number, line in read_lines(path, encoding):
        entry = _ENTRY.fullmatch(line)
        if entry and int(entry[2]) < 2**31:
            symbol, label = entry[1], int(entry[2])
            if table.setdefault(label, symbol) == symbol and ids.setdefault(symbol, label) == label:
                continue
            problem = "this symbol or its label is already taken"
        elif line.strip(" \t"):
            problem = "expected a symbol, a space and a label from 0 to 2,147,483,647"
        else:
            continue
        raise FstlmError(
            f"{describe(path)}, line {number}: {problem}, in {line[:60]!r}; mend or remove the line"
        )
    return table
