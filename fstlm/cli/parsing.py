"""Commands that learn a grammar from trees, and parse with one."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import fstlm
from fstlm.cli import options, terminal
from fstlm.cli.scoring import Sentences
from fstlm.cli.training_options import MinCount, Words, read_words
from fstlm.errors import FstlmError
from fstlm.files import STANDARD_INPUT, describe, read_blocks
from fstlm.lm.formats import check_native

app = Typer()

_BRACKETS = str.maketrans({"(": "-LRB-", ")": "-RRB-"})


@app.command()
def train_grammar(
    trees: Annotated[
        list[Path],
        Argument(metavar="TREES...", help="Bracketed trees; - is standard input."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="A model file, or rules for .pcfg.")],
    min_count: MinCount = 2,
    vocabulary: Words = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Learn a probabilistic context-free grammar from a treebank."""
    check_native(output)
    options.check_output(output, [*trees, vocabulary])
    words = read_words(vocabulary, encoding)
    fstlm.train_grammar(trees, min_count=min_count, vocabulary=words, encoding=encoding).save(
        output
    )


@app.command()
def parse(
    model: Annotated[Path, Argument(metavar="MODEL", help="From train-grammar, or a .pcfg file.")],
    text: Sentences = Path(STANDARD_INPUT),
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print each line's likeliest tree. A line that has none is left blank, with exit status 1."""
    grammar, failed = options.load_model(model), False
    if not isinstance(grammar, fstlm.GrammarModel):
        raise FstlmError(f"{model} is not a grammar; make one with fstlm train-grammar")
    for block in read_blocks(text, encoding, prompt=not text.is_file()):
        for number, line in enumerate(block.text()[:-1].split("\n"), block.line):
            try:
                print(terminal.shown(_bracketed(grammar.parse(line))) if line.strip() else "")
            except FstlmError as error:
                terminal.note(f"{describe(text)}, line {number}: {error}")
                failed = True
                print()
        sys.stdout.flush()
    raise Exit(int(failed))


def _bracketed(tree: object) -> str:
    """On one line, with brackets in words spelled as treebanks spell them."""
    pieces, agenda = [], [tree]
    while agenda:
        match agenda.pop():
            case None:
                pieces.append(")")
            case str(word):
                pieces.append(" " + word.translate(_BRACKETS))
            case list() as node:
                pieces.append(f" ({node.label()}")  # type: ignore[attr-defined]
                agenda += [None, *reversed(node)]
    return "".join(pieces)[1:]
