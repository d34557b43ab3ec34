"""Commands that correct text."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

import fstlm
from fstlm import limits, progress
from fstlm.cli import options, reports, terminal
from fstlm.errors import FstlmError
from fstlm.files import STANDARD_INPUT, check_decoded, write_compressed
from fstlm.markup.documents import documents, encoded, read_document, text_size
from fstlm.parallel import cores, ordered_map

if TYPE_CHECKING:
    from fstlm.spelling.corrector import Checked, Corrector


app = Typer()

_SMALL_FILE = 1 << 18


class Format(StrEnum):
    text = "text"
    json = "json"
    diff = "diff"


class _Unchanged(Exception):
    """Abandons a rewrite that would change nothing."""


def _write_out(pieces: Iterable[str], encoding: str) -> None:
    if sys.stdout.isatty():
        pieces, encoding = (terminal.printable(p.replace("\r\n", "\n")) for p in pieces), "utf-8"
    for data in encoded(pieces, encoding):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _rewrite(path: Path, stretches: Iterable[Checked], encoding: str) -> None:
    count = 0

    def corrected() -> Iterator[str]:
        nonlocal count
        for stretch in stretches:
            count += len(stretch.edits)
            yield stretch.corrected()

    try:
        with write_compressed(path, durable=True) as stream:
            stream.writelines(encoded(corrected(), encoding))
            if not count:
                raise _Unchanged
    except _Unchanged:
        return
    terminal.note(f"{path}: corrected {count} word{'s' * (count > 1)}")


def _report(files: Iterable[tuple[str, Iterable[Checked]]], form: Format, encoding: str) -> int:
    """Print the edits. Returns how many there were."""
    edits = ((name, edit) for name, stretches in files for s in stretches for edit in s.edits)
    if form == Format.json:
        return reports.print_json(reports.as_record(*found) for found in edits)
    count = 0
    if form == Format.text:
        for found in edits:
            print(reports.finding(*found))
            count += 1
        return count
    for name, stretches in files:
        whole = list(stretches)
        count += sum(len(stretch.edits) for stretch in whole)
        before, after = "".join(s.text for s in whole), "".join(s.corrected() for s in whole)
        lines = map(reports.coloured, reports.diff(name, before, after))
        sys.stdout.buffer.writelines(encoded(lines, "utf-8" if sys.stdout.isatty() else encoding))
    return count


def _print_nbest(corrector: Corrector, lines: Iterable[str], n: int, form: Format) -> None:
    numbered = enumerate(lines, 1)
    readings = ((i, reading) for i, line in numbered for reading in corrector.nbest(line, n))
    if form == Format.json:
        reports.print_json({"line": i, **reading._asdict()} for i, reading in readings)
        return
    for i, reading in readings:
        print(f"{i}\t{reading.cost:.3f}\t{terminal.shown(reading.text)}")


def _line_batches(path: Path, encoding: str) -> Iterator[list[str]]:
    """Lines without their ends, as soon as they arrive."""
    rest = ""
    for piece in read_document(path, encoding):
        *lines, rest = (rest + piece).removeprefix("\ufeff").split("\n")
        yield [line.removesuffix("\r") for line in lines]
    yield [rest] if rest else []


@app.command()
def correct(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE...]", help="Files or folders; else standard input."),
    ] = None,
    lines: Annotated[bool, Option("--lines", help="Each line is a document of its own.")] = False,
    model: options.CorrectorFile = None,
    words: options.WordFiles = None,
    form: Annotated[
        Format, Option("--format", help="The corrected text, edits or a diff.")
    ] = Format.text,
    check: Annotated[
        bool, Option("--check", help="Only report, and exit with 1 on any finding.")
    ] = False,
    in_place: Annotated[bool, Option("--in-place", help="Rewrite the files, atomically.")] = False,
    threshold: options.Threshold = 0.0,
    nbest: Annotated[int | None, Option(help="Print the N best readings of each line.")] = None,
    second_pass: Annotated[
        Path | None, Option(help="A language model to settle the sentences that are in doubt.")
    ] = None,
    threads: Annotated[int | None, Option(help="By default all cores, or one for a pipe.")] = None,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Correct the spelling of running text. Everything else stays byte for byte."""
    paths = list(documents(files or [Path(STANDARD_INPUT)]))
    piped = Path(STANDARD_INPUT) in paths
    if in_place and (piped or check or nbest is not None or form != Format.text):
        raise FstlmError(
            "--in-place needs files, and goes with none of --check, --nbest and --format"
        )
    if nbest is not None and (check or form == Format.diff):
        raise FstlmError("--nbest prints text or JSON, and does not go with --check")
    if scheduler is not None and (piped or nbest is not None):
        raise FstlmError("--scheduler needs files, and does not go with --nbest")
    for path in paths:
        if path != Path(STANDARD_INPUT) and not path.exists():
            raise FstlmError(f"cannot read {path}: there is no such file")
    corrector = options.load_corrector(model, words, encoding)
    if second_pass is not None:
        corrector.second_pass = fstlm.SecondPass(options.load_model(second_pass))
    # More threads read ahead, which would hold back the answer to a line that has arrived.
    workers = (cores() if not piped or sys.stdin.seekable() else 1) if threads is None else threads
    limits.check_count("the number of threads", workers, 1, limits.THREADS)
    lines = lines or (piped and sys.stdin.isatty())

    sizes = list(map(text_size, paths))
    measured = sum(sizes) < math.inf and scheduler is None and nbest is None
    shown = measured and (in_place or not sys.stdout.isatty())
    settings: dict[str, Any] = {"threshold": threshold, "lines": lines}

    def read(path: Path) -> Iterator[str]:
        for piece in read_document(path, encoding):
            advance(len(piece))
            yield piece

    def each[T](stream: Callable[..., Iterator[T]]) -> Iterator[Iterable[T]]:
        """The threads share out small files, and the stretches of a large one."""

        def start(path: Path, size: float) -> Iterable[T]:
            if size < _SMALL_FILE:
                return list(stream(read(path), **settings))
            return stream(read(path), threads=workers, **settings)

        return ordered_map(lambda file: start(*file), zip(paths, sizes, strict=True), workers)

    with (
        options.cluster(scheduler) as client,
        progress.task("Correcting", sum(sizes) if shown else None) as advance,
    ):
        if client is not None:
            done = corrector.check_files(paths, client=client, encoding=encoding, **settings)
            checks: Iterable[Iterable[Checked]] = ([whole] for whole in done)
            texts: Iterable[Iterable[str]] = ([whole.corrected()] for whole in done)
        else:
            checks, texts = each(corrector.check_stream), each(corrector.correct_stream)
        if nbest is not None:
            every = chain.from_iterable(b for path in paths for b in _line_batches(path, encoding))
            _print_nbest(corrector, every, nbest, form)
        elif in_place:
            for path, stretches in zip(paths, checks, strict=True):
                _rewrite(path, stretches, encoding)
        elif check or form != Format.text:
            if _report(zip(map(str, paths), checks, strict=True), form, encoding) and check:
                raise Exit(1)
        else:
            for pieces in texts:
                _write_out(pieces, encoding)


@app.command()
def suggest(
    typed: Annotated[
        list[str] | None,
        Argument(metavar="[WORD...]", help="Else a word a line from standard input."),
    ] = None,
    n: Annotated[int, Option("-n", help="How many for each word.")] = 5,
    model: options.CorrectorFile = None,
    words: options.WordFiles = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print a line for each word: what it may have been meant as, best first, between tabs."""
    check_decoded(" ".join(typed or ()), "the command line", 1, "utf-8")
    corrector = options.load_corrector(model, words, encoding)
    for batch in [typed] if typed else _line_batches(Path(STANDARD_INPUT), encoding):
        for suggestions in corrector.suggest_batch(batch, n):
            print(terminal.shown("\t".join(suggestions)))
        sys.stdout.flush()
