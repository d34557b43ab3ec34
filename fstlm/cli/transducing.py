"""Commands that learn a transducer from pairs, and run one."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import fstlm
from fstlm import limits
from fstlm.cli import options, terminal
from fstlm.errors import FstlmError
from fstlm.files import STANDARD_INPUT, read_blocks

app = Typer()


@app.command()
def train_pairs(
    pairs: Annotated[
        Path,
        Argument(metavar="PAIRS", help="Lines of observed TAB intended, or a CMUdict file."),
    ],
    output: options.Output,
    observed_tokens: Annotated[
        str, Option(help="chars, or whitespace for symbols with spaces between them.")
    ] = "chars",
    intended_tokens: Annotated[
        str | None, Option(help="Likewise. By default chars, and whitespace for CMUdict.")
    ] = None,
    order: Annotated[
        int | None,
        Option(help="Of the joint n-gram model. By default 8, or 2 for edits with --text."),
    ] = None,
    window: Annotated[
        bool | None,
        Option(help="Price units by the symbols around them. Off for edits with --text."),
    ] = None,
    text: Annotated[
        list[Path] | None, Option(metavar="CORPUS", help="Intended text, to compose a model of.")
    ] = None,
    text_order: Annotated[
        int | None, Option(help="Of that model. By default 8 for characters, and otherwise 3.")
    ] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Learn a transducer from pairs: spellings to phonemes, OCR to clean text."""
    from fstlm.transduction.pairs.model import check_format

    options.check_output(output, [pairs, *(text or ())])
    if check_format(output) != "fstlm" and text:
        raise FstlmError(f"{output} could not hold the text model; write a .fstlm file")
    fstlm.train_pairs(
        pairs,
        observed_tokens=observed_tokens,
        intended_tokens=intended_tokens,
        order=order,
        window=window,
        text=text or None,
        text_order=text_order,
        encoding=encoding,
    ).save(output)


@app.command()
def transduce(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="From train-pairs or train-translation.")
    ],
    text: Annotated[
        Path, Argument(metavar="[FILE]", help="An input on each line. Standard input by default.")
    ] = Path(STANDARD_INPUT),
    n: Annotated[int, Option("-n", help="How many outputs, best first, between tabs.")] = 1,
    costs: Annotated[
        bool, Option("--costs", help="Follow each output with a tab and its cost.")
    ] = False,
    invert: Annotated[
        bool, Option("--invert", help="Run a model from train-pairs backwards.")
    ] = False,
    threads: Annotated[int | None, Option(help="By default, one for each core.")] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Rewrite each line with a trained transducer: a line out for each line in."""
    from fstlm.transduction.loader import load_transducer

    limits.check_count("n", n, 1, limits.NBEST)
    transducer = load_transducer(model)
    if invert:
        if not isinstance(transducer, fstlm.PairModel):
            raise FstlmError(f"{model} cannot be inverted; train it again with its columns swapped")
        transducer = transducer.invert()
    for block in read_blocks(text, encoding, prompt=not text.is_file()):
        lists = transducer.transduce_batch(block.text()[:-1].split("\n"), n, threads=threads)
        rows = (
            "\t".join(f"{one.text}\t{one.cost:.4f}" if costs else one.text for one in outputs)
            for outputs in lists
        )
        print(terminal.shown("\n".join(rows)), flush=True)
