"""`kenlm.Model`. Its names are KenLM's, and its scores are log10."""

import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.kenlm import builtin
from fstlm.kenlm.scorers import SHORT_SENTENCE, pin, score_sentence, score_word
from fstlm.kenlm.values import Config, FullScoreReturn, LoadMethod, State
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.loader import load
from fstlm.lm.model import LanguageModel
from fstlm.lm.probing.model import ProbingModel
from fstlm.text.vocabulary import BOS, UNK

_TO_SPACES = bytes.maketrans(b"\n\v\f\0", b"    ")


class LoadError(FstlmError, OSError):
    """A model cannot be read. Programs written for KenLM catch OSError."""


def _line(sentence: str | bytes) -> bytes:
    """UTF-8 on one line. Bytes that are not UTF-8 are spelled as in a binary file's vocabulary."""
    if isinstance(sentence, bytes):
        sentence = sentence.decode(errors="backslashreplace")
    return str.encode(sentence).translate(_TO_SPACES)


def _history_step(model: LanguageModel, state: Any, word: int) -> tuple[float, Any, int]:
    """`score_word` for a model that is not an n-gram model. A state is the words so far."""
    history = (*(state or ()), word) if word != BOS else (BOS,)
    logp, orders = model.score_tokens_with_orders(np.array(history, np.int32))
    return float(logp[-1]), history, int(orders[-1])


def _full_score(
    step: Callable[[Any, int], tuple[float, Any, int]],
    numbers: dict[str, int],
    in_state: State,
    word: str,
    out_state: State,
) -> FullScoreReturn:
    if not (isinstance(word, str) and isinstance(in_state, State) and isinstance(out_state, State)):
        given = ", ".join(type(each).__name__ for each in (in_state, word, out_state))
        raise TypeError(f"expected State, str, State, not {given}")
    number = numbers.get(word, UNK)
    logp, out_state._value, order = step(in_state._value, number)
    return FullScoreReturn(logp, order, number == UNK)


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
            lazy = config is not None and config.load_method <= LoadMethod.POPULATE_OR_LAZY
            try:
                self.path, self.lm = (
                    bytes(file.absolute()),
                    load(file, mmap=lazy),
                )
            except FstlmError as error:
                raise LoadError(str(error)) from error
        self.order: int = getattr(self.lm, "order", limits.ORDER)
        self._numbers = {word: number for number, word in enumerate(self.lm.vocabulary)}
        self._step: Callable[[Any, int], tuple[float, Any, int]] = partial(_history_step, self.lm)
        self._score_short: Callable[[bytes, bool, bool], float] | None = None
        if isinstance(self.lm, BackoffModel | ProbingModel):
            self._use_kernels(self.lm)
        self._start = self._step(0, BOS)[1]

    def _use_kernels(self, lm: BackoffModel | ProbingModel) -> None:
        pinned = pin(lm, self._numbers)
        self._step = partial(pinned.entry(score_word, 0, 0), pinned)
        self._score_short = partial(pinned.entry(score_sentence, b"", True, True), pinned)
        if type(self).BaseScore is Model.BaseScore:
            # Not the bound method: with that cycle, the model would wait for the garbage collector.
            full = partial(_full_score, self._step, self._numbers)
            quick = builtin.base_score(pin(lm, self._numbers, lambda *a, **k: full(*a, **k)[0]))
            self.BaseScore = quick  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return f"<Model from {Path(os.fsdecode(self.path)).name or self.lm}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path or self.lm,)

    def __contains__(self, word: str | bytes) -> bool:
        """Whether the model knows a word. `<unk>` is not one."""
        return self._numbers.get(word if type(word) is str else _line(word).decode(), UNK) != UNK

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        """The log10 probability of a sentence, after `<s>` if `bos`, and with `</s>` if `eos`."""
        # The kernel takes any ASCII white space, so the usual sentence needs only encoding.
        text = sentence.encode() if isinstance(sentence, str) else _line(sentence)
        if self._score_short is not None and len(text) <= SHORT_SENTENCE:
            total = self._score_short(text, bos, eos)
        else:
            framed = b" ".join((b"<s>" if bos else b"", _line(sentence), b"</s>" if eos else b""))
            logp = self.lm.score_tokens(np.maximum(self.lm.vocabulary.look_up(framed), UNK))
            total = float(np.cumulative_sum(logp, include_initial=True)[-1])
        if total > -math.inf:
            return total
        terms = (logp for logp, _, _ in self.full_scores(sentence, bos, eos))  # These have -99.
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
            logp, state, order = self._step(state, number)
            yield logp, order, number == UNK

    def BeginSentenceWrite(self, state: State) -> None:
        """Make `state` the start of a sentence."""
        state._value = self._start

    def NullContextWrite(self, state: State) -> None:
        """Make `state` the empty history."""
        state._value = 0

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        """log10 P(word | in_state). `out_state` becomes the state after it, and may be the same."""
        return _full_score(self._step, self._numbers, in_state, word, out_state).log_prob

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        """`BaseScore`, with the order of the n-gram and whether the word is unknown."""
        return _full_score(self._step, self._numbers, in_state, word, out_state)
