"""Options that take several values: `--weights 3,1`, `--weights 3 1`, or the option repeated."""

import re
from collections.abc import Callable
from typing import Any

from typer.core import TyperCommand

from fstlm.errors import FstlmError

_NUMBER_LISTS = ("--weights", "--cutoffs", "--orders")
_NUMBERS = re.compile(r"(-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?,?)+")


class NumberLists(TyperCommand):
    """Reads all the numbers after such an option as its values, not as file names."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined: list[str] = []
        for argument in args:
            if len(joined) > 1 and joined[-2] in _NUMBER_LISTS and _NUMBERS.fullmatch(argument):
                joined[-1] += f",{argument}"
            else:
                joined.append(argument)
        return super().parse_args(ctx, joined)


def parse[T](option: str, given: list[str] | None, kind: Callable[[str], T]) -> list[T] | None:
    """The values, or None if the option was not given. Commas in brackets do not separate."""
    if not given:
        return None
    try:
        return [kind(item) for item in re.findall(r"(?:\[.*?\]|[^,\s])+", ",".join(given))]
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise FstlmError(f"{option} takes {wanted}, not {' '.join(given)!r}") from None
