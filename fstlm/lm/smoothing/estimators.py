"""From text or counts to a model."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from fstlm import workspace
from fstlm.errors import FstlmError, check_choice, warn
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.backoff.pruning import prune
from fstlm.lm.counts.corpus import count
from fstlm.lm.counts.counts import Counts, cutoffs_by_order
from fstlm.lm.model import read_tokens
from fstlm.lm.smoothing.absolute import absolute
from fstlm.lm.smoothing.add_alpha import add_alpha
from fstlm.lm.smoothing.discounting import Estimate
from fstlm.lm.smoothing.good_turing import good_turing
from fstlm.lm.smoothing.held_out import Events, events, set_aside
from fstlm.lm.smoothing.interpolation import interpolation
from fstlm.lm.smoothing.katz import katz
from fstlm.lm.smoothing.kneser_ney import kneser_ney
from fstlm.lm.smoothing.kneser_ney_backoff import kneser_ney_backoff
from fstlm.lm.smoothing.mle import mle
from fstlm.lm.smoothing.stupid_backoff import stupid_backoff
from fstlm.lm.smoothing.witten_bell import witten_bell
from fstlm.text.corpus import Text
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.word_lists import Words

ESTIMATORS: dict[str, Callable[..., Estimate]] = {
    "mle": mle,
    "add-alpha": add_alpha,
    "good-turing": good_turing,
    "interpolation": interpolation,
    "katz": katz,
    "witten-bell": witten_bell,
    "absolute": absolute,
    "kneser-ney": kneser_ney,
    "kneser-ney-backoff": kneser_ney_backoff,
    "stupid-backoff": stupid_backoff,
}
"""An estimator's keyword arguments are the options of its method."""


def options_of(smoothing: str) -> list[str]:
    """The options that a method takes, with `held_out` among them if it fits anything."""
    check_choice("smoothing", smoothing, ESTIMATORS)
    return list(inspect.signature(ESTIMATORS[smoothing]).parameters)[1:]


def check_options(smoothing: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set. One that the method would ignore is refused."""
    known, given = options_of(smoothing), {k: v for k, v in options.items() if v is not None}
    for name in given:
        if name not in known:
            takers = ", ".join(method for method in ESTIMATORS if name in options_of(method))
            remedy = f"it is for {takers}" if takers else f"it takes {', '.join(known) or 'none'}"
            raise FstlmError(f"{smoothing} has no option {name}; {remedy}")
    return given


def estimate(
    counts: Counts,
    smoothing: str = "kneser-ney",
    *,
    held_out: Text | None = None,
    cutoffs: Sequence[int] | None = None,
    encoding: str = "utf-8",
    **options: Any,
) -> BackoffModel:
    """Make a model from counts. The arguments are those of `train`."""
    options = check_options(smoothing, {**options, "held_out": held_out})

    @cache
    def held_out_events() -> Events:
        if held_out is None:
            return set_aside(counts)
        return events(counts, read_tokens(held_out, counts.tokenizer, counts.vocabulary, encoding))

    if "held_out" in options_of(smoothing):
        options["held_out"] = held_out_events
    columns, parameters = ESTIMATORS[smoothing](counts, **options)
    if held_out is not None and not held_out_events.cache_info().misses:
        warn(f"the held-out text was not used, since {smoothing} was given its parameters")
    provenance = {
        "smoothing": smoothing,
        **parameters,
        "sentences": counts.sentences,
        "words": counts.words,
    }
    model = BackoffModel(counts.vocabulary, counts.tokenizer, provenance, columns)
    return model if cutoffs is None else prune(model, cutoffs=cutoffs, counts=counts)


def train(
    text: Text,
    order: int = 3,
    smoothing: str = "kneser-ney",
    *,
    tokens: str | Tokenizer = "whitespace",
    min_count: int = 1,
    vocabulary: Words | None = None,
    held_out: Text | None = None,
    cutoffs: Sequence[int] | None = None,
    memory: int | str | None = None,
    client: Any = None,
    encoding: str = "utf-8",
    **options: Any,
) -> BackoffModel:
    """Train an n-gram model.

    Args:
        text: A file with a sentence on each line, plain or compressed, or an iterable of
            sentences and `Path` objects. Blank lines are skipped.
        smoothing: A name in `ESTIMATORS`.
        tokens: `whitespace`, `words` or `chars`.
        min_count: Rarer words become `<unk>`, as a literal `<unk>` does.
        vocabulary: The words to keep, or a file that lists them. Others become `<unk>`.
        held_out: Text on which `add-alpha` and `interpolation` fit their parameters. Without it
            they set some of `text` aside, and warn.
        cutoffs: After estimation, drop n-grams whose count is at most this, by order from 1.
        memory: Such as `2G`. Arrays that do not fit in it spill to the temporary folder. By
            default, most of the machine's memory.
        client: A Dask client, whose workers count the files of `text`.
        options: The method's own: `alpha`, `weights`, `buckets`, `discounts` or `discount`.
    """
    check_options(smoothing, {**options, "held_out": held_out})
    if cutoffs is not None:
        cutoffs_by_order(cutoffs, order)
    words: dict[str, Any] = {"tokens": tokens, "min_count": min_count, "vocabulary": vocabulary}
    with workspace.limited(memory):
        counts = count(text, order, client=client, encoding=encoding, **words)
        return estimate(
            counts, smoothing, held_out=held_out, cutoffs=cutoffs, encoding=encoding, **options
        )
