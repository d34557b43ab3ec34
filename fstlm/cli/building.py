"""Commands that make, measure and draw correctors."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import fstlm
from fstlm.cli import options, terminal
from fstlm.errors import FstlmError, check_choice
from fstlm.files import suffix
from fstlm.lm.formats import is_foreign

app = Typer()

Prose = Annotated[list[Path] | None, Argument(metavar="[CORPUS...]", help="Running text.")]
Saved = Annotated[Path, Option("--output", "-o", help="The corrector's file, NAME.fstlm.")]
Misspellings = Annotated[Path | None, Option(help="Words or sentences: typed TAB intended.")]
ChannelNames = Annotated[
    list[str] | None,
    Option(
        "--channel",
        help="uniform, qwerty, azerty, qwertz, jcuken, ocr, accents or a rule file; repeatable.",
    ),
]


def _channel(names: list[str], encoding: str) -> fstlm.channels.Channel:
    from fstlm import channels
    from fstlm.channel.ready import LAYOUTS

    ready = {
        "uniform": channels.EditModel.uniform,
        "ocr": channels.ocr,
        "accents": channels.dropped_accents,
    }
    parts = []
    for name in names:
        if Path(name).is_file():
            parts.append(channels.read_rules(name, encoding=encoding))
        else:
            check_choice("channel", name, [*ready, *LAYOUTS])
            parts.append(ready[name]() if name in ready else channels.keyboard(name))
    return channels.union(*parts)


def _check_saved(output: Path, inputs: list[Path | None]) -> None:
    if is_foreign(output) or suffix(output) == ".far":
        raise FstlmError(f"cannot write a corrector as {output}; name it .fstlm, then use convert")
    options.check_output(output, inputs)


@app.command()
def build(
    output: Saved,
    corpora: Prose = None,
    lm: Annotated[
        Path | None, Option(help="A language model to use, in place of training one.")
    ] = None,
    pairs: Misspellings = None,
    channel: ChannelNames = None,
    language: Annotated[
        str | None, Option(help="A code such as ru, for its word frequencies and its keyboard.")
    ] = None,
    lexicon: Annotated[
        Path | None, Option(help="The right words: a list, or a Hunspell .dic beside its .aff.")
    ] = None,
    frequencies: Annotated[
        Path | None, Option(help="Your own frequencies: a word and its count on each line.")
    ] = None,
    catalogue: Annotated[
        Path | None, Option(help="In place of prose: whole names, as lines of name [TAB count].")
    ] = None,
    order: options.Order = 3,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Build a corrector for any language, from prose, a dictionary or word frequencies."""
    _check_saved(output, [*(corpora or ()), lm, pairs, lexicon, frequencies, catalogue])
    corrector = fstlm.build(
        corpora or None,
        lm=None if lm is None else options.load_model(lm),
        pairs=pairs,
        channel=_channel(channel, encoding) if channel else None,
        language=language,
        lexicon=lexicon,
        frequencies=frequencies,
        catalogue=catalogue,
        order=order,
        encoding=encoding,
    )
    corrector.save(output)


@app.command()
def adapt(
    output: Saved,
    corpora: Prose = None,
    model: options.CorrectorFile = None,
    pairs: Misspellings = None,
    words: options.WordFiles = None,
    weight: Annotated[float, Option(help="The text's share of the language model.")] = 0.3,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Teach a corrector the words and phrases of your own text, or your own mistakes."""
    _check_saved(output, [*(corpora or ()), pairs, *(words or ())])
    corrector = options.load_corrector(model, words, encoding)
    corrector.adapt(corpora or None, pairs, weight=weight, encoding=encoding).save(output)


@app.command()
def evaluate(
    pairs: Annotated[Path, Argument(metavar="PAIRS", help="Lines of typed TAB intended.")],
    model: options.CorrectorFile = None,
    words: options.WordFiles = None,
    threshold: options.Threshold = 0.0,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print how many words a corrector mends and breaks, in percent."""
    corrector = options.load_corrector(model, words, encoding)
    result = fstlm.evaluate(corrector, pairs, threshold=threshold, encoding=encoding)
    terminal.print_fields(asdict(result), as_json)


@app.command()
def tune(
    output: Saved,
    pairs: Annotated[
        Path | None, Argument(metavar="[PAIRS]", help="Lines of typed TAB intended.")
    ] = None,
    model: options.CorrectorFile = None,
    text: Annotated[Path | None, Option(help="Without pairs: right text to make typos in.")] = None,
    error_rate: Annotated[float, Option(help="The share of wrong words expected in use.")] = 0.01,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Fit a corrector's weights, print them, and save it with them."""
    _check_saved(output, [pairs, text])
    corrector = options.load_corrector(model, None, encoding)
    weights = fstlm.tune(corrector, pairs, text=text, error_rate=error_rate, encoding=encoding)
    corrector.save(output)
    terminal.print_fields(weights._asdict(), as_json=False)


@app.command()
def draw(
    output: Annotated[Path, Option("--output", "-o", help="The picture: .svg, .png or .pdf.")],
    model: Annotated[
        Path | None, Argument(metavar="[MODEL]", help="A language model; with --text, a corrector.")
    ] = None,
    text: Annotated[str | None, Option(help="Draw this sentence's lattice.")] = None,
    channel: ChannelNames = None,
    alphabet: Annotated[str, Option(help="The letters to draw a channel over.")] = "ab",
) -> None:
    """Draw G, a channel or a sentence's lattice, with the best path marked."""
    options.check_output(output, [model])
    if text is not None and not channel:
        machine = options.load_corrector(model, None, "utf-8").lattice(text)
    elif channel and text is None and model is None:
        machine = _channel(channel, "utf-8").to_fst(alphabet)
    elif model is not None and not channel:
        if not isinstance(lm := options.load_model(model), fstlm.BackoffModel):
            raise FstlmError(f"{model} is not a back-off model, so it has no one G; distil it")
        machine = lm.to_fst()
    else:
        raise FstlmError("say what to draw: a MODEL, a sentence with --text, or a --channel")
    fstlm.draw(machine, output)
