"""The forms in which `correct` reports: findings, JSON and diffs."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, Any

from fstlm.cli import terminal

if TYPE_CHECKING:
    from fstlm.spelling.edits import Edit

_CONTEXT = 3
_COLOURS = {"-": "\x1b[31m", "+": "\x1b[32m", "@": "\x1b[36m"}


def finding(name: str, edit: Edit) -> str:
    return terminal.shown(f"{name}:{edit.line}:{edit.column}: {edit.typed} -> {edit.replacement}")


def as_record(name: str, edit: Edit) -> dict[str, Any]:
    return {
        "file": name,
        **asdict(edit),
        "alternatives": [alternative._asdict() for alternative in edit.alternatives],
        "costs": edit.costs._asdict(),
        "typed_costs": edit.typed_costs and edit.typed_costs._asdict(),
    }


def print_json(records: Iterable[dict[str, Any]]) -> int:
    """Print one array, a record a line as each is ready. Returns how many there were."""
    count = 0
    for count, record in enumerate(records, 1):
        print("[" if count == 1 else ",", json.dumps(record), sep="\n", end="")
    print("\n]" if count else "[]")
    return count


def diff(name: str, before: str, after: str) -> Iterator[str]:
    """The lines of a unified diff, without their ends. Correcting never adds or removes a line."""
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
    changed = {i for i, (a, b) in enumerate(zip(old, new, strict=True)) if a != b}
    shown = sorted(
        {j for i in changed for j in range(i - _CONTEXT, i + _CONTEXT + 1) if 0 <= j < len(old)}
    )
    if changed:
        yield from (f"--- {name}", f"+++ {name}")
    for _, run in groupby(enumerate(shown), lambda item: item[1] - item[0]):
        hunk = [line for _, line in run]
        yield f"@@ -{hunk[0] + 1},{len(hunk)} +{hunk[0] + 1},{len(hunk)} @@"
        for i in hunk:
            for line in (f"-{old[i]}", f"+{new[i]}") if i in changed else (f" {old[i]}",):
                yield line
                if i == len(old) - 1 and not before.endswith("\n"):
                    yield "\\ No newline at end of file"


def coloured(line: str) -> str:
    """A line of a diff, with its end. On a terminal, control characters are spelled out."""
    if not sys.stdout.isatty():
        return line + "\n"
    line, colour = terminal.printable(line.removesuffix("\r")), not os.environ.get("NO_COLOR")
    return f"{_COLOURS[line[0]]}{line}\x1b[0m\n" if colour and line[0] in _COLOURS else line + "\n"
