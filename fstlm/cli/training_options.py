"""Options shared by the commands that count, train, mix and prune."""

from pathlib import Path
from typing import Annotated

from typer import Option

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
    from fstlm.text.word_lists import read_word_list

    return None if path is None else read_word_list(path, encoding)
