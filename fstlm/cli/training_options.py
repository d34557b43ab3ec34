"""Options shared by the commands that count, train, mix and prune."""

from pathlib import Path
from typing import Annotated

from typer import Option

from fstlm.errors import FstlmError

MinCount = Annotated[int, Option(help="Rarer words become <unk>.")]
Words = Annotated[
    Path | None, Option(help="A file with a word on each line. Other words become <unk>.")
]
HeldOut = Annotated[Path | None, Option(help="Text to fit weights or parameters on.")]
Cutoffs = Annotated[
    list[str] | None,
    Option(metavar="0,C,...", help="The highest count to drop at each order from 1, as in 0,1,1."),
]


def read_words(path: Path | None, encoding: str) -> list[str] | None:
    """A fixed vocabulary. A number after a word, as in a symbol table or a frequency list, is fine.

    Any token can be a word, commas, quotes and `#` too, so this is no table with separators.
    """
    from fstlm.files import describe, read_lines
    from fstlm.text.tokenizers import Tokenizer

    if path is None:
        return None
    words = []
    for number, line in read_lines(path, encoding):
        fields = Tokenizer().split(line)
        if len(fields) > 2 or not all(field.isdigit() for field in fields[1:]):
            raise FstlmError(
                f"{describe(path)}, line {number}: expected one word, found {line[:60]!r}; "
                "put each word on a line of its own"
            )
        words += fields[:1]
    if not words:
        raise FstlmError(f"{describe(path)} has no words; put each word on a line of its own")
    return [word for word in words if word not in ("<eps>", "<epsilon>", "#0")]
