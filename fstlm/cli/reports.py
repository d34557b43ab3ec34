"""The forms in which `correct` reports: findings, JSON and diffs."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fstlm.cli import terminal
from fstlm.errors import FstlmError

if TYPE_CHECKING:
    from fstlm.spelling.edits import Edit

_CONTEXT, _REASONS = 3, 5
_UNUSUAL = re.compile(r'[\x00-\x1f\x7f"\\]')
_COLOURS = {"-": "\x1b[31m", "+": "\x1b[32m", "@": "\x1b[36m"}


class Format(StrEnum):
    text = "text"
    json = "json"
    diff = "diff"


def finding(name: str, edit: Edit) -> str:
    return terminal.shown(f"{name}:{edit.line}:{edit.column}: {edit.typed} -> {edit.replacement}")


def main_reasons(edit: Edit) -> dict[str, float]:
    """`Edit.reasons`, largest first, with all but the first few summed as `other`."""
    ranked = sorted(edit.reasons.items(), key=lambda reason: -abs(reason[1]))
    if len(ranked) > _REASONS + 1:
        ranked[_REASONS:] = [("other", sum(cost for _, cost in ranked[_REASONS:]))]
    return dict(ranked)


def explanation(edit: Edit) -> str:
    """A line to go under a finding. A negative cost speaks for the edit."""
    if edit.typed_costs is None:
        return "    a fixed replacement"
    parts = ", ".join(f"{name} {cost:+.1f}" for name, cost in main_reasons(edit).items())
    return f"    confidence {edit.confidence:.2f}, cost {sum(edit.reasons.values()):+.1f}: {parts}"


def as_record(name: str, edit: Edit) -> dict[str, Any]:
    return {
        "file": name,
        **asdict(edit),
        "alternatives": [alternative._asdict() for alternative in edit.alternatives],
        "costs": edit.costs._asdict(),
        "typed_costs": edit.typed_costs and edit.typed_costs._asdict(),
        "reasons": main_reasons(edit),
    }


def print_json(records: Iterable[dict[str, Any]]) -> int:
    """Print one array, a record a line as each is ready. Returns how many there were."""
    count = 0
    for count, record in enumerate(records, 1):
        print("[" if count == 1 else ",", json.dumps(record), sep="\n", end="")
    print("\n]" if count else "[]")
    return count


def _header(mark: str, side: str, path: Path) -> str:
    """A file's name as git writes it, from the current folder or else from the root."""
    path, here = path.resolve(), Path.cwd()
    name = (
        f"{side}/{path.relative_to(here if path.is_relative_to(here) else path.anchor).as_posix()}"
    )
    if _UNUSUAL.search(name) or name.endswith(" "):
        octal = _UNUSUAL.sub(lambda sign: "".join(f"\\{b:03o}" for b in os.fsencode(sign[0])), name)
        return f'{mark} "{octal}"'
    return f"{mark} {name}" + "\t" * (" " in name)


def print_diff(path: Path, before: str, after: str, encoding: str) -> None:
    """A unified diff, for `git apply` or `patch -p1`."""
    from fstlm.markup.documents import encoded

    if before == after:
        return
    header = [_header("---", "a", path), _header("+++", "b", path)]
    if sys.stdout.isatty():
        print(*map(_coloured, [*header, *_hunks(before, after)]), sep="\n")
        return
    # Those programs compare bytes, whatever the encoding. In Latin-1 each byte is a character.
    old, new = (b"".join(encoded([text], encoding)).decode("latin-1") for text in (before, after))
    sys.stdout.buffer.writelines(os.fsencode(f"{line}\n") for line in header)
    sys.stdout.buffer.writelines(f"{line}\n".encode("latin-1") for line in _hunks(old, new))


def _hunks(before: str, after: str) -> Iterator[str]:
    """The lines of a diff, without their ends. Correcting never adds or removes a line."""
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
    if len(old) != len(new):  # In UTF-16, half of a letter can look like a line end.
        raise FstlmError("a diff cannot hold this change; use --in-place, or convert it to UTF-8")
    changed = {i for i, (a, b) in enumerate(zip(old, new, strict=True)) if a != b}
    shown = sorted(
        {j for i in changed for j in range(i - _CONTEXT, i + _CONTEXT + 1) if 0 <= j < len(old)}
    )
    for _, run in groupby(enumerate(shown), lambda item: item[1] - item[0]):
        hunk = [line for _, line in run]
        yield f"@@ -{hunk[0] + 1},{len(hunk)} +{hunk[0] + 1},{len(hunk)} @@"
        for i in hunk:
            for line in (f"-{old[i]}", f"+{new[i]}") if i in changed else (f" {old[i]}",):
                yield line
                if i == len(old) - 1 and not before.endswith("\n"):
                    yield "\\ No newline at end of file"


def _coloured(line: str) -> str:
    """A line of a diff for a terminal, with control characters spelled out."""
    line, colour = terminal.printable(line.removesuffix("\r")), not os.environ.get("NO_COLOR")
    return f"{_COLOURS[line[0]]}{line}\x1b[0m" if colour and line[0] in _COLOURS else line
