"""Commands that write models for other toolkits."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import fstlm
from fstlm.cli import options
from fstlm.cli.training_options import read_words
from fstlm.errors import FstlmError
from fstlm.files import suffix
from fstlm.fst.symbols import read_symbols
from fstlm.lm.formats import FORMATS, LABELLED_FORMATS, format_of

app = Typer()

KeptWords = Annotated[
    Path | None,
    Option(help="A file with a word on each line. Keep only these and <unk>, and renormalise."),
]


@app.command()
def convert(
    model: options.Model,
    output: Annotated[Path, Argument(metavar="OUT", help="Its suffix picks the format.")],
    format: Annotated[
        str | None, Option(help=f"In place of the suffix: {', '.join(FORMATS)}, far, folder.")
    ] = None,
    symbols: Annotated[
        Path | None,
        Option(
            help="OUT's symbol table, such as words.txt: adopted if it exists, written if not. "
            "If OUT's format has none, MODEL's."
        ),
    ] = None,
    model_symbols: Annotated[
        Path | None,
        Option(help="The table of a MODEL that holds none, if not the words.txt beside it."),
    ] = None,
    restrict: Annotated[
        bool, Option("--restrict", help="Keep only the words of --symbols, and renormalise.")
    ] = False,
    vocabulary: KeptWords = None,
    tokens: options.ModelTokens = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write a model as .fstlm, .arpa, .arpa.gz, .fst or .att, or a corrector as .far."""
    if format in ("far", "folder") or (format is None and suffix(output) == ".far"):
        if (
            (format != "folder") != (output.suffix.lower() == ".far")
            or symbols
            or restrict
            or vocabulary
        ):
            raise FstlmError(
                "only a FAR is named .far, and a corrector takes no "
                "--symbols, --restrict or --vocabulary"
            )
        fstlm.Corrector.load(model).export(output)
        return
    # Another format cannot hold all that a model file does, so it must not replace one.
    options.check_output(
        output, [model if suffix(model) == ".fstlm" else None, symbols, model_symbols, vocabulary]
    )
    format = format_of(output, format)
    if restrict and (vocabulary or symbols is None or not symbols.exists()):
        raise FstlmError(
            "--restrict needs a --symbols table that exists, and no --vocabulary; "
            "for a list of words, use --vocabulary alone"
        )
    kept = read_words(vocabulary, encoding)
    table = read_symbols(symbols) if restrict and symbols else {}
    if format not in LABELLED_FORMATS and model_symbols is None:
        if symbols is not None and not symbols.exists():
            raise FstlmError(
                f"{symbols} does not exist, and the {format} format has no symbol table to write; "
                f"leave it out, or choose a --format from {', '.join(LABELLED_FORMATS)}"
            )
        model_symbols, symbols = symbols, None
    lm = fstlm.load(model, tokens=tokens, symbols=model_symbols, encoding=encoding)
    if (kept is not None or restrict) and isinstance(lm, fstlm.Transducer):
        raise FstlmError(f"{model} is a transducer; leave out --vocabulary and --restrict")
    if kept is not None:
        lm = fstlm.restrict(lm, kept)
    if restrict:
        from fstlm.lm.backoff.restriction import restrict_to_table

        lm = restrict_to_table(lm, [symbol for label, symbol in table.items() if label])
    if isinstance(lm, fstlm.BackoffModel):
        lm.save(output, format=format, symbols=symbols)
    elif format == "fstlm":
        lm.save(output)
    elif isinstance(lm, fstlm.PairModel) and symbols is None:
        lm.save(output, format=format)
    elif isinstance(lm, fstlm.Transducer):
        raise FstlmError(
            f"{model} is a transducer; only one from train-pairs can be exported, as .fst or .att "
            "and without --symbols"
        )
    else:
        raise FstlmError(
            f"only a back-off model has the {format} format; distil {model} first, or in place of "
            "a KenLM binary give its ARPA file"
        )


@app.command()
def graph(
    model: options.Model,
    lexicon: Annotated[Path, Option(help="A word and its tokens on each line: cat K AE T.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to fill.")],
    labels: Annotated[
        Path | None,
        Option(help="The recogniser's labels, in order: tokens.txt, vocab.json or one on a line."),
    ] = None,
    blank: Annotated[str | None, Option(help="The blank label, if its name is unusual.")] = None,
    silence: Annotated[
        str | None, Option(help="A token that may come between words, such as SIL or |.")
    ] = None,
    restrict: Annotated[
        bool, Option("--restrict", help="Renormalise the model over the lexicon's words.")
    ] = False,
    format: Annotated[str, Option(help="kaldi (OpenFst binary) or k2 (AT&T text).")] = "kaldi",
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write decoding graphs for Kaldi or k2: L, LG and a CTC TLG, with their symbol tables."""
    if suffix(model) in (".fst", ".txt") and model.parent.resolve() == output.resolve():
        raise FstlmError(f"the words.txt beside {model} would be lost; choose another folder")
    fstlm.write_graphs(
        options.load_model(model),
        lexicon,
        output,
        labels=labels,
        blank=blank,
        silence=silence,
        restrict=restrict,
        format=format,
        encoding=encoding,
    )
