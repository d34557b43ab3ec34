"""Commands that write models for other toolkits."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

import fstlm
from fstlm.cli import options

app = Typer()


@app.command()
def convert(
    model: options.Model,
    output: Annotated[Path, Argument(metavar="OUT", help="Its suffix picks the format.")],
    tokens: options.ModelTokens = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write a model in another format: .fstlm, .arpa, .arpa.gz or .fst."""
    options.check_output(output)
    fstlm.load(model, tokens=tokens, encoding=encoding).save(output)
