"""The option that makes a training command learn subwords first."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import fstlm
from fstlm.errors import FstlmError
from fstlm.files import read_lines

if TYPE_CHECKING:
    from fstlm.text.corpus import Text
    from fstlm.text.tokenizers import Tokenizer

Subwords = Annotated[
    int | None, Option(metavar="N", help="Model N pieces of words. It needs the subword extra.")
]


def with_tokenizer(
    corpora: Sequence[Path], tokens: str, subwords: int | None, encoding: str
) -> tuple[Text, str | Tokenizer]:
    """The text to train on, and its tokeniser, which for subwords is learnt from it."""
    if subwords is None:
        return corpora, tokens
    if tokens != "whitespace":
        raise FstlmError(f"--subwords is a tokeniser itself; leave out --tokens {tokens}")
    text: Text = corpora
    if not all(path.is_file() for path in corpora):  # A pipe cannot be read twice.
        text = [line for path in corpora for _, line in read_lines(path, encoding)]
    return text, fstlm.learn_subwords(text, subwords, encoding=encoding)
