"""Commands that make a language model from text."""

from typing import Annotated

from typer import Option, Typer

import fstlm
from fstlm.cli import options

app = Typer()


@app.command()
def train(
    corpora: options.Corpora,
    output: options.Output,
    order: options.Order = 3,
    smoothing: Annotated[str, Option(help="The estimator.")] = "kneser-ney",
    tokens: options.Tokens = "whitespace",
    min_count: Annotated[int, Option(help="Rarer words become <unk>.")] = 1,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a language model on text with a sentence on each line."""
    options.check_output(output, corpora)
    model = fstlm.train(
        corpora, order, smoothing, tokens=tokens, min_count=min_count, encoding=encoding
    )
    model.save(output)
