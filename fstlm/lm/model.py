"""What every language model offers, given a way to score a stream of word numbers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fstlm import store
from fstlm.errors import FstlmError
from fstlm.files import StrPath, suffix
from fstlm.fst.source import Source
from fstlm.jit import Array
from fstlm.parallel import ordered_map
from fstlm.store import Part
from fstlm.text.corpus import Text, encode, join_lines, text_blocks
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import BOS, UNK, Vocabulary

Context = str | Sequence[str]
"""The words before: a list of tokens, or text for the model's tokeniser. It stands in the middle
of a sentence unless it starts with `<s>`."""

_SENTENCES_A_BATCH = 4096


@dataclass(frozen=True)
class Perplexity:
    """`tokens` counts each `</s>` and each unknown word; `oov` counts the unknown words."""

    perplexity: float
    perplexity_without_oov: float
    tokens: int
    oov: int


class Totals(NamedTuple):
    """Sums over some text, from which its perplexity follows."""

    known_logp: float
    unknown_logp: float
    tokens: int
    oov: int

    def perplexity(self) -> Perplexity:
        def per_token(logp: float, tokens: int) -> float:
            return 10 ** (-logp / tokens) if -logp < 300 * tokens else math.inf

        return Perplexity(
            per_token(self.known_logp + self.unknown_logp, self.tokens),
            per_token(self.known_logp, self.tokens - self.oov),
            self.tokens,
            self.oov,
        )


class LanguageModel(ABC):
    """P(word | history). Models are immutable, and safe to share between threads.

    Attributes:
        provenance: How the model was made. It is saved with it.
    """

    def __init__(
        self, vocabulary: Vocabulary, tokenizer: Tokenizer, provenance: dict[str, Any]
    ) -> None:
        self.vocabulary = vocabulary
        self.tokenizer = tokenizer
        self.provenance = provenance

    @abstractmethod
    def score_tokens(self, tokens: Array) -> Array:
        """The log10 probability of each of a stream of int32 word numbers, given those before.

        `<s>` starts the history anew, and scores 0. The stream need not start with it.
        """

    @abstractmethod
    def next_probabilities(self, history: Array) -> Array:
        """The float64 probability of each word after these int32 word numbers; 0 for `<s>`."""

    @abstractmethod
    def to_part(self) -> Part:
        """The model as it is saved. `fstlm.lm.loading` knows each kind."""

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """Sizes and settings, for people to read."""

    def source(self) -> Source:
        """The model as the decoder steps through it."""
        raise FstlmError("this kind of model is not finite-state; distil it first")

    def save(self, path: StrPath) -> None:
        """Write the model atomically. The suffix picks the format."""
        if suffix(path) in (".arpa", ".fst", ".att"):
            raise FstlmError(
                f"cannot write {path}: only a back-off model has that form; "
                "distil this model first, or save it as .fstlm"
            )
        store.save(path, self.to_part())

    def score(self, sentence: str) -> float:
        """The log10 probability of a sentence, with `<s>` before it and `</s>` after."""
        return float(self._score_sentences([sentence])[0])

    def score_batch(self, sentences: Iterable[str]) -> Array:
        """`score` of each sentence, blank ones included, as a float64 array."""
        if isinstance(sentences, str):
            raise FstlmError("score_batch takes a list of sentences; use score for one")
        remaining = iter(sentences)
        batches = iter(lambda: list(islice(remaining, _SENTENCES_A_BATCH)), [])
        return np.concatenate([np.empty(0), *ordered_map(self._score_sentences, batches)])

    def _score_sentences(self, sentences: list[str]) -> Array:
        tokens = encode(join_lines(sentences), self.tokenizer, self.vocabulary, keep_blank=True)
        return np.add.reduceat(self.score_tokens(tokens), np.flatnonzero(tokens == BOS), dtype="f8")

    def history(self, context: Context) -> Array:
        """A context as word numbers."""
        if isinstance(context, str):
            rest = context.removeprefix("<s>")
            context = ["<s>"] * (rest != context) + self.tokenizer.split(rest)
        return self.vocabulary.numbers(context)

    def prob(self, word: str, context: Context = ()) -> float:
        """P(word | context), not its logarithm. An unknown word gets that of `<unk>`."""
        tokens = np.append(self.history(context), self.vocabulary.numbers([word]))
        return 0.0 if tokens[-1] == BOS else 10 ** float(self.score_tokens(tokens)[-1])

    def distribution(self, context: Context = ()) -> Array:
        """P(word | context) for every word, in the order of `vocabulary`."""
        return self.next_probabilities(self.history(context))

    def perplexity(self, text: Text, *, encoding: str = "utf-8") -> Perplexity:
        """The perplexity of a file or of sentences. Blank lines are skipped.

        It is infinite if any token has probability 0.
        """
        blocks = list(ordered_map(self.totals, text_blocks(text, encoding)))
        if not any(block.tokens for block in blocks):
            raise FstlmError("there are no words to score; give text with a sentence on each line")
        return Totals(*map(sum, zip(*blocks, strict=True))).perplexity()

    def totals(self, block: str) -> Totals:
        """What some lines add to a perplexity."""
        tokens = encode(block, self.tokenizer, self.vocabulary)
        logp, unknown = self.score_tokens(tokens), tokens == UNK
        return Totals(
            float(logp.sum(dtype=np.float64, where=~unknown)),
            float(logp[unknown].sum(dtype=np.float64)),
            int(np.count_nonzero(tokens != BOS)),
            int(np.count_nonzero(unknown)),
        )
