"""Commands that learn a transducer from pairs, and run one."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from fstlm import limits
from fstlm.cli import options, terminal
from fstlm.files import STANDARD_INPUT, read_blocks

app = Typer()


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
    threads: Annotated[int | None, Option(help="By default, one for each core.")] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Rewrite each line with a trained transducer: a line out for each line in."""
    from fstlm.transduction.loader import load_transducer

    limits.check_count("n", n, 1, limits.NBEST)
    transducer = load_transducer(model)
    for block in read_blocks(text, encoding, prompt=not text.is_file()):
        lists = transducer.transduce_batch(block.text()[:-1].split("\n"), n, threads=threads)
        rows = (
            "\t".join(f"{one.text}\t{one.cost:.4f}" if costs else one.text for one in outputs)
            for outputs in lists
        )
        print(terminal.shown("\n".join(rows)), flush=True)
