"""One run of `correct` over its files. A file that fails is reported, and the others go on."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fstlm import progress
from fstlm.cli import reports, terminal
from fstlm.cli.reports import Format
from fstlm.errors import FstlmError
from fstlm.files import describe, text_codec
from fstlm.markup.documents import encoded, exact_encoding, read_document, text_size
from fstlm.markup.kinds import TABLES, checked_kind, kind_of
from fstlm.parallel import ordered_map

if TYPE_CHECKING:
    from fstlm.spelling.corrector import Checked, Corrector
    from fstlm.spelling.edits import Edit

_SMALL_FILE = 1 << 18


def _raising(error: FstlmError) -> Iterator[Any]:
    """Holds a worker's error back until its file's turn comes."""
    yield from ()
    raise error


class Run:
    """The files, and how to correct them.

    Attributes:
        kinds: Of each file that can be read, in order.
        failed: Whether any file has been refused.
    """

    def __init__(
        self,
        paths: list[Path],
        kind: str | None,
        columns: Sequence[str],
        encoding: str,
        threshold: float,
        lines: bool,
        threads: int,
        in_place: bool,
    ) -> None:
        self.kinds: dict[Path, str] = {}
        self.failed = False
        self._kind, self._encoding = kind and checked_kind(kind, columns), encoding
        self._threads, self._in_place = threads, in_place
        self._options: dict[str, Any] = {"threshold": threshold, "lines": lines, "columns": columns}
        text_codec(encoding)
        # Under its second name, a file would seem to have been changed by someone else.
        for path in _distinct(paths) if in_place else paths:
            with self._reporting(path):
                self.kinds[path] = checked_kind(kind or kind_of(path), columns)
        if columns and self.kinds and not any(found in TABLES for found in self.kinds.values()):
            raise FstlmError("--column needs a table; say which kind this is, such as --as csv")
        self._codecs = {path: exact_encoding(path, encoding) for path in self.kinds}

    @contextmanager
    def _reporting(self, path: Path) -> Iterator[None]:
        try:
            yield
        except FstlmError as error:
            name, self.failed = describe(path), True
            is_named = str(error).startswith((name, f"cannot read {name}", f"cannot write {name}"))
            terminal.note(f"error: {error}" if is_named else f"error: {name}: {error}")

    def _each[T](self, stream: Callable[..., Iterator[T]]) -> Iterator[tuple[Path, Iterable[T]]]:
        """The threads share out small files, and the stretches of a large one."""
        sizes = {path: text_size(path) for path in self.kinds}
        total = sum(sizes.values())
        shown = total < math.inf and (self._in_place or not sys.stdout.isatty())

        def read(path: Path) -> Iterator[str]:
            for piece in read_document(path, self._encoding):
                advance(len(piece))
                yield piece

        def start(path: Path) -> tuple[Path, Iterable[T]]:
            options = {"kind": self.kinds[path], **self._options}
            try:
                if sizes[path] < _SMALL_FILE:
                    return path, list(stream(read(path), **options))
                return path, stream(read(path), threads=self._threads, **options)
            except FstlmError as error:
                return path, _raising(error)

        with progress.task("Correcting", total if shown else None) as advance:
            yield from ordered_map(start, self.kinds, self._threads)

    def _checks(
        self, corrector: Corrector, client: Any
    ) -> Iterator[tuple[Path, Iterable[Checked]]]:
        if client is None:
            return self._each(corrector.check_stream)
        done = corrector.check_files(
            self.kinds, kind=self._kind, client=client, encoding=self._encoding, **self._options
        )
        return zip(self.kinds, ([whole] for whole in done), strict=True)

    def print_text(self, corrector: Corrector, client: Any) -> None:
        files: Iterable[tuple[Path, Iterable[str]]] = self._each(corrector.correct_stream)
        if client is not None:
            checks = self._checks(corrector, client)
            files = ((path, [whole.corrected() for whole in done]) for path, done in checks)
        for path, pieces in files:
            with self._reporting(path):
                _write_out(pieces, self._codecs[path])

    def rewrite(self, corrector: Corrector, client: Any) -> None:
        from fstlm.markup.rewriting import rewrite

        count = 0

        def counted(stretches: Iterable[Checked]) -> Iterator[tuple[str, str]]:
            nonlocal count
            for stretch in stretches:
                count += len(stretch.edits)
                yield stretch.text, stretch.corrected()

        for path, stretches in self._checks(corrector, client):
            if isinstance(stretches, list) and not any(stretch.edits for stretch in stretches):
                continue  # Only a large file needs a draft before any edit is known.
            with self._reporting(path):
                count = 0
                rewrite(path, counted(stretches), self._encoding)
                if count:
                    terminal.note(f"{path}: corrected {count} word{'s' * (count > 1)}")

    def report(self, corrector: Corrector, client: Any, form: Format, explain: bool) -> int:
        """Print the edits. Returns how many there were."""
        files, count = self._checks(corrector, client), 0
        if form == Format.json:
            return reports.print_json(reports.as_record(*found) for found in self._edits(files))
        if form == Format.text:
            for name, edit in self._edits(files):
                print(reports.finding(name, edit))
                if explain:
                    print(reports.explanation(edit))
                count += 1
            return count
        for path, stretches in files:
            with self._reporting(path):
                whole = list(stretches)
                count += sum(len(stretch.edits) for stretch in whole)
                before = "".join(stretch.text for stretch in whole)
                after = "".join(stretch.corrected() for stretch in whole)
                reports.print_diff(path, before, after, self._codecs[path])
        return count

    def _edits(self, files: Iterable[tuple[Path, Iterable[Checked]]]) -> Iterator[tuple[str, Edit]]:
        for path, stretches in files:
            with self._reporting(path):
                yield from ((str(path), edit) for stretch in stretches for edit in stretch.edits)


def _distinct(paths: list[Path]) -> Iterable[Path]:
    """The first name of each file."""
    first: dict[tuple[int, int], Path] = {}
    for path in paths:
        status = path.stat()
        first.setdefault((status.st_dev, status.st_ino), path)
    return first.values()


def _write_out(pieces: Iterable[str], encoding: str) -> None:
    if sys.stdout.isatty():
        pieces, encoding = (terminal.printable(p.replace("\r\n", "\n")) for p in pieces), "utf-8"
    for data in encoded(pieces, encoding):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
