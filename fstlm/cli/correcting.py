"""Commands that correct text."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

import fstlm
from fstlm import limits
from fstlm.cli import options, reports, terminal
from fstlm.cli.reports import Format
from fstlm.errors import FstlmError
from fstlm.files import STANDARD_INPUT, check_decoded
from fstlm.parallel import cores

if TYPE_CHECKING:
    from fstlm.markup.settings import Settings
    from fstlm.spelling.corrector import Corrector


app = Typer()


def _print_nbest(corrector: Corrector, lines: Iterable[str], n: int, form: Format) -> None:
    numbered = enumerate(lines, 1)
    readings = ((i, reading) for i, line in numbered for reading in corrector.nbest(line, n))
    if form == Format.json:
        reports.print_json({"line": i, **reading._asdict()} for i, reading in readings)
        return
    for i, reading in readings:
        print(f"{i}\t{reading.cost:.3f}\t{terminal.shown(reading.text)}")


def line_batches(path: Path, encoding: str) -> Iterator[list[str]]:
    """Lines without their ends, as soon as they arrive."""
    from fstlm.markup.documents import read_document

    rest = ""
    for piece in read_document(path, encoding):
        *lines, rest = (rest + piece).removeprefix("\ufeff").split("\n")
        yield [line.removesuffix("\r") for line in lines]
    yield [rest] if rest else []


def _corrector(
    settings: Settings, model: Path | None, words: list[Path] | None, encoding: str
) -> Corrector:
    corrector = options.load_corrector(model or settings.model, words, encoding)
    for path in settings.word_files:
        corrector.add_file(path)
    if settings.words:
        corrector.add_words(word for word in settings.words if not word.startswith("="))
        corrector.protect(word[1:] for word in settings.words if word.startswith("="))
    return corrector


@app.command()
def correct(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE...]", help="Files or folders; else standard input."),
    ] = None,
    kind: Annotated[
        str | None,
        Option(
            "--as", metavar="KIND", help="Such as markdown, rst, csv or python, whatever the name."
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="NAME", help="A column of a table, or a key, that holds prose."),
    ] = None,
    include: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Also read these files of a folder.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Skip these, written as in .gitignore.")
    ] = None,
    config: Annotated[
        Path | None, Option(help="Settings. By default the nearest fstlm.toml or pyproject.toml.")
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
    explain: Annotated[
        bool, Option("--explain", help="Only report, with the main parts of each edit's cost.")
    ] = False,
    in_place: Annotated[bool, Option("--in-place", help="Rewrite the files.")] = False,
    threshold: Annotated[
        float | None, Option(help="Make only the edits with at least this confidence.")
    ] = None,
    nbest: Annotated[int | None, Option(help="Print the N best readings of each line.")] = None,
    accurate: Annotated[
        bool, Option("--accurate", help="Ask a masked language model about the words in doubt.")
    ] = False,
    masked_model: Annotated[
        str | None,
        Option(metavar="NAME", help="--accurate with this folder, or this Hugging Face model."),
    ] = None,
    second_pass: Annotated[
        Path | None, Option(help="A language model to settle the sentences that are in doubt.")
    ] = None,
    threads: Annotated[int | None, Option(help="By default all cores, or one for a pipe.")] = None,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Correct the spelling of prose. Everything else stays byte for byte."""
    from fstlm.cli.runs import Run
    from fstlm.markup.folders import Patterns, Selection
    from fstlm.markup.settings import find_settings, read_settings

    named = files or [Path(STANDARD_INPUT)]
    piped = Path(STANDARD_INPUT) in named
    if in_place and (piped or check or nbest is not None or form != Format.text):
        raise FstlmError(
            "--in-place needs files, and goes with none of --check, --nbest and --format"
        )
    if nbest is not None and (check or form == Format.diff or kind or columns or threshold):
        raise FstlmError(
            "--nbest prints the readings of plain lines as text or JSON, and goes with none of "
            "--check, --as, --column and --threshold"
        )
    if explain and (in_place or nbest is not None or form == Format.diff):
        raise FstlmError("--explain goes with none of --in-place, --nbest and --format diff")
    if scheduler is not None and (piped or nbest is not None):
        raise FstlmError("--scheduler needs files, and does not go with --nbest")
    if second_pass is not None and (accurate or masked_model):
        raise FstlmError("--accurate is a second pass itself, so it does not go with --second-pass")
    # More threads read ahead, which would hold back the answer to a line that has arrived.
    workers = (cores() if not piped or sys.stdin.seekable() else 1) if threads is None else threads
    limits.check_count("the number of threads", workers, 1, limits.THREADS)
    settings = read_settings(config) if config else find_settings(named)
    threshold = settings.threshold if threshold is None else threshold
    limits.check_range("the threshold", threshold, 0, 1)
    selection = Selection(
        named,
        Patterns.of(settings.folder, settings.include) + Patterns.of(Path(), include or ()),
        Patterns.of(settings.folder, settings.exclude) + Patterns.of(Path(), exclude or ()),
        encoding,
    )
    has_folder = any(path.is_dir() for path in named)
    if has_folder and not selection.files:
        raise FstlmError(
            f"found no prose to correct ({selection.summary()}); name the files, or use --include"
        )
    lines = lines or (piped and sys.stdin.isatty())
    run = Run(selection.files, kind, columns or (), encoding, threshold, lines, workers, in_place)
    if not run.kinds and run.failed:
        raise Exit(2)
    corrector = _corrector(settings, model, words, encoding)
    if second_pass is not None:
        corrector.second_pass = fstlm.SecondPass(options.load_model(second_pass))
    elif accurate or masked_model:
        corrector.second_pass = fstlm.MaskedPass(masked_model or fstlm.MaskedPass.model)
    found = 0
    if nbest is not None:
        batches = (batch for path in run.kinds for batch in line_batches(path, encoding))
        _print_nbest(corrector, chain.from_iterable(batches), nbest, form)
    else:
        with options.cluster(scheduler) as client:
            if in_place:
                run.rewrite(corrector, client)
            elif check or explain or form != Format.text:
                found = run.report(corrector, client, form, explain)
            else:
                run.print_text(corrector, client)
    if has_folder or selection.skipped_files:
        terminal.note(selection.summary())
    if run.failed or (check and found):
        raise Exit(2 if run.failed else 1)


@app.command()
def suggest(
    typed: Annotated[
        list[str] | None,
        Argument(metavar="[WORD...]", help="Else a word a line from standard input."),
    ] = None,
    n: Annotated[int, Option("-n", help="How many for each word.")] = 5,
    scores: Annotated[
        bool, Option("--scores", help="Follow each suggestion with its probability.")
    ] = False,
    model: options.CorrectorFile = None,
    words: options.WordFiles = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print a line for each word: what it may have been meant as, best first, between tabs."""
    check_decoded(" ".join(typed or ()), "the command line", 1, "utf-8")
    corrector = options.load_corrector(model, words, encoding)
    for batch in [typed] if typed else line_batches(Path(STANDARD_INPUT), encoding):
        for suggestions in corrector.suggest_scored_batch(batch, n):
            cells = (f"{text}\t{score:.3g}" if scores else text for text, score in suggestions)
            print(terminal.shown("\t".join(cells)))
        sys.stdout.flush()
