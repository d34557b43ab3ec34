"""From text to a class model."""

import os
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError, FstlmWarning
from fstlm.files import StrPath
from fstlm.jit import Array
from fstlm.lm.classes.exchange import exchange
from fstlm.lm.classes.files import read_classes
from fstlm.lm.classes.model import ClassModel
from fstlm.lm.counts.counts import Counts, cutoffs_by_order
from fstlm.lm.model import read_tokens
from fstlm.lm.smoothing.estimators import check_options, estimate
from fstlm.text.corpus import Corpus, Text, read_corpus
from fstlm.text.tokenizers import Tokenizer, get_tokenizer
from fstlm.text.vocabulary import SPECIALS, UNK, Vocabulary
from fstlm.text.word_lists import Words

_UNSEEN = 0.5
"""What a word that the text lacks counts as within its class."""


def _clustered(corpus: Corpus, wanted: int) -> list[str]:
    """The name of each word's class, after the special words."""
    numbers = exchange(Counts.of(corpus, 2), wanted)[len(SPECIALS) :].tolist()
    return [f"class:{n - len(SPECIALS)}" if n else SPECIALS[UNK] for n in numbers]


def _looked_up(vocabulary: Vocabulary, given: Mapping[str, object]) -> list[str]:
    """The same from given classes. A word that they do not list is a class of its own."""
    own = {word: "_".join(str(name).split()) for word, name in given.items()}
    names = (f"class:{own[w]}" if w in own else f"word:{w}" for w in vocabulary[len(SPECIALS) :])
    return [SPECIALS[UNK] if name == f"class:{SPECIALS[UNK]}" else name for name in names]


def _membership(tokens: Array, classes: Array) -> Array:
    counts = np.maximum(np.bincount(tokens, minlength=len(classes)), _UNSEEN)
    return np.log10(counts / np.bincount(classes, counts)[classes]).astype(np.float32)


def train_classes(
    text: Text,
    classes: int | StrPath | Mapping[str, object],
    order: int = 3,
    smoothing: str = "kneser-ney",
    *,
    tokens: str | Tokenizer = "whitespace",
    min_count: int = 1,
    vocabulary: Words | None = None,
    held_out: Text | None = None,
    cutoffs: Sequence[int] | None = None,
    encoding: str = "utf-8",
    **options: Any,
) -> ClassModel:
    """Train a class model. The arguments not listed are those of `train`.

    Args:
        classes: How many to find by exchange clustering, or each word's class, as a mapping or a
            file of `word TAB class` lines. Listed words join the vocabulary unless that is given,
            and a word that is not listed is a class of its own.
    """
    limits.check_count("the order", order, 1, limits.ORDER)
    check_options(smoothing, {**options, "held_out": held_out})
    if cutoffs is not None:
        cutoffs_by_order(cutoffs, order)
    if isinstance(classes, str | os.PathLike):
        classes = read_classes(classes, encoding)
    if not isinstance(classes, Mapping):
        limits.check_count("the number of classes", classes, 1, limits.CLASSES)
    corpus = read_corpus(
        text, get_tokenizer(tokens), min_count=min_count, vocabulary=vocabulary, encoding=encoding
    )
    words = corpus.vocabulary
    if isinstance(classes, Mapping):
        given = {unicodedata.normalize("NFC", word): name for word, name in classes.items()}
        if not (words.numbers(given) >= len(SPECIALS)).any():
            raise FstlmError(
                "none of the words that have a class is in the corpus; give the word first and "
                "then its class, with the corpus's spelling and case"
            )
        words = Vocabulary([*words, *given]) if vocabulary is None else words
        names = _looked_up(words, given)
    else:
        names = _clustered(corpus, classes)
    class_names = Vocabulary(names)
    numbers = class_names.numbers([*SPECIALS, *names])
    held = None
    if held_out is not None:
        stream = numbers[read_tokens(held_out, corpus.tokenizer, words, encoding)]
        held = " ".join(class_names[number] for number in stream.tolist()).split(" </s> ")
    counts = Counts.of(Corpus(numbers[corpus.tokens], class_names, Tokenizer()), order)
    with warnings.catch_warnings():
        # No class is rare, so the unigrams have no discounts to estimate, and need none.
        warnings.filterwarnings("ignore", ".* discounts at order 1;", FstlmWarning)
        class_model = estimate(counts, smoothing, held_out=held, cutoffs=cutoffs, **options)
    membership = _membership(corpus.tokens, numbers)
    return ClassModel(words, corpus.tokenizer, class_model, numbers, membership)
