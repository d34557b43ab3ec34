"""From sentence pairs to a translator: align, extract phrases, train G, and tune the weights."""

import os
import sys
from collections.abc import Iterable
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np

from fstlm import limits, progress
from fstlm.errors import FstlmError, check_choice, warn
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.smoothing.estimators import train
from fstlm.text.corpus import Corpus, Text, read_corpus
from fstlm.text.tokenizers import Tokenizer, get_tokenizer
from fstlm.text.vocabulary import BOS, SPECIALS
from fstlm.transduction.examples import Examples, read_examples
from fstlm.transduction.translation.alignment import Links, align
from fstlm.transduction.translation.features import Features
from fstlm.transduction.translation.model import Translator
from fstlm.transduction.translation.phrase_pairs import extract, narrow
from fstlm.transduction.translation.phrase_table import PhraseTable, estimate_table
from fstlm.transduction.translation.sentence import Sentence, split_words
from fstlm.transduction.translation.tuning import tune

type _Pair = tuple[list[str], list[str]]

_FEWEST_TO_TUNE, _MOST_HELD_OUT, _HELD_OUT_RUNS = 500, 1000, 10


def _read(pairs: Examples, tokenizer: Tokenizer, encoding: str) -> list[_Pair]:
    """As tokens, without sentence markers, and without the pairs that cannot be aligned."""

    def words(sentence: str) -> list[str]:
        return [
            sys.intern(word)
            for word in split_words(sentence, tokenizer)
            if word not in SPECIALS[BOS:]
        ]

    split = [(words(a), words(b)) for a, b in read_examples(pairs, ("source", "target"), encoding)]
    fits = [all(0 < len(side) <= limits.ALIGNED_WORDS for side in pair) for pair in split]
    if not all(fits):
        opening = " ".join(split[fits.index(False)][0])[:40]
        problem = (
            f"{fits.count(False):,} pair(s) have a side with over {limits.ALIGNED_WORDS} words, "
            f"or with none, such as the one that starts {opening!r}"
        )
        if not any(fits):
            raise FstlmError(f"all {problem}; give one sentence and its translation on each line")
        warn(f"{problem}; they were skipped")
    return list(compress(split, fits))


def _set_aside(pairs: int) -> Array:
    """Which pairs to tune on: a few runs, since a pair shares more words with its neighbours."""
    run = min(pairs // 10, _MOST_HELD_OUT) // _HELD_OUT_RUNS
    aside = np.zeros(pairs, bool)
    for end in np.linspace(0, pairs, _HELD_OUT_RUNS + 1, dtype=int)[1:]:
        aside[end - run : end] = True
    return aside


def _table(
    source: Corpus, target: Corpus, links: Links, lm: BackoffModel, weights: Features
) -> PhraseTable:
    with progress.task("extracting phrases"):
        in_lm = lm.vocabulary.numbers(target.vocabulary)[target.tokens]
        return estimate_table(extract(narrow(source.tokens), narrow(in_lm), links), lm, weights)


def train_translation(
    pairs: Examples,
    *,
    text: Text = (),
    held_out: Examples | None = None,
    order: int = 4,
    tokens: str = "whitespace",
    encoding: str = "utf-8",
) -> Translator:
    """Learn a phrase-based translator. The same pairs always give the same model.

    Args:
        pairs: A file of `source TAB target` sentences, or the pairs. Case is kept.
        text: More sentences of the target language, for G: a file, or an iterable of sentences.
        held_out: Other pairs, to tune the weights on. Without them, a tenth of `pairs` (1,000 at
            most) is set aside until the weights are tuned.
        order: The length of G's longest n-gram.
        tokens: `whitespace` for text that is tokenised already, or `words` to split off
            punctuation.
    """
    check_choice("tokeniser", tokens, ("whitespace", "words"))
    limits.check_count("the order", order, 1, limits.ORDER)
    tokenizer = get_tokenizer(tokens)
    sentences = _read(pairs, tokenizer, encoding)
    tuning = [] if held_out is None else _read(held_out, tokenizer, encoding)
    more = [Path(text)] if isinstance(text, str | os.PathLike) else list(text)

    def language_model(chosen: Iterable[_Pair]) -> BackoffModel:
        corpus = chain((words for _, words in chosen), more)
        return train(corpus, order, tokens=tokenizer, encoding=encoding)

    lm = language_model(sentences)
    source, target = (read_corpus(side, Tokenizer()) for side in zip(*sentences, strict=True))
    links = align(source.tokens, target.tokens)

    def tuned(lm: BackoffModel, links: Links, on: list[_Pair]) -> tuple[Features, float]:
        table = _table(source, target, links, lm, Features())
        return tune([(Sentence(words, source.vocabulary, table, lm), right) for words, right in on])

    weights, provenance = Features(), dict[str, Any](pairs=len(sentences))
    if tuning:
        weights, bleu = tuned(lm, links, tuning)
    elif len(sentences) >= _FEWEST_TO_TUNE:
        aside = _set_aside(len(sentences))
        tuning = list(compress(sentences, aside))
        kept = ~aside[np.cumsum(source.tokens == BOS) - 1][links.source]
        others = Links(links.source[kept], links.target[kept])
        weights, bleu = tuned(language_model(compress(sentences, ~aside)), others, tuning)
    else:
        warn(f"the weights were not tuned: that takes {_FEWEST_TO_TUNE} pairs, or held-out ones")
    if tuning:
        provenance |= {"held_out_pairs": len(tuning), "held_out_bleu": round(bleu, 2)}
    table = _table(source, target, links, lm, weights)
    return Translator(source.vocabulary, table, lm, weights, provenance)
