"""Class files: a word and the name of its class on each line."""

import re
from collections.abc import Mapping

from fstlm.errors import FstlmError, warn
from fstlm.files import StrPath, describe, write_compressed
from fstlm.text.tables import read_table
from fstlm.text.tokenizers import Tokenizer

_WORD_HEADINGS = {"word", "words", "token", "term"}
_CLASS_HEADINGS = {"class", "classes", "cluster", "category", "group"}
_FORMULA = re.compile(r"'*(=|[-+@].)")
"""What a spreadsheet would compute. Under a header, an apostrophe before it marks it as text."""


def read_classes(path: StrPath, encoding: str = "utf-8") -> dict[str, str]:
    """Read `word TAB class` lines, as `mkcls` writes them. A header may put the class first."""
    header, rows = read_table(
        path,
        "word TAB class",
        range(2, 3),
        headings=_WORD_HEADINGS | _CLASS_HEADINGS,
        encoding=encoding,
    )
    classes: dict[str, str] = {}
    for place, cells in rows:
        if header:
            cells = [c[1:] if c.startswith("'") and _FORMULA.match(c) else c for c in cells]
        word, name = cells[::-1] if header and header[0] in _CLASS_HEADINGS else cells
        if len(Tokenizer().split(word)) != 1 or not name:
            raise FstlmError(f"{place}: expected one word and its class, found {word!r}, {name!r}")
        if classes.setdefault(word, name) != name:
            raise FstlmError(
                f"{place}: {word!r} is already in the class {classes[word]!r}; give each word one "
                "class, or add the header 'class TAB word' if the classes come first"
            )
    if not classes:
        raise FstlmError(f"{describe(path)} has no classes; put word TAB class on each line")
    return classes


def write_classes(path: StrPath, classes: Mapping[str, object]) -> None:
    """Write what `read_classes` reads, with the words of each class together."""

    def cell(text: str) -> str:
        text = "'" + text if _FORMULA.match(text) else text
        return '"' + text.replace('"', '""') + '"' if '"' in text or "=" in text else text

    rows = [(word, str(name)) for word, name in classes.items() if word == word.strip()]
    rows.sort(key=lambda row: row[1])
    if left_out := len(classes) - len(rows):
        warn(f"{path} leaves out {left_out:,} words that start or end with a kind of space")
    with write_compressed(path) as stream:
        stream.write(b"word\tclass\n")
        stream.writelines(f"{cell(word)}\t{cell(name)}\n".encode() for word, name in rows)
