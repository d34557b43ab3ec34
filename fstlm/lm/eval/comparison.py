"""Perplexities side by side: of methods, of orders, and of growing shares of a corpus."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fstlm import limits, progress
from fstlm.errors import FstlmError, warn
from fstlm.lm.counts.counts import Counts
from fstlm.lm.model import LanguageModel
from fstlm.lm.smoothing.estimators import ESTIMATORS, check_options, estimate, options_of
from fstlm.text.corpus import Corpus, Text, read_corpus, text_blocks
from fstlm.text.tokenizers import Tokenizer, get_tokenizer
from fstlm.text.vocabulary import EOS
from fstlm.text.word_lists import Words

_CURVE_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)


class Result(NamedTuple):
    """One model on the test text."""

    name: str
    order: int | None
    """None for a model that was given."""
    words: int | None
    """How many it was trained on here."""
    perplexity: float
    perplexity_without_oov: float
    oov: int
    normalized: bool


class Comparison(NamedTuple):
    table: list[Result]
    """Each method at each order, on the whole corpus, and then the given models."""
    curve: list[Result]
    """Each method at the highest order, on growing shares of the corpus. Empty unless asked for."""


class _Method(NamedTuple):
    name: str
    smoothing: str
    options: dict[str, Any]


def _parse_method(name: str) -> _Method:
    smoothing, *settings = name.split(":")
    try:
        options = {key: json.loads(value) for key, value in (s.split("=") for s in settings)}
        for key, value in options.items():
            if np.ndim(value) != (key == "weights") or np.array(value).dtype.kind not in "bif":
                raise ValueError(key)
    except ValueError:
        raise FstlmError(
            f"cannot read the method {name!r}; options are numbers, as in kneser-ney:discounts=1"
        ) from None
    return _Method(name, smoothing, check_options(smoothing, options))


def _lines(text: Text, encoding: str, tokenizer: Tokenizer) -> list[str]:
    """Text that is used many times, though it may come from a pipe."""
    return [line for block in text_blocks(text, encoding, tokenizer) for line in block.split("\n")]


def _result(name: str, model: LanguageModel, test: list[str], counts: Counts | None) -> Result:
    found = model.perplexity(test)
    order, words = (counts.order, counts.words) if counts else (None, None)
    normalized = model.provenance.get("normalized", True)
    return Result(
        name, order, words, found.perplexity, found.perplexity_without_oov, found.oov, normalized
    )


def _warn_of_vocabularies(corpus: Corpus, models: Mapping[str, LanguageModel]) -> None:
    """A model that knows fewer words has fewer to choose from, and so a lower perplexity."""
    own = corpus.vocabulary
    for name, model in models.items():
        size, tokens = len(model.vocabulary), model.tokenizer.name
        if tokens != corpus.tokenizer.name:
            warn(
                f"{name} has {tokens} tokens and the methods have {corpus.tokenizer.name}, so "
                "their perplexities do not compare; train them the same way"
            )
        elif size != len(own) or own.numbers(model.vocabulary, missing=-1).min() < 0:
            warn(
                f"{name} has another vocabulary ({size:,} words against {len(own):,}), so its "
                "perplexity does not compare with the others; train all with one --vocabulary"
            )


def _shares(corpus: Corpus) -> Iterator[Corpus]:
    """Beginnings of a corpus. They keep its vocabulary, so that their perplexities compare."""
    ends = np.flatnonzero(corpus.tokens == EOS) + 1
    for sentences in sorted({int(share * len(ends)) for share in _CURVE_SHARES} - {0}):
        yield corpus._replace(tokens=corpus.tokens[: ends[sentences - 1]])


def compare(
    text: Text,
    test: Text,
    methods: Iterable[str] | None = None,
    orders: Sequence[int] = (3,),
    *,
    models: Mapping[str, LanguageModel] | None = None,
    curve: bool = False,
    held_out: Text | None = None,
    tokens: str | Tokenizer = "whitespace",
    min_count: int = 1,
    vocabulary: Words | None = None,
    encoding: str = "utf-8",
) -> Comparison:
    """Count `text` once, train each method at each order, and measure perplexity on `test`.

    The arguments not listed are those of `train`.

    Args:
        methods: Smoothing names, by default all. Options follow colons: `kneser-ney:discounts=1`.
        models: Finished models of any kind to measure as well, by name.
        curve: Also train on the first sixteenth, eighth, quarter and half of the corpus.
    """
    names = [methods] if isinstance(methods, str) else ESTIMATORS if methods is None else methods
    chosen, orders = list(map(_parse_method, dict.fromkeys(names))), sorted(set(orders))
    if not chosen or not orders:
        raise FstlmError("there is nothing to compare; give at least one method and one order")
    for order in orders:
        limits.check_count("the order", order, 1, limits.ORDER)
    tokenizer = get_tokenizer(tokens)
    test_lines = _lines(test, encoding, tokenizer)
    held_lines = None if held_out is None else _lines(held_out, encoding, tokenizer)
    corpus = read_corpus(
        text, tokenizer, min_count=min_count, vocabulary=vocabulary, encoding=encoding
    )
    shares = list(_shares(corpus)) if curve else []

    with progress.task("Comparing", len(chosen) * (len(orders) + len(shares))) as advance:

        def measure(method: _Method, counts: Counts) -> Result:
            held = held_lines if "held_out" in options_of(method.smoothing) else None
            model = estimate(counts, method.smoothing, **{**method.options, "held_out": held})
            advance(1)
            return _result(method.name, model, test_lines, counts)

        whole = Counts.of(corpus, orders[-1])
        whole.ngrams.suffixes(whole.order)  # Linked once, for the lower orders to share.
        by_order = [whole.truncated(order) for order in orders]
        table = [measure(method, counts) for method in chosen for counts in by_order]
        smaller = (Counts.of(share, whole.order) for share in shares)
        points = [measure(method, counts) for counts in smaller for method in chosen]
    points += [row for row in table if curve and row.order == whole.order]
    _warn_of_vocabularies(corpus, models or {})
    table += [_result(name, model, test_lines, None) for name, model in (models or {}).items()]
    return Comparison(table, points)
