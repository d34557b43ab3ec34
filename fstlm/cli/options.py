"""Arguments and options that several commands share, and the checks that go with them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fstlm
from fstlm.errors import EncodingError, FstlmError, require_extra
from fstlm.parallel import cluster_failures

Corpora = Annotated[
    list[Path],
    Argument(metavar="CORPUS...", help="Text, plain or compressed; - is standard input."),
]
Model = Annotated[
    Path, Argument(metavar="MODEL", help="A model file, ARPA, KenLM binary, FST or .pcfg.")
]
Output = Annotated[Path, Option("--output", "-o", help="Its suffix picks the format.")]
Order = Annotated[int, Option(help="The length of the longest n-gram.")]
Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of the text files.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Tokens = Annotated[str, Option(metavar="NAME", help="The tokeniser: whitespace, words or chars.")]
ModelTokens = Annotated[
    str | None,
    Option("--tokens", metavar="NAME", help="The tokeniser, which ARPA and FST cannot record."),
]
CorrectorFile = Annotated[
    Path | None, Option("--model", help="A corrector's file. By default, the English one.")
]
WordFiles = Annotated[
    list[Path] | None,
    Option("--words", help="Personal words, a line each: word, =protected, or typed -> intended."),
]
Threshold = Annotated[float, Option(help="Make only the edits with at least this confidence.")]
Memory = Annotated[
    str | None, Option(metavar="SIZE", help="Such as 2G. What does not fit spills to TMPDIR.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Share the files out on this Dask cluster.")
]


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """A Dask client, or None without an address."""
    if address is None:
        yield None
        return
    try:
        client = require_extra("distributed", "dask").Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise FstlmError(
            f"cannot reach a Dask scheduler at {address} ({error}); start one with dask scheduler"
        ) from error
    with client, cluster_failures():
        yield client


def load_model(path: Path, tokens: str | None = None) -> fstlm.LanguageModel:
    """Read as UTF-8. `--encoding` is the text's, and would garble the ARPA files that we write."""
    from fstlm.lm.loader import load

    try:
        return load(path, tokens=tokens)
    except EncodingError as error:
        raise FstlmError(f"{error} to fstlm convert, and use the model that it writes") from error


def load_corrector(model: Path | None, words: list[Path] | None, encoding: str) -> fstlm.Corrector:
    corrector = fstlm.Corrector.english() if model is None else fstlm.Corrector.load(model)
    for path in words or ():
        corrector.add_file(path, encoding=encoding)
    return corrector


def check_output(output: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any long work, an output that cannot be written or would replace text."""
    if output.is_dir():
        raise FstlmError(f"cannot write {output}: it is a folder; name a file in it")
    if not output.resolve().parent.is_dir():
        raise FstlmError(f"cannot write {output}: its folder does not exist; make it first")
    if not output.exists() and not os.access(output.resolve().parent, os.W_OK):
        raise FstlmError(f"cannot write {output}: its folder is read-only; choose another")
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise FstlmError(f"{output} is also an input, and would be lost; choose another output")
