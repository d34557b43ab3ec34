"""Markdown, with tables, footnotes, maths and front matter. Prose is its text and link text."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyromark
from pyromark import Options

from fstlm.markup import elements, templates
from fstlm.markup.extract import OPAQUE, PARAGRAPH, Extract
from fstlm.markup.html import Elements
from fstlm.markup.links import keep_links
from fstlm.markup.silencing import Silencer

_PARSER = pyromark.Markdown(
    options=Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
)
_EMPHASES = frozenset(("Emphasis", "Strong", "Strikethrough"))
_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?=\s*(?:#|[^\n]*:(?:\s|$))).*?^(?:---|\.\.\.)[ \t]*$"
    r"|\+\+\+[ \t]*\n.*?^\+\+\+[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_TAG = re.compile(r"<(/?)([\w:-]*)")
_SPECIAL = re.compile(r"[\\`*_\[\]<>&|$~#]")
_BRACKETS = re.compile(r"\[([^\[\]]{1,500})\]")
_DEFINITION = re.compile(r"\[([^\[\]]{1,500})\]:")
# What other dialects read, and this parser takes for text. Each starts with a literal, for speed.
_DIALECTS = {
    "[[": r"\[\[[^\[\]\n]{1,500}\]\]",  # a wiki's link
    "][": r"\]\[[^\[\]\n]{1,500}\]",  # a label that another file defines
    "][]": r"\[[^\[\]\n]{1,500}\]\[\]",
    ":::": r":::+ ?[\w.-]+",  # an admonition's kind
    "!!! ": r"!!! \w+",
    "import ": r"(?m)^import (?:[^\n]|\n(?!\n)){0,2000}?[\"'][^\n]*[\"'];?$",  # MDX
    "export ": r"(?m)^export (?:const|default|function|let|\{)(?:[^\n]|\n(?!\n))*",
}


class _Reader:
    """Walks the parser's events."""

    def __init__(self, extract: Extract) -> None:
        self.extract, self.html = extract, Elements(extract)
        self.headings: list[tuple[int, int]] = []
        self._block: list[tuple[int, int]] = []
        self._hidden_until: str | None = None
        """The end of the code block, address or inline code element that is open."""

    def read(self, text: str) -> None:
        extract, offsets = self.extract, _characters_before(text)
        for event, extent in _PARSER.events_with_range(text):
            start, end = offsets[extent["start"]], offsets[extent["end"]]
            if isinstance(event, str):
                extract.insert(start, PARAGRAPH if event == "Rule" else "\n")
                continue
            ((name, value),) = event.items()
            if name == "Text":
                if self._hidden_until is None:
                    extract.decode(start, end, value)  # type: ignore[arg-type]
            elif name == "Start":
                self._start(value, start, end)
            elif name == "End":
                self._end(value, start, end)
            elif name == "Html":
                self._block.append((start, end))
            elif name == "InlineHtml":
                self._inline_html(start, end)
            elif name in ("Code", "InlineMath", "DisplayMath"):
                extract.insert(start, OPAQUE)
            else:
                extract.insert(start, " ")

    def _start(self, tag: Any, start: int, end: int) -> None:
        name = tag if isinstance(tag, str) else next(iter(tag))
        if name == "CodeBlock":
            self._hidden_until = name
        elif name in ("Link", "Image"):
            if (form := tag[name]["link_type"]) in ("Autolink", "Email"):
                self.extract.insert(start, OPAQUE)
                self._hidden_until = self._hidden_until or name
            elif form in ("Shortcut", "Collapsed"):
                self.extract.guard(start, end)  # Its text is also its label.
        if name in ("List", "CodeBlock", "Heading", "BlockQuote", "Table", "HtmlBlock"):
            self.extract.insert(start, PARAGRAPH)  # An item's text may be in no paragraph.

    def _end(self, tag: Any, start: int, end: int) -> None:
        name = tag if isinstance(tag, str) else next(iter(tag))
        if name in _EMPHASES or name in ("Link", "Image"):
            if self._hidden_until == name:
                self._hidden_until = None
            return
        self._hidden_until = None
        if name == "Heading":
            self.headings.append((start, end))
        elif name == "HtmlBlock":
            self.html.read(self._block[0][0], _without_margins(self.extract.source, self._block))
            self._block = []
        self.extract.insert(end, PARAGRAPH)

    def _inline_html(self, start: int, end: int) -> None:
        closing, name = _TAG.match(self.extract.source, start).groups()  # type: ignore[union-attr]
        name = name.lower()
        if not name:
            self.html.comments.append((start, end))
        elif self._hidden_until is not None:
            if closing and self._hidden_until == name:
                self._hidden_until = None
        elif name in elements.CODE and not closing:
            self.extract.insert(start, OPAQUE)
            self._hidden_until = name
        elif name in elements.SPACING or name in elements.BLOCKS:
            self.extract.insert(start, " ")


def _characters_before(text: str) -> Sequence[int]:
    """For each offset in the text's UTF-8, which is what the parser counts."""
    if text.isascii():
        return range(len(text) + 1)
    starts_character = np.frombuffer(text.encode(), np.uint8) & 0xC0 != 0x80
    return np.concatenate([[0], np.cumsum(starts_character)]).data


def _without_margins(source: str, lines: Sequence[tuple[int, int]]) -> str:
    """Some lines of a quotation or a list, with spaces for the marks between them."""
    pieces, done = [], lines[0][0]
    for start, end in lines:
        pieces += [" " * (start - done), source[start:end]]
        done = end
    return "".join(pieces)


def _keep_brackets(extract: Extract) -> None:
    """Let no edit turn words in brackets into the label of a definition, and so into a link."""
    source = extract.source
    if labels := set(map(_label, _DEFINITION.findall(source))):
        for match in _BRACKETS.finditer(source):
            if source[match.end() : match.end() + 1] not in ("(", "["):
                extract.guard(*match.span(1), partial(_is_no_label, labels))


def _label(text: str) -> str:
    return " ".join(text.casefold().split())


def _is_no_label(labels: set[str], before: str, after: str) -> bool:
    return _label(after) not in labels


def read(source: Extract) -> Extract:
    extract = Extract(source, partial(_SPECIAL.sub, r"\\\g<0>"))
    reader, text = _Reader(extract), extract.source
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front.end() + text[front.end() :]
    reader.read(text)
    keep_links(extract, reader.headings)
    _keep_brackets(extract)
    for sign, pattern in _DIALECTS.items():
        for match in re.finditer(pattern, text) if sign in text else ():
            extract.guard(*match.span())
    Silencer().silence(extract, sorted(reader.html.comments))
    return templates.without_tags(extract)
