"""Passages: stretches of prose that are short enough to correct at once, and independent."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fstlm.markup.extract import Extract, Replacement, apply
from fstlm.markup.silencing import precedes_sic

PASSAGE_CHARS = 20_000
"""The length at which long prose is cut."""

LONGEST = 25_000
"""Prose up to this length is one passage."""

_BREAKS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (r".*\S(?=[ \t\r]*\n[ \t\r]*\n)", r".*[.!?](?=\s)", r".*[^\s-](?=\s)")
]
# As in [w]hether and un*believ*able, where no parser has taken the marks away.
_PIECE_BEFORE = re.compile(r"[^\W\d_][\[\]*]{1,3}\Z")
_PIECE_AFTER = re.compile(r"[\[\]*]{1,3}[^\W\d_]")


class Passage(NamedTuple):
    """The sources of a document's passages add up to the document.

    Attributes:
        text: The prose of `source`. A blank line ends a paragraph, and `OPAQUE` stands for a thing
            that is part of a sentence but is not prose.
        extract: What the text is part of, from `text_start`. None if the text is the source.
        source_start: Where `source` starts in the extract's outermost source.
    """

    source: str
    text: str
    extract: Extract | None = None
    text_start: int = 0
    source_start: int = 0

    def place(self, start: int, end: int, replacement: str) -> Replacement | None:
        """An edit of `text` as an edit of `source`, or None if it must not be made."""
        if self.text.count("\n", start, end) != replacement.count("\n"):
            return None
        if self.extract is None:
            return Replacement(start, end, replacement)
        text, start, end = self.extract.text, self.text_start + start, self.text_start + end
        if (
            _PIECE_BEFORE.search(text, max(start - 4, 0), start)
            or _PIECE_AFTER.match(text, end)
            or precedes_sic(text, end)
            or (edit := self.extract.place(start, end, replacement)) is None
            or edit.start < self.source_start
        ):
            return None
        return Replacement(edit.start - self.source_start, edit.end - self.source_start, edit.text)

    def corrected(self, edits: Iterable[tuple[int, int, str]]) -> str:
        """The source, after those of these edits of `text` that may be made. They are in order."""
        return apply(self.source, filter(None, (self.place(*edit) for edit in edits)))


def find_break(text: str, start: int) -> int | None:
    """The best end for a passage that starts here: that of a paragraph, a sentence or a word."""
    low, high = start + PASSAGE_CHARS // 2, start + PASSAGE_CHARS
    found = next(filter(None, (pattern.match(text, low, high) for pattern in _BREAKS)), None)
    return found.end() if found else None


def cut(source: str, extract: Extract, lines: bool = False) -> Iterator[Passage]:
    """The passages of a whole document: at least one.

    Args:
        lines: Also cut the prose after each line end.
    """
    text, start, origin = extract.text, 0, 0
    while True:
        end = text.find("\n", start, start + LONGEST) + 1 if lines else 0
        if not end and len(text) - start <= LONGEST:
            yield Passage(source[origin:], text[start:], extract, start, origin)
            return
        end = end or find_break(text, start) or start + PASSAGE_CHARS
        stop = extract.origin(end)
        yield Passage(source[origin:stop], text[start:end], extract, start, origin)
        start, origin = end, stop
