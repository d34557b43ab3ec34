"""Commands that query a language model."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import fstlm
from fstlm.cli import options, terminal
from fstlm.files import STANDARD_INPUT, read_blocks

app = Typer()

Sentences = Annotated[
    Path, Argument(metavar="[TEXT]", help="A sentence on each line. Standard input by default.")
]


@app.command()
def score(
    model: options.Model,
    text: Sentences = Path(STANDARD_INPUT),
    per_word: Annotated[
        bool, Option("--per-word", help="Print each token, its score and the order that gave it.")
    ] = False,
    tokens: options.ModelTokens = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print the log10 probability of each line."""
    lm = options.load_model(model, tokens)
    for block in read_blocks(text, encoding, prompt=not text.is_file()):
        lines = block.text()[:-1].split("\n")
        if not per_word:
            print("\n".join(map("{:.6f}".format, lm.score_batch(lines).tolist())), flush=True)
            continue
        for line in lines:
            rows = (
                f"{word}\t{logp:.6f}\t{order}" + "\tunknown" * unknown
                for word, logp, order, unknown in lm.word_scores(line)
            )
            print(terminal.shown("\n".join(rows)), end="\n\n")
        sys.stdout.flush()


@app.command()
def perplexity(
    model: options.Model,
    texts: Annotated[
        list[Path] | None, Argument(metavar="[TEXT...]", help="Standard input by default.")
    ] = None,
    as_json: options.Json = False,
    tokens: options.ModelTokens = None,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print the perplexity of a text, with and without its unknown words."""
    lm = options.load_model(model, tokens)
    with options.cluster(scheduler) as client:
        result = lm.perplexity(texts or STANDARD_INPUT, client=client, encoding=encoding)
    terminal.print_fields(asdict(result), as_json)


@app.command()
def predict(
    model: options.Model,
    context: Annotated[
        list[str] | None,
        Argument(metavar="[WORD...]", help="The words before. <s>, or none, starts a sentence."),
    ] = None,
    n: Annotated[int, Option("-n", help="How many words.")] = 10,
    prefix: Annotated[str, Option(help="Only words that start with this.")] = "",
    tokens: options.ModelTokens = None,
) -> None:
    """Print the likeliest next words, and their probabilities."""
    lm = options.load_model(model, tokens)
    for word, probability in lm.predict(" ".join(context or ["<s>"]), n, prefix=prefix):
        print(f"{terminal.shown(word)}\t{probability:.6g}")


@app.command()
def sample(
    model: options.Model,
    n: Annotated[int, Option("-n", help="How many sentences.")] = 5,
    seed: Annotated[int | None, Option(help="The same seed gives the same sentences.")] = None,
    start: Annotated[str, Option(help="Text that each sentence begins with.")] = "",
    temperature: Annotated[float, Option(help="Below 1 favours likely words.")] = 1.0,
    max_tokens: Annotated[int, Option(help="Cut a sentence off after this many.")] = 200,
    tokens: options.ModelTokens = None,
) -> None:
    """Print sentences drawn at random from a model."""
    lm = options.load_model(model, tokens)
    for batch in lm.sample_tokens(
        n, seed=seed, start=start, temperature=temperature, max_tokens=max_tokens
    ):
        print(terminal.shown("\n".join(lm.spell(batch, start))))


@app.command()
def info(model: options.Model, as_json: options.Json = False) -> None:
    """Describe a model, and check that every context sums to 1."""
    from fstlm import store
    from fstlm.transduction.loader import KINDS

    if (kind := store.kind_of(model)) == "corrector":
        terminal.print_fields(fstlm.Corrector.load(model).info(), as_json)
    elif kind in KINDS:
        terminal.print_fields(fstlm.load(model).info(), as_json)
    else:
        terminal.print_fields(fstlm.describe(options.load_model(model)), as_json)
