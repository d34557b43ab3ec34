"""Cutting a document into passages that can be corrected independently.

Cuts depend on the text alone, not on how it arrives, so a stream and a string give one result.
"""

import re
from typing import NamedTuple

from fstlm.text import markup

PASSAGE_CHARS = 20_000

_LOOK_AHEAD = 6_000
_WINDOW = PASSAGE_CHARS + _LOOK_AHEAD
_BREAKS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (r".*\S(?=[ \t\r]*\n[ \t\r]*\n)", r".*[.!?](?=\s)", r".*[^\s-](?=\s)")
]
_INSIDE_A_TOKEN = "_"
_INDENTED = "\n\n\t_"


class Passage(NamedTuple):
    text: str
    opening: str = ""
    """Read before the text, to put it inside the code block or token that was cut."""


def _cut(opening: str, text: str) -> tuple[int, str]:
    """Where the first passage of a long text ends, and the opening of the next."""
    breaks = (pattern.match(text, PASSAGE_CHARS // 2, PASSAGE_CHARS) for pattern in _BREAKS)
    found = next(filter(None, breaks), None)
    place = found.end() if found else PASSAGE_CHARS
    start, reopened = markup.around(opening + text, len(opening) + place)
    start -= len(opening)
    if start == place:
        return place, "" if found else _INSIDE_A_TOKEN
    if reopened or start <= 2:
        return place, reopened[:_LOOK_AHEAD] or _INDENTED
    return len(text[:start].rstrip()) or start, ""


class Splitter:
    """Takes documents in pieces, and gives passages whose texts add up to them."""

    def __init__(self) -> None:
        self._opening = self._rest = ""

    def feed(self, text: str) -> list[Passage]:
        """The passages that more text could not change."""
        rest, done, passages = self._rest + text, 0, []
        while len(rest) - done > _WINDOW:
            size, following = _cut(self._opening, rest[done : done + _WINDOW])
            passages.append(Passage(rest[done : done + size], self._opening))
            self._opening, done = following, done + size
        self._rest = rest[done:]
        return passages

    def finish(self, text: str = "") -> list[Passage]:
        """End a document with this text. Returns at least one passage."""
        if not self._rest and len(text) <= _WINDOW:
            return [Passage(text)]
        passages = [*self.feed(text), Passage(self._rest, self._opening)]
        self._opening = self._rest = ""
        return passages
