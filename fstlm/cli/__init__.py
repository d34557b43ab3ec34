"""The `fstlm` command. It parses, calls the API and prints.

Command modules reach the API through `fstlm`'s lazy names, or import it inside the command, so
that `--help` loads neither Numba nor pynini.
"""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

import fstlm
from fstlm.cli import (
    building,
    completing,
    converting,
    correcting,
    parsing,
    scoring,
    terminal,
    training,
    transducing,
    translating,
)
from fstlm.cli.help import Commands
from fstlm.errors import FstlmError

app = typer.Typer(
    help="N-gram language models and noisy-channel correction, built from weighted transducers.",
    cls=Commands,
    rich_markup_mode=None,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _module in (
    correcting,
    completing,
    building,
    training,
    parsing,
    transducing,
    translating,
    scoring,
    converting,
):
    app.add_typer(_module.app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"fstlm {fstlm.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    # No command multiplies large matrices with NumPy, and starting BLAS's threads takes time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # Importing Numba makes many objects, and little garbage.
    terminal.set_up()
    # Exiting unwinds the stack, which removes any half-written file.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        try:
            app(prog_name="fstlm")
        finally:
            gc.freeze()  # Or Python would look through them all on its way out.
            sys.stdout.flush()
    except BrokenPipeError:
        terminal.drop_output()
        sys.exit(1)
    except FstlmError as error:
        terminal.fail(str(error))
    except MemoryError:
        terminal.fail("out of memory; use a lower order, a higher minimum count or less text")
    except OSError as error:
        terminal.drop_output()
        terminal.fail(f"cannot write the output: {error.strerror or error}")
