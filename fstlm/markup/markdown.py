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
_EMPHASES = ("Emphasis", "Strong", "Strikethrough")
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
        """There is an event for every few words, so the common ones are handled without a call."""
        add, offsets = self.extract.spans.append, _characters_before(text)
        events: Any = _PARSER.events_with_range(text)
        for event, extent in events:
            start = offsets[extent["start"]]
            if type(event) is str:
                add((start, start, PARAGRAPH if event == "Rule" else "\n"))
            elif "Text" in event:
                if self._hidden_until is None:
                    add((start, offsets[extent["end"]], event["Text"]))
            elif "Start" in event:
                if type(tag := event["Start"]) is dict:
                    self._start(tag, start, offsets[extent["end"]])
            elif "End" in event:
                if (tag := event["End"]) not in _EMPHASES:
                    self._end(tag, start, offsets[extent["end"]])
            elif "Html" in event:
                self._block.append((start, offsets[extent["end"]]))
            elif "InlineHtml" in event:
                self._inline_html(start, offsets[extent["end"]])
            else:
                is_mark = "FootnoteReference" in event or "TaskListMarker" in event
                add((start, start, " " if is_mark else OPAQUE))

    def _start(self, tag: dict[str, Any], start: int, end: int) -> None:
        link = tag.get("Link") or tag.get("Image")
        if link is None:
            self.extract.insert(start, PARAGRAPH)  # An item's text may be in no paragraph.
            if "CodeBlock" in tag:
                self._hidden_until = "CodeBlock"
        elif link["link_type"] in ("Autolink", "Email"):
            self.extract.insert(start, OPAQUE)
            self._hidden_until = self._hidden_until or "Link"
        elif link["link_type"] in ("Shortcut", "Collapsed"):
            self.extract.guard(start, end)  # Its text is also its label.

    def _end(self, tag: str | dict[str, Any], start: int, end: int) -> None:
        if tag in ("Link", "Image"):
            if self._hidden_until == tag:
                self._hidden_until = None
            return
        if tag == "HtmlBlock":
            self.extract.insert(start, PARAGRAPH)
            self.html.read(self._block[0][0], _without_margins(self.extract.source, self._block))
            self._block = []
        elif type(tag) is dict and "Heading" in tag:
            self.headings.append((start, end))
        self.extract.insert(end, PARAGRAPH)
        self._hidden_until = "CodeBlock" if self.html.in_code else None

    def _inline_html(self, start: int, end: int) -> None:
        closing, name = _TAG.match(self.extract.source, start).groups()  # type: ignore[union-attr]
        name = name.lower()
        if not name:
            self.html.comments.append((start, end))
        elif self.html.in_code:  # A blank line ends a block of HTML, but not its <pre>.
            self.html.read(start, self.extract.source[start:end])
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
