"""Where edits lie in their document: characters, lines and columns."""

from collections.abc import Iterable
from typing import NamedTuple

from fstlm.markup.passages import Passage


class Placed(NamedTuple):
    """An edit of a document's source. Lines and columns count from 1, and all count characters."""

    start: int
    end: int
    line: int
    column: int
    typed: str
    replacement: str


class Cursor:
    """Follows a document through its passages, which it must be given in order.

    Attributes:
        start: Where the next passage starts in the document.
    """

    def __init__(self) -> None:
        self.start = 0
        self._line, self._line_start = 1, 0

    def read(self, passage: Passage, edits: Iterable[tuple[int, int, str]]) -> list[Placed | None]:
        """Place each edit of the passage's text, in order. None for one that must not be made."""
        source, done, placed = passage.source, 0, list[Placed | None]()
        if self.start == 0 and source.startswith("\ufeff"):
            self._line_start = 1
        for edit in edits:
            if (found := passage.place(*edit)) is None:
                placed.append(None)
                continue
            self._count_lines(source, done, found.start)
            start, end, done = self.start + found.start, self.start + found.end, found.start
            column, typed = start - self._line_start + 1, source[found.start : found.end]
            placed.append(Placed(start, end, self._line, column, typed, found.text))
        self._count_lines(source, done, len(source))
        self.start += len(source)
        return placed

    def _count_lines(self, source: str, start: int, end: int) -> None:
        if (last := source.rfind("\n", start, end)) >= 0:
            self._line += source.count("\n", start, end)
            self._line_start = self.start + last + 1
