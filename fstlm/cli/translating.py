"""The command that learns a translator. `fstlm transduce` runs one."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import fstlm
from fstlm.cli import options
from fstlm.lm.formats import check_native

app = Typer()


@app.command()
def train_translation(
    pairs: Annotated[
        Path, Argument(metavar="PAIRS", help="Lines of source TAB target; - is standard input.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    text: Annotated[
        list[Path] | None,
        Option(metavar="CORPUS", help="More text in the target language, a sentence on each line."),
    ] = None,
    held_out: Annotated[
        Path | None,
        Option(metavar="PAIRS", help="Pairs to tune on. By default, some are set aside."),
    ] = None,
    order: options.Order = 4,
    tokens: Annotated[
        str, Option(help="whitespace for tokenised text, or words to split off punctuation.")
    ] = "whitespace",
    encoding: options.Encoding = "utf-8",
) -> None:
    """Learn a phrase-based translator from sentence pairs. Run it with transduce."""
    check_native(output, "and run it with fstlm transduce")
    options.check_output(output, [pairs, held_out, *(text or ())])
    fstlm.train_translation(
        pairs, text=text or (), held_out=held_out, order=order, tokens=tokens, encoding=encoding
    ).save(output)
