"""reStructuredText. Prose is its text, and the bodies of the directives that hold text."""

import re
from copy import copy
from functools import cache, partial
from itertools import accumulate
from types import SimpleNamespace
from typing import Any

from docutils import nodes
from docutils.parsers.rst.states import Inliner

from fstlm.errors import FstlmError
from fstlm.markup import rst_blocks, templates
from fstlm.markup.extract import OPAQUE, PARAGRAPH, Extract
from fstlm.markup.links import keep_links
from fstlm.markup.silencing import Silencer

_INLINE_MARKUP = re.compile(r"[*`|_\\]")
_MOST_SIGNS = 1000
"""A paragraph with more signs of markup is data, on which docutils takes quadratic time."""
_SPECIAL = re.compile(r"[\\*`|_]|:(?=:)")
_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_LINK_TEXT = re.compile(r"(?:`|:(?:ref|doc|term|any):`)([^`<]+?)\s+<[^<>]+>`_{0,2}")
_TEXT_ROLE = re.compile(r":(?:emphasis|strong|dfn):`([^`]+)`")
_REFERENCE = re.compile(
    r"`([^`<]+)`_(?!_)|<([^<>`]+)_>`|(?<![\w.-])([\w.-]+)_\b"
    r"|:(?:ref|term|any):`(?:[^`<]*<)?(?:[^`:]*:)?([^`>]+)>?`"
)


@cache
def _inliner() -> Any:
    """docutils's parser of inline markup, made to run no role and to return only the markup."""
    inliner: Any = Inliner()
    inliner.init_customizations(rst_blocks.new_document().settings)
    inliner.interpreted = lambda rawsource, *details: ([nodes.inline(rawsource)], [])
    inliner.implicit_inline = lambda text, line: []
    return inliner


class _Reader:
    def __init__(self, extract: Extract) -> None:
        self.extract, self.targets = extract, list[tuple[int, int]]()
        self.lines = extract.source.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self._memo = SimpleNamespace(document=rst_blocks.new_document(), language=None)
        self._inliner = copy(_inliner())  # It keeps state while it parses.

    def _locate(self, index: int, text: str, once: bool) -> tuple[int, int] | None:
        """Where the text is in a line: its last place, or with `once` its only one."""
        line, text = self.lines[index] if index < len(self.lines) else "", text.strip()
        start, end = (at := line.rfind(text)), at + len(text)
        if start < 0 and (match := re.search(r"\s+".join(map(re.escape, text.split())), line)):
            start, end = match.span()  # The parser expands tabs.
        if start < 0 or (once and line.count(text) > 1):
            return None
        return self.starts[index] + start, self.starts[index] + end

    def extents(self, block: rst_blocks.Block) -> list[tuple[int, int]]:
        """Where a block lies in the source, guarded as its role demands."""
        lines, extract = block.text.split("\n"), self.extract
        if "table" in block.roles:
            # Other cells lie between its lines, and its columns must stay in line.
            readable = len(lines) == 1 or not _INLINE_MARKUP.search(block.text)
            found = (self._locate(i, line, True) for i, line in enumerate(lines, block.line))
            extents = [extent for extent in found if extent and readable]
            for extent in extents:
                extract.guard(*extent, lambda before, after: len(after) == len(before))
            return extents
        first = self._locate(block.line, lines[0], False)
        last = self._locate(block.line + len(lines) - 1, lines[-1], False)
        if not first or not last:
            return []
        start, end = first[0], last[1]
        if "title" in block.roles:
            spare = len(self.lines[block.line + 1].rstrip()) - len(self.lines[block.line].rstrip())
            share = max(spare, 0) // len(block.text.split())
            extract.guard(start, end, lambda before, after: len(after) - len(before) <= share)
            self.targets.append((start, end))
        elif "term" in block.roles:
            if (classifier := extract.source.find(" : ", start, end)) >= 0:
                extract.guard(classifier, end)
            if "glossary" in block.roles:
                self.targets.append((start, end))
        return [(start, end)]

    def add_inline(self, start: int, end: int) -> None:
        extract, source = self.extract, self.extract.source
        signs = len(_INLINE_MARKUP.findall(source, start, end))
        if signs > _MOST_SIGNS:
            return
        if signs:
            found, _ = self._inliner.parse(source[start:end], 1, self._memo, nodes.paragraph())
            for node in found:
                raw = getattr(node, "rawsource", "")
                if isinstance(node, nodes.target) and not raw.startswith("_`"):
                    continue
                if raw and (at := _find_markup(source, raw, start, end)) >= 0:
                    self._add_text(start, at)
                    start = at + len(raw)
                    self._add_element(node, at, start)
        self._add_text(start, end)
        extract.insert(end, PARAGRAPH)

    def _add_element(self, node: nodes.Node, start: int, end: int) -> None:
        source = self.extract.source
        if isinstance(node, nodes.emphasis | nodes.strong):
            stars = 1 + isinstance(node, nodes.strong)
            self._add_text(start + stars, end - stars)
        elif shown := _LINK_TEXT.fullmatch(source, start, end) or _TEXT_ROLE.fullmatch(
            source, start, end
        ):
            self._add_text(*shown.span(1))
            self.targets.append(shown.span(1))
        else:
            self.extract.insert(start, OPAQUE)

    def _add_text(self, start: int, end: int) -> None:
        for escape in _ESCAPE.finditer(self.extract.source, start, end):
            self.extract.keep(start, escape.start())
            if escape[1].strip():
                self.extract.decode(*escape.span(), escape[1])
            start = escape.end()
        self.extract.keep(start, end)


def _find_markup(source: str, raw: str, start: int, end: int) -> int:
    """The first place where this is markup, and not the inside of a word or an escape."""
    at = source.find(raw, start, end)
    while at > start and (source[at - 1].isalnum() or source[at - 1] == "\\"):
        at = source.find(raw, at + 1, end)
    return at


def read(source: Extract) -> Extract:
    extract = Extract(source, partial(_SPECIAL.sub, r"\\\g<0>"))
    reader = _Reader(extract)
    try:
        found = rst_blocks.find(reader.lines)
    except RecursionError:
        raise FstlmError("its lists or quotations are nested too deeply to read") from None
    done = 0
    for start, end in sorted(extent for block in found.blocks for extent in reader.extents(block)):
        if start >= done:
            reader.add_inline(start, done := end)
    keep_links(extract, reader.targets, lambda: map("".join, _REFERENCE.findall(extract.source)))
    comments = [(reader.starts[line], reader.starts[line + 1]) for line in sorted(found.comments)]
    Silencer().silence(extract, comments)
    return templates.without_tags(extract)
