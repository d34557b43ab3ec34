"""The kinds of text, the file names that stand for them, and the reader of each."""

import importlib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.files import STANDARD_INPUT, StrPath, is_compressed, open_binary
from fstlm.markup import plain
from fstlm.markup.extract import masked
from fstlm.markup.passages import Passage, cut

PROSE = ("text", "markdown", "html", "rst", "latex")
"""The kinds that a folder stands for."""

TABLES = ("csv", "tsv", "jsonl", "json")
"""The kinds that need columns."""

CONFIG = "config"
"""Any list or settings file whose comments start with `#`."""

_READERS = {"markdown": "markdown", "html": "html", "xml": "html", "rst": "rst", "latex": "latex"}
"""The module that reads each kind of page. Any other kind is a table, or a language's source."""

_SUFFIXES = {
    suffix: kind
    for kind, suffixes in {
        "text": "txt text",
        "markdown": "md markdown mdown mkd mdx qmd rmd",
        "html": "html htm xhtml",
        "xml": "xml svg dita docbook",
        "rst": "rst rest",
        "latex": "tex ltx",
        "csv": "csv",
        "tsv": "tsv tab",
        "jsonl": "jsonl ndjson",
        "json": "json ipynb",
        "python": "py pyi pyw",
        "javascript": "js mjs cjs",
        "typescript": "ts mts cts",
        CONFIG: "conf lock env tmpfiles plist pem crt key pikchr puml mmd drawio",
    }.items()
    for suffix in suffixes.split()
}
_LISTS = re.compile(
    r"(?:^|/)(?:[^/]*(?:requirements|constraints)(?:[-_.][^/]*)?|robots|runtime)\.(?:txt|in)$"
    r"|(?:word_?list|allowlist|stopwords)\.txt$"
    r"|(?:^|/)(?:requirements|[^/]*\.(?:egg|dist)-info)/(?:extras/)?[^/]*\.txt$"
    r"|(?:^|/)(?:\.[^/.]*|\.env\.[^/]*|codeowners|procfile|pkg-info|manifest\.in|go\.(?:mod|sum))$"
)
_SHEBANG = re.compile(rb"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)")
_UNSEEN = re.compile("\\A\ufeff|\r\n?")
_SURROGATE = re.compile("[\ud800-\udfff]")


def kind_by_name(path: Path) -> str | None:
    """The kind that a common name or suffix stands for."""
    if path.name == "CMakeLists.txt":
        return "cmake"
    if _LISTS.search(path.absolute().as_posix().lower()):
        return CONFIG
    return _SUFFIXES.get(path.suffix[1:].lower())


def kind_of(path: StrPath) -> str:
    """The kind that a file's name, or else its `#!` line, stands for. By default, `text`."""
    path = Path(path)
    named = path.with_suffix("") if is_compressed(path) else path
    if kind := "text" if str(path) == STANDARD_INPUT else kind_by_name(named):
        return kind
    from fstlm.markup.languages import language_named, language_of

    if not named.suffix and path.is_file():
        with open_binary(path, by_name=True) as file:
            if script := _SHEBANG.match(file.read(200)):
                return language_named(script[1].decode().replace("node", "js")) or CONFIG
    return language_of(named.name) or "text"


def checked_kind(kind: str | None, columns: Sequence[str] = ()) -> str:
    """A kind's own name, from that or its suffix. A table is refused without columns."""
    name = "text" if kind is None else str(kind).lower().removeprefix(".")
    name = _SUFFIXES.get(name, name)
    if name not in (*PROSE, *TABLES, *_READERS, CONFIG):
        from fstlm.markup.languages import language_named

        if not (language := language_named(name)):
            raise FstlmError(
                f"unknown kind {kind!r}; choose from text, {', '.join([*_READERS, *TABLES])}, "
                f"{CONFIG}, or a programming language such as python"
            )
        name = language
    if name in TABLES and not columns:
        raise FstlmError(
            f"{name} is data, and only some of it is prose; name each column to correct "
            "with --column NAME, or columns=[NAME] in Python"
        )
    if kind is None and columns:
        raise FstlmError("only a table has columns; say which kind it is, such as kind='csv'")
    return name


def stream(
    chunks: Iterable[str],
    kind: str | None = None,
    *,
    columns: Sequence[str] = (),
    lines: bool = False,
) -> Iterator[list[Passage]]:
    """The passages of a text that arrives in pieces, in lists that may be empty.

    Plain text and tables are read in constant memory. Other kinds are read when the text is whole.

    Args:
        kind: A kind's name or suffix, or a programming language. By default, `text`.
        columns: Those of a table that hold prose.
        lines: Make each line of prose a passage of its own.
    """
    columns = [columns] if isinstance(columns, str) else columns
    kind, texts = checked_kind(kind, columns), map(_checked, chunks)
    if kind == "text":
        return plain.stream(texts, lines)
    if kind in TABLES:
        from fstlm.markup import tables

        return tables.stream(texts, kind, columns, lines)
    return _parsed(texts, kind, lines)


def read(
    text: str, kind: str | None = None, *, columns: Sequence[str] = (), lines: bool = False
) -> list[Passage]:
    """`stream` for a whole text. Returns at least one passage."""
    if kind is None and not columns and not lines:
        return plain.Splitter().finish(_checked(text))
    return list(chain.from_iterable(stream([text], kind, columns=columns, lines=lines)))


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise FstlmError(f"text must be a str, not {type(text).__name__}; decode it first")
    return text


def _parsed(chunks: Iterable[str], kind: str, lines: bool) -> Iterator[list[Passage]]:
    reader = importlib.import_module(f"fstlm.markup.{_READERS.get(kind, 'source')}").read
    if kind not in _READERS:
        reader = partial(reader, language=kind)
    pieces, size = [], 0
    for piece in chunks:
        pieces.append(piece)
        if (size := size + len(piece)) > limits.PARSED_CHARS:
            raise FstlmError(
                f"{kind} of over {limits.PARSED_CHARS:,} characters is too long to parse; "
                "split it, or read it as plain text with --as text"
            )
    source = "".join(pieces)
    if not source.isascii() and _SURROGATE.search(source):
        raise FstlmError(
            "the text holds bytes that were never decoded; read it in its own encoding"
        )
    # No reader has to know of byte-order marks, or of any line end but LF.
    unseen = _UNSEEN.finditer(source) if "\r" in source or source[:1] == "\ufeff" else ()
    clean = masked(source, [(*m.span(), "" if m[0] == "\ufeff" else "\n") for m in unseen])
    yield list(cut(source, reader(clean), lines))
