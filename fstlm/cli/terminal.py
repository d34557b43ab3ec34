"""Messages and progress bars. They go to standard error, so that output in a pipe stays clean."""

import functools
import json
import math
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

from fstlm import progress

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot drive the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def shown(text: str) -> str:
    """Users' text for standard output: `printable` on a terminal, and exact in a pipe."""
    return printable(text) if sys.stdout.isatty() else text


def note(message: str) -> None:
    print(f"fstlm: {printable(message)}", file=sys.stderr)


def fail(message: str) -> NoReturn:
    note(f"error: {message}")
    sys.exit(2)


def drop_output() -> None:
    """Python flushes on exit, and would complain again about the same stream."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _plain(value: Any) -> str:
    if isinstance(value, list | tuple):
        nested = any(isinstance(item, list | tuple | Mapping) for item in value)
        return ("; " if nested else " ").join(map(_plain, value))
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_plain(item)}" for key, item in value.items())
    return f"{value:.6g}" if isinstance(value, float) else printable(str(value))


def print_fields(fields: Mapping[str, Any], as_json: bool) -> None:
    """Print named values, aligned or as one JSON object. JSON has no infinity, so that is null."""
    if as_json:
        finite = {k: None if v in (math.inf, -math.inf) else v for k, v in fields.items()}
        print(json.dumps(finite))
        return
    width = max(map(len, fields))
    for key, value in fields.items():
        print(f"{key:{width}}  {_plain(value)}")


class _Bars(progress.Display):
    def __init__(self) -> None:
        self._bars: Any = None
        self._compiled = 0

    @contextmanager
    def task(self, label: str, total: float | None) -> Iterator[Callable[[float], None]]:
        # Bars would be drawn over results that are being printed, or over what is being typed.
        if not sys.stderr.isatty() or (total is None and sys.stdout.isatty()):
            yield lambda amount: None
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        if outermost := self._bars is None:
            self._bars = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bars.start()
        bars = self._bars
        task = bars.add_task(escape(printable(label)), total=total)
        try:
            yield lambda amount: bars.advance(task, amount)
        finally:
            bars.remove_task(task)
            if outermost:
                bars.stop()
                self._bars = None

    @contextmanager
    def compiling(self) -> Iterator[None]:
        self._compiled += 1
        if self._compiled == 1:
            note("compiling for this machine; later runs will start at once")
        line = f"kernel {self._compiled} " + "·" * min(self._compiled, 40)
        if drawn := sys.stderr.isatty() and self._bars is None:
            print(line, end="\r", file=sys.stderr, flush=True)
        try:
            yield
        finally:
            if drawn:
                print(" " * len(line), end="\r", file=sys.stderr, flush=True)


def set_up() -> None:
    progress.display = _Bars()
    once = functools.cache(note)
    warnings.showwarning = lambda message, *details, **more: once(str(message))
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
