"""The command that completes what has been typed so far."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from fstlm.cli import options, terminal
from fstlm.cli.correcting import line_batches
from fstlm.files import STANDARD_INPUT, check_decoded

app = Typer()


@app.command()
def complete(
    typed: Annotated[
        list[str] | None,
        Argument(metavar="[PREFIX...]", help="Else a prefix a line from standard input."),
    ] = None,
    n: Annotated[int, Option("-n", help="How many for each prefix.")] = 5,
    model: options.CorrectorFile = None,
    words: options.WordFiles = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print a line for each prefix: the likeliest words or entries that begin like it."""
    check_decoded(" ".join(typed or ()), "the command line", 1, "utf-8")
    corrector = options.load_corrector(model, words, encoding)
    for batch in [typed] if typed else line_batches(Path(STANDARD_INPUT), encoding):
        for prefix in batch:
            print(terminal.shown("\t".join(corrector.complete(prefix, n))), flush=True)
