"""Checks of the lists that callers pass, which Python would iterate over however wrong they are."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fstlm.errors import FstlmError

_FILE_NAME = re.compile(r"\S+\.(txt|text|md|csv|tsv|gz|bz2|xz|zst)", re.IGNORECASE)
_LOOKED_AT = 16


def items_of(items: Iterable[Any], what: str) -> Iterator[Any]:
    """Iterate over a list, refusing a string, which would yield letters, and a data frame.

    Args:
        what: An item's name in messages, such as "sentence".
    """
    if isinstance(items, str | bytes | os.PathLike) or not isinstance(items, Iterable):
        raise FstlmError(f"give a list of {what}s, not {items!r:.60}; put a single one in a list")
    if hasattr(items, "columns"):
        raise FstlmError(f"give a list of {what}s, not a whole data frame; pick its column")
    return iter(items)


def not_text(item: Any, position: int, what: str) -> FstlmError:
    """The error for an item, counted from 0, that should have been a string."""
    remedy = "make it a str"
    if item is None or repr(item) in ("nan", "<NA>", "np.float64(nan)"):
        remedy = "drop the missing values, or fill them in with ''"
    elif isinstance(item, bytes):
        remedy = "decode it first"
    return FstlmError(f"the {what} at index {position} is {item!r:.60}, not text; {remedy}")


def strings(items: Iterable[str], what: str, start: int = 0) -> list[str]:
    """A list of strings, checked. `start` is the position of the first in a longer list."""
    listed = list(items_of(items, what))
    if not set(map(type, listed)) <= {str}:
        for position, item in enumerate(listed, start):
            if not isinstance(item, str):
                raise not_text(item, position, what)
    return listed


def check_no_file_names(sentences: Sequence[Any]) -> None:
    """Refuse sentences of which half or more are the names of files."""
    head = sentences[:_LOOKED_AT]
    names = [
        item
        for item in head
        if isinstance(item, str) and (_FILE_NAME.fullmatch(item) or os.path.isfile(item))  # noqa: PTH113
    ]
    if names and 2 * len(names) >= len(head):
        raise FstlmError(
            f"{names[0]!r} looks like a file, but a string in a list is a sentence; give "
            f"Path({names[0]!r}) to read it, or {[[names[0]]]} if it is a token"
        )
