"""Commands that train a neural model and look into its embeddings."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import fstlm
from fstlm.cli import options, terminal
from fstlm.cli.subwords import Subwords, with_tokenizer
from fstlm.cli.training_options import MinCount, Words, read_words
from fstlm.errors import FstlmError
from fstlm.lm.formats import check_native

app = Typer()


def _report(epoch: int, perplexity: float) -> None:
    terminal.note(f"epoch {epoch}: held-out perplexity {perplexity:.1f}")


@app.command()
def train_neural(
    corpora: options.Corpora,
    output: Annotated[Path, Option("--output", "-o", help="The model file.")],
    held_out: Annotated[Path | None, Option(help="Text that picks the best epoch.")] = None,
    size: Annotated[int, Option(help="Of an embedding, and of the LSTM's state.")] = 256,
    epochs: Annotated[int, Option(help="The most passes over the text.")] = 12,
    dropout: Annotated[float, Option(help="More suits a larger model or less text.")] = 0.25,
    learning_rate: Annotated[float, Option(help="AdamW's, at its peak.")] = 0.006,
    patience: Annotated[int, Option(help="Stop after this many epochs with no new best.")] = 3,
    seed: Annotated[int, Option(help="The same seed gives the same model.")] = 0,
    device: Annotated[
        str | None, Option(help="cpu, cuda, cuda:1 and so on. A GPU if there is one.")
    ] = None,
    checkpoint: Annotated[
        Path | None, Option(help="Written after each epoch. If it exists, training resumes.")
    ] = None,
    tokens: options.Tokens = "whitespace",
    subwords: Subwords = None,
    min_count: MinCount = 1,
    vocabulary: Words = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a recurrent model with tied embeddings. It needs the neural extra."""
    check_native(output)
    for path in filter(None, [output, checkpoint]):
        options.check_output(path, [*corpora, held_out, vocabulary])
    if checkpoint and checkpoint.resolve() == output.resolve():
        raise FstlmError(f"{output} cannot be both the model and the checkpoint; name two files")
    text, tokenizer = with_tokenizer(corpora, tokens, subwords, encoding)
    fstlm.train_neural(
        text,
        held_out=held_out,
        size=size,
        epochs=epochs,
        dropout=dropout,
        learning_rate=learning_rate,
        patience=patience,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
        report=_report,
        tokens=tokenizer,
        min_count=min_count,
        vocabulary=read_words(vocabulary, encoding),
        encoding=encoding,
    ).save(output)


@app.command()
def embeddings(
    model: Annotated[Path, Argument(metavar="MODEL", help="A neural model.")],
    words: Annotated[
        list[str] | None, Argument(metavar="[WORD...]", help="Print the nearest words to these.")
    ] = None,
    n: Annotated[int, Option("-n", help="How many neighbours.")] = 10,
    plot: Annotated[
        Path | None,
        Option(help="Draw the words and their neighbours, or the commonest: .png, .svg or .pdf."),
    ] = None,
    export: Annotated[Path | None, Option(help="Write word2vec's text format.")] = None,
) -> None:
    """Print a word's neighbours in a neural model, draw words, or export their vectors."""
    if not (words or plot or export):
        raise FstlmError("there is nothing to do; name some words, or give --plot or --export")
    for path in filter(None, [plot, export]):
        options.check_output(path, [model])
    vectors = fstlm.Embeddings(fstlm.load(model))
    found = {word: vectors.nearest(word, n) for word in words or ()}
    for word, neighbours in found.items():
        for other, cosine in neighbours:
            print(terminal.shown(f"{word}\t{other}\t{cosine:.3f}"))
    if plot:
        vectors.plot(plot, [*found, *(other for near in found.values() for other, _ in near)])
    if export:
        vectors.save(export)


@app.command("classes")
def list_classes(
    model: Annotated[Path, Argument(metavar="MODEL", help="A class model or a neural model.")],
    output: Annotated[Path, Option("--output", "-o", help="A file for train --classes.")],
    n: Annotated[
        int | None, Option("-n", help="How many to cluster from a neural model's embeddings.")
    ] = None,
) -> None:
    """Write a class model's classes, or cluster some from a neural model's embeddings."""
    from fstlm.lm.classes.files import write_classes

    options.check_output(output, [model])
    lm = fstlm.load(model)
    if n is not None:
        write_classes(output, fstlm.Embeddings(lm).classes(n))
    elif isinstance(lm, fstlm.ClassModel):
        write_classes(output, lm.word_classes())
    else:
        raise FstlmError(f"{model} is not a class model; if it is a neural one, give -n CLASSES")
