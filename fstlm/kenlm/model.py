"""`kenlm.Model`. Its names are KenLM's, and its scores are log10."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.kenlm.scorers import room, scorer
from fstlm.kenlm.values import Config, FullScoreReturn, State
from fstlm.lm.loader import load
from fstlm.lm.model import LanguageModel
from fstlm.text.scanning import padded
from fstlm.text.vocabulary import BOS, UNK

_TO_SPACES = bytes.maketrans(b"\n\v\f\0", b"    ")


class LoadError(FstlmError, OSError):
    """A model cannot be read. Programs written for KenLM catch OSError."""


def _line(sentence: str | bytes) -> bytes:
    """UTF-8 on one line. Bytes that are not UTF-8 are spelled as in a binary file's vocabulary."""
    if isinstance(sentence, bytes):
        sentence = sentence.decode(errors="backslashreplace")
    return str.encode(sentence).translate(_TO_SPACES)


class Model:
    """A language model, from a KenLM binary or anything else that `fstlm.load` opens.

    Sentences are split at ASCII white space, whatever tokeniser the model was trained with.

    Attributes:
        path: The file's absolute path, as bytes. It is empty if a model was given instead.
        order: The length of the longest n-gram, or `limits.ORDER` if the model names none.
        lm: The model, with fstlm's own API.
    """

    def __init__(self, path: StrPath | bytes | LanguageModel, config: Config | None = None) -> None:
        if isinstance(path, LanguageModel):
            self.path, self.lm = b"", path
        else:
            file = Path(os.fsdecode(path))
            try:
                self.path, self.lm = bytes(file.absolute()), load(file, tokens="whitespace")
            except FstlmError as error:
                raise LoadError(str(error)) from error
        self.order: int = getattr(self.lm, "order", limits.ORDER)
        self._numbers = {word: number for number, word in enumerate(self.lm.vocabulary)}
        self._handle, self._step, self._total, self._pinned = scorer(self.lm)
        self._start = self._step(self._handle, 0, BOS)[1]

    def __repr__(self) -> str:
        return f"<Model from {Path(os.fsdecode(self.path)).name or self.lm}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path or self.lm,)

    def __contains__(self, word: str | bytes) -> bool:
        """Whether the model knows a word. `<unk>` is not one."""
        return self._numbers.get(word if type(word) is str else _line(word).decode(), UNK) != UNK

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        """The log10 probability of a sentence, after `<s>` if `bos`, and with `</s>` if `eos`."""
        if self._total is not None:
            opening, closing = b"<s>" if bos else b"", b"</s>" if eos else b""
            text = padded(b" ".join((opening, _line(sentence), closing)))
            total = self._total(self._handle, text, *room(len(text)))
            if total > -math.inf:  # Only the steps take probability 0 for -99.
                return total
        terms = (logp for logp, _, _ in self.full_scores(sentence, bos, eos))
        return float(sum(terms, np.float32(0)))

    def perplexity(self, sentence: str | bytes) -> float:
        """For each word of one sentence, counting `</s>`."""
        return 10.0 ** (-self.score(sentence) / (len(_line(sentence).split()) + 1))

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """The terms of `score`: (log10 probability, order of the n-gram, whether it is unknown)."""
        state = self._start if bos else 0
        for word in _line(sentence).split() + [b"</s>"] * bool(eos):
            number = self._numbers.get(word.decode(), UNK)
            logp, state, order = self._step(self._handle, state, number)
            yield logp, order, number == UNK

    def BeginSentenceWrite(self, state: State) -> None:
        """Make `state` the start of a sentence."""
        state._value = self._start

    def NullContextWrite(self, state: State) -> None:
        """Make `state` the empty history."""
        state._value = 0

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        """log10 P(word | in_state). `out_state` becomes the state after it, and may be the same."""
        step = self._step  # Python looks an attribute up faster than it tries it as a method.
        logp, out_state._value, _ = step(
            self._handle, in_state._value, self._numbers.get(word, UNK)
        )
        return logp

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        """`BaseScore`, with the order of the n-gram and whether the word is unknown."""
        number = self._numbers.get(word, UNK)
        logp, out_state._value, order = self._step(self._handle, in_state._value, number)
        return FullScoreReturn(logp, order, number == UNK)
