"""Text taken out of a source, and the way back from an edit of that text to the source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

OPAQUE = "\ufffc"
"""Stands for something that takes part in its sentence but is not prose, such as inline code."""

PARAGRAPH = "\n\n"

_NAME = re.compile(r"[^\W\d]\w*")


class Replacement(NamedTuple):
    """Replace the characters from `start` up to `end` with `text`."""

    start: int
    end: int
    text: str


class Guard(NamedTuple):
    """A stretch of source that may change only if `allows(before, after)`; by default, never."""

    start: int
    end: int
    allows: Callable[[str, str], bool] | None = None


def apply(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Make replacements that are in order and do not overlap."""
    pieces, done = [], 0
    for start, end, replacement in replacements:
        pieces += [text[done:start], replacement]
        done = end
    return "".join([*pieces, text[done:]])


class Extract:
    """Built by a reader, from left to right. Whatever source it does not mention is dropped.

    An extract of an extract reads one format inside another, such as the prose of a comment.

    Attributes:
        source: The string that positions refer to.
        spans: (start, end, what that part of the source reads as), in order.
        escape: Writes new characters as the source needs them, or gives None if it cannot.
        code: Pieces of the source whose words are identifiers, which must not change.
    """

    def __init__(self, of: str | Extract, escape: Callable[[str], str | None] = str) -> None:
        self._outer = None if isinstance(of, str) else of
        self.source: str = of if isinstance(of, str) else of.text
        self.escape = escape
        self.spans: list[tuple[int, int, str]] = []
        self.code: list[str] = []
        self._guards: list[Guard] = []

    def keep(self, start: int, end: int) -> None:
        """This part of the source reads as itself."""
        if start < end:
            self.spans.append((start, end, self.source[start:end]))

    def decode(self, start: int, end: int, text: str) -> None:
        """This part of the source, an entity or an escape, reads as `text`."""
        self.spans.append((start, end, text))

    def insert(self, at: int, text: str) -> None:
        """Add text that no edit may touch: `OPAQUE`, `PARAGRAPH`, or a space for some markup."""
        self.spans.append((at, at, text))

    def guard(self, start: int, end: int, allows: Callable[[str, str], bool] | None = None) -> None:
        self._guards.append(Guard(start, end, allows))

    @cached_property
    def text(self) -> str:
        """Read it only when the extract is complete."""
        return "".join([span[2] for span in self.spans])

    @cached_property
    def _names(self) -> set[str]:
        return set(_NAME.findall(" ".join(self.code)))

    @cached_property
    def _starts(self) -> list[int]:
        """Where each span starts in the text, and then the text's length."""
        return [0, *accumulate([len(span[2]) for span in self.spans])]

    @cached_property
    def _reach(self) -> list[int]:
        """With the guards sorted, the furthest end of each and those before it."""
        self._guards.sort(key=lambda guard: guard.start)
        return list(accumulate((guard.end for guard in self._guards), max))

    def origin(self, at: int) -> int:
        """The place in the outermost source of a place in the text."""
        index = bisect_right(self._starts, at) - 1
        if index == len(self.spans):
            place = len(self.source)
        else:
            start, end, _ = self.spans[index]
            place = min(start + at - self._starts[index], end)
        return place if self._outer is None else self._outer.origin(place)

    def place(self, start: int, end: int, replacement: str) -> Replacement | None:
        """An edit of the text as an edit of the outermost source, or None if it would do harm."""
        typed = self.text[start:end]
        if (
            not typed
            or not self._is_unbroken(start, end)
            or self._names.intersection(typed.split())
        ):
            return None
        first, pieces = self._written(start, end)
        # Characters that the edit leaves alone keep their entities and escapes.
        head = _shared(typed, replacement)
        tail = _shared(typed[head:][::-1], replacement[head:][::-1])
        middle = self.escape(replacement[head : len(replacement) - tail])
        if middle is None or len(pieces) != len(typed):
            return None
        written = "".join([*pieces[:head], middle, *pieces[len(pieces) - tail :]])
        edit = Replacement(first, first + sum(map(len, pieces)), written)
        if not self._is_allowed(edit):
            return None
        return edit if self._outer is None else self._outer.place(*edit)

    def _is_unbroken(self, start: int, end: int) -> bool:
        """Whether the whole words here come from one run of source, with no markup inside."""
        text = self.text
        while start and _in_word(text[start - 1]) and _in_word(text[start]):
            start -= 1
        while end < len(text) and _in_word(text[end]) and _in_word(text[end - 1]):
            end += 1
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)
        at = self.spans[first][0]
        for span_start, span_end, _ in self.spans[first:last]:
            if span_start != at or span_end == at:
                return False
            at = span_end
        return True

    def _written(self, start: int, end: int) -> tuple[int, list[str]]:
        """Where these characters start in the source, and how each is written there."""
        first, pieces = -1, list[str]()
        for index in range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)):
            (at, stop, text), offset = self.spans[index], self._starts[index]
            if len(text) == 1:
                pieces.append(self.source[at:stop])
            elif len(text) == stop - at:
                at, stop = at + max(start - offset, 0), min(at + end - offset, stop)
                pieces += self.source[at:stop]
            first = at if first < 0 else first
        return first, pieces

    def _is_allowed(self, edit: Replacement) -> bool:
        for index in range(bisect_right(self._reach, edit.start), len(self._guards)):
            start, end, allows = self._guards[index]
            if start >= edit.end:
                break
            if end > edit.start:
                after = self.source[start : edit.start] + edit.text + self.source[edit.end : end]
                if allows is None or not allows(self.source[start:end], after):
                    return False
        return True


def _shared(one: str, other: str) -> int:
    """The length of the start that two strings have in common."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _in_word(char: str) -> bool:
    return char.isalnum() or char == OPAQUE


def masked(of: str | Extract, masks: Iterable[tuple[int, int, str]]) -> Extract:
    """All of a source, but with each (start, end, text) in place of that part of it."""
    extract, done = Extract(of), 0
    for start, end, text in masks:
        extract.keep(done, start)
        if text:
            extract.insert(start, text)
        done = end
    extract.keep(done, len(extract.source))
    return extract
