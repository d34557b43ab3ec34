"""The command that sets methods and models side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

import fstlm
from fstlm.cli import lists, options, terminal
from fstlm.cli.training_options import HeldOut, MinCount, Words, read_words

if TYPE_CHECKING:
    from fstlm.lm.eval.comparison import Result

app = Typer()


def _print_table(results: Sequence[Result]) -> None:
    rows = [["model", "order", "perplexity", "without oov", "oov"]]
    for result in results:
        name = terminal.printable(result.name) + ("" if result.normalized else " (not normalised)")
        figures = (f"{value:.1f}" for value in (result.perplexity, result.perplexity_without_oov))
        rows.append([name, str(result.order or "-"), *figures, str(result.oov)])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        print(name.ljust(first), *map(str.rjust, cells, widths, strict=True), sep="  ")


@app.command(cls=lists.NumberLists)
def compare(
    corpora: options.Corpora,
    test: Annotated[Path, Option(help="The text to measure perplexity on.")],
    methods: Annotated[
        list[str] | None,
        Option(
            "--methods",
            "--smoothing",
            metavar="NAME,...",
            help="All by default. Options follow colons, as in kneser-ney:discounts=1.",
        ),
    ] = None,
    orders: Annotated[list[str] | None, Option(metavar="N,N,...", help="3 by default.")] = None,
    model: Annotated[
        list[Path] | None, Option(help="A finished model to measure too. May be repeated.")
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Draw the table and a learning curve: .png, .svg or .pdf.")
    ] = None,
    held_out: HeldOut = None,
    vocabulary: Words = None,
    min_count: MinCount = 1,
    tokens: options.Tokens = "whitespace",
    encoding: options.Encoding = "utf-8",
    as_json: options.Json = False,
) -> None:
    """Count once, train several methods and orders, and print their perplexities."""
    from fstlm import store
    from fstlm.lm.eval.plots import check_plot

    if plot:
        options.check_output(plot, [*corpora, test, held_out, vocabulary, *(model or [])])
        check_plot(plot)
    named = None if tokens == "whitespace" else tokens
    comparison = fstlm.compare(
        corpora,
        test,
        lists.parse("--methods", methods, str),
        lists.parse("--orders", orders, int) or [3],
        models={
            str(path): options.load_model(path, None if store.is_model_file(path) else named)
            for path in model or []
        },
        curve=plot is not None,
        held_out=held_out,
        tokens=tokens,
        min_count=min_count,
        vocabulary=read_words(vocabulary, encoding),
        encoding=encoding,
    )
    if as_json:
        for result in comparison.table:
            terminal.print_fields(result._asdict(), as_json)
    else:
        _print_table(comparison.table)
    if plot:
        fstlm.plot_comparison(comparison, plot)
