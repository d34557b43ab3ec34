"""Commands that query a language model."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

import fstlm
from fstlm.cli import options, terminal
from fstlm.files import STANDARD_INPUT, read_blocks

app = Typer()

Sentences = Annotated[
    Path, Argument(metavar="[TEXT]", help="A sentence on each line. Standard input by default.")
]


@app.command()
def score(
    model: options.Model,
    text: Sentences = Path(STANDARD_INPUT),
    tokens: options.ModelTokens = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print the log10 probability of each line."""
    lm = fstlm.load(model, tokens=tokens)
    for _, block in read_blocks(text, encoding):
        print("\n".join(map("{:.6f}".format, lm.score_batch(block[:-1].split("\n")).tolist())))


@app.command()
def perplexity(
    model: options.Model,
    text: Sentences = Path(STANDARD_INPUT),
    as_json: options.Json = False,
    tokens: options.ModelTokens = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print the perplexity of a text, with and without its unknown words."""
    result = fstlm.load(model, tokens=tokens).perplexity(text, encoding=encoding)
    terminal.print_fields(asdict(result), as_json)


@app.command()
def info(model: options.Model, as_json: options.Json = False) -> None:
    """Describe a model."""
    terminal.print_fields(fstlm.load(model).info(), as_json)
