"""Commands that make one language model from others."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import fstlm
from fstlm.cli import lists, options, terminal
from fstlm.cli.converting import KeptWords
from fstlm.cli.training_options import Cutoffs, HeldOut, read_words
from fstlm.errors import FstlmError
from fstlm.lm.formats import is_foreign

app = Typer()


@app.command(cls=lists.NumberLists)
def mix(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Model files, ARPA or FST.")],
    output: options.Output,
    weights: Annotated[
        list[str] | None, Option(metavar="W,W,...", help="One for each model, in any proportion.")
    ] = None,
    held_out: HeldOut = None,
    tokens: options.ModelTokens = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Interpolate models of any kind, with weights given or fitted."""
    options.check_output(output, [*models, held_out])
    given = lists.parse("--weights", weights, float)
    loaded = [options.load_model(model, tokens) for model in models]
    mixed = fstlm.mix(loaded, given, held_out=held_out, encoding=encoding)
    mixed.save(output)
    if held_out:
        fitted = zip(mixed.provenance["weights"], models, strict=True)
        terminal.note("fitted weights: " + ", ".join(f"{w:.4f} for {name}" for w, name in fitted))


@app.command()
def distil(
    model: options.Model,
    output: options.Output,
    order: options.Order = 3,
    words: Annotated[int, Option(help="How many to sample. More come closer.")] = 10_000_000,
    seed: Annotated[int, Option(help="The same seed gives the same model.")] = 0,
    tokens: options.ModelTokens = None,
) -> None:
    """Turn any model into a back-off model, by training on text sampled from it."""
    options.check_output(output, [model])
    fstlm.distil(options.load_model(model, tokens), order, words=words, seed=seed).save(output)


@app.command(cls=lists.NumberLists)
def prune(
    model: options.Model,
    output: options.Output,
    max_ngrams: Annotated[
        int | None, Option(help="Keep this many n-grams, chosen by relative entropy.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Drop n-grams that each change perplexity less, as in 1e-7.")
    ] = None,
    cutoffs: Cutoffs = None,
    counts: Annotated[Path | None, Option(help="The count file for --cutoffs.")] = None,
    vocabulary: KeptWords = None,
    quantize: Annotated[
        int | None, Option(metavar="BITS", help="Store each value in 8 or 16 bits.")
    ] = None,
    tokens: options.ModelTokens = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Make a model smaller: drop words or n-grams, quantise it, or both."""
    options.check_output(output, [model, counts, vocabulary])
    if quantize is not None and is_foreign(output):
        raise FstlmError(f"{output} would lose precision and be no smaller; quantise to .fstlm")
    criteria: dict[str, Any] = {
        "max_ngrams": max_ngrams,
        "threshold": threshold,
        "cutoffs": lists.parse("--cutoffs", cutoffs, int),
        "counts": fstlm.Counts.load(counts, encoding=encoding) if counts else None,
        "vocabulary": read_words(vocabulary, encoding),
    }
    from fstlm.lm.loader import load

    lm = load(model, tokens=tokens, encoding=encoding)
    if not isinstance(lm, fstlm.BackoffModel):
        raise FstlmError(
            f"{model} is not a back-off model; distil it first, or in place of a KenLM binary "
            "give its ARPA file"
        )
    if quantize is None or any(value is not None for value in criteria.values()):
        lm = fstlm.prune(lm, **criteria)
    (lm if quantize is None else lm.quantize(quantize)).save(output)
