"""Commands that make counts and language models from text."""

from functools import reduce
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import fstlm
from fstlm.cli import comparing, lists, neural, options, transforming
from fstlm.cli.subwords import Subwords, with_tokenizer
from fstlm.cli.training_options import Cutoffs, HeldOut, MinCount, Words, read_words
from fstlm.errors import FstlmError
from fstlm.lm.formats import check_native

if TYPE_CHECKING:
    from fstlm.lm.counts.counts import Counts

app = Typer()

FromCounts = Annotated[
    bool, Option("--from-counts", help="The inputs are count files, which are added up.")
]
Order = Annotated[
    int | None, Option(help="The length of the longest n-gram: 3, or that of the counts.")
]
CountedTokens = Annotated[
    str | None,
    Option("--tokens", metavar="NAME", help="The tokeniser: whitespace (default), words or chars."),
]
_SMOOTHING = (
    "mle, add-alpha, good-turing, interpolation, katz, witten-bell, absolute, kneser-ney, "
    "kneser-ney-backoff or stupid-backoff."
)


def _counts(
    inputs: Any,
    from_counts: bool,
    order: int | None,
    min_count: int,
    vocabulary: Path | None,
    scheduler: str | None,
    **reading: Any,
) -> Counts:
    words = read_words(vocabulary, reading["encoding"])
    if not from_counts:
        order = 3 if order is None else order
        reading["tokens"] = reading["tokens"] or "whitespace"
        with options.cluster(scheduler) as client:
            return fstlm.count(
                inputs, order, min_count=min_count, vocabulary=words, client=client, **reading
            )
    terms = (fstlm.Counts.load(path, **reading) for path in inputs)
    total = reduce(add, (term if order is None else term.truncated(order) for term in terms))
    return total.restricted(words, min_count)


def _number_or_path(text: str) -> int | Path:
    try:
        return int(text)
    except ValueError:
        return Path(text)


@app.command(cls=lists.NumberLists)
def train(
    corpora: options.Corpora,
    output: options.Output,
    order: Order = None,
    smoothing: Annotated[str, Option(metavar="NAME", help=_SMOOTHING)] = "kneser-ney",
    classes: Annotated[
        str | None,
        Option(metavar="N|FILE", help="A class model: find N classes, or read word TAB class."),
    ] = None,
    tokens: CountedTokens = None,
    subwords: Subwords = None,
    min_count: MinCount = 1,
    vocabulary: Words = None,
    cutoffs: Cutoffs = None,
    held_out: HeldOut = None,
    alpha: Annotated[
        float | None, Option(help="What add-alpha adds, or stupid back-off's factor.")
    ] = None,
    weights: Annotated[
        list[str] | None,
        Option(metavar="W,W,...", help="Interpolation's λs, from the unigrams up."),
    ] = None,
    buckets: Annotated[
        bool | None, Option(help="Fit interpolation's weights by history count, or by order alone.")
    ] = None,
    discounts: Annotated[
        int | None, Option(help="How many discounts kneser-ney or absolute estimates: 1 or 3.")
    ] = None,
    discount: Annotated[float | None, Option(help="One fixed discount instead.")] = None,
    from_counts: FromCounts = False,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a language model on text with a sentence on each line."""
    from fstlm import workspace
    from fstlm.lm.smoothing.estimators import check_options

    chosen = None if classes is None else _number_or_path(classes)
    listed = chosen if isinstance(chosen, Path) else None
    options.check_output(output, [*corpora, vocabulary, held_out, listed])
    if (from_counts or scheduler) and (classes, subwords) != (None, None):
        raise FstlmError("--classes and --subwords go with neither --from-counts nor --scheduler")
    if classes is not None:
        check_native(output)
    method = {
        "held_out": held_out,
        "alpha": alpha,
        "weights": lists.parse("--weights", weights, float),
        "buckets": buckets,
        "discounts": discounts,
        "discount": discount,
    }
    given, highest = check_options(smoothing, method), lists.parse("--cutoffs", cutoffs, int)
    given |= {"smoothing": smoothing, "cutoffs": highest, "encoding": encoding}
    text, tokenizer = with_tokenizer(corpora, tokens or "whitespace", subwords, encoding)
    with workspace.limited(memory):
        if chosen is None:
            settings = from_counts, order, min_count, vocabulary, scheduler
            named = tokens if from_counts else tokenizer
            counts = _counts(text, *settings, tokens=named, encoding=encoding)
            fstlm.estimate(counts, **given).save(output)
        else:
            given |= {"min_count": min_count, "vocabulary": read_words(vocabulary, encoding)}
            order = 3 if order is None else order
            fstlm.train_classes(text, chosen, order, tokens=tokenizer, **given).save(output)


@app.command(cls=lists.NumberLists)
def count(
    corpora: Annotated[list[Path], Argument(metavar="CORPUS...", help="Text, or count files.")],
    output: Annotated[Path, Option("--output", "-o", help="SRILM's text, or binary for .fstlm.")],
    from_counts: FromCounts = False,
    order: Order = None,
    cutoffs: Cutoffs = None,
    min_count: MinCount = 1,
    vocabulary: Words = None,
    tokens: CountedTokens = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Count n-grams, or add count files."""
    from fstlm import workspace

    options.check_output(output, [*corpora, vocabulary])
    highest = lists.parse("--cutoffs", cutoffs, int)
    with workspace.limited(memory):
        settings = from_counts, order, min_count, vocabulary, scheduler
        counts = _counts(corpora, *settings, tokens=tokens, encoding=encoding)
        (counts if highest is None else counts.cut(highest)).save(output)


app.add_typer(neural.app)
app.add_typer(transforming.app)
app.add_typer(comparing.app)
