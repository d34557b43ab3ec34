"""How a word that the language model lacks is likely to be spelled.

Such a word costs what `<unk>` does in its context, plus what a character n-gram model charges for
its letters and its end.
"""

import warnings
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from fstlm.errors import FstlmWarning
from fstlm.fst.labels import labels_of
from fstlm.jit import Array, frozen
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.backoff.source import LN10, BackoffSource
from fstlm.lm.smoothing.estimators import train
from fstlm.store import Part
from fstlm.text.vocabulary import BOS, EOS, UNK


class LetterModel:
    """P(spelling | the word is unknown). Costs are in nats.

    A kernel prices a word letter by letter: from `source.start`, it calls
    `source.step(state, labels[min(code_point, len(labels) - 1)], 0)` for each letter, and then
    steps on `EOS`.

    Attributes:
        model: The character n-gram model.
        labels: The int32 label that `source` reads for each code point, `UNK` if the model lacks
            it. The last one stands for all higher code points.
    """

    def __init__(self, model: BackoffModel) -> None:
        self.model = model
        known = {ord(letter): n for n, letter in enumerate(model.vocabulary) if len(letter) == 1}
        labels = np.full(max(known, default=0) + 2, UNK, np.int32)
        labels[list(known)] = list(known.values())
        self.labels = frozen(labels)

    @classmethod
    def learn(cls, words: Iterable[str], order: int = 4) -> Self:
        """From at least one known word. New words resemble rare ones, so each counts once."""
        with warnings.catch_warnings(action="ignore", category=FstlmWarning):
            return cls(train(list(dict.fromkeys(words)), order, tokens="chars"))

    @property
    def source(self) -> BackoffSource:
        return self.model.source()

    def costs(self, words: Sequence[str]) -> Array:
        """-ln P(spelling) of each word, its end included, as a float64 array."""
        if not len(words):
            return np.empty(0)
        tokens = self.labels.take(labels_of(f" {'  '.join(words)} "), mode="clip")
        sizes = np.fromiter(map(len, words), np.int64, len(words)) + 2
        ends = np.cumsum(sizes)
        tokens[ends - sizes], tokens[ends - 1] = BOS, EOS
        return -LN10 * np.add.reduceat(self.model.score_tokens(tokens), ends - sizes, dtype="f8")

    def to_part(self) -> Part:
        return self.model.to_part()

    @classmethod
    def from_part(cls, part: Part) -> Self:
        return cls(BackoffModel.from_part(part))
