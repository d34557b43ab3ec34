"""Perplexity, from the scores of a text's tokens."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fstlm.jit import Array
from fstlm.text.corpus import tokenize
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import BOS, END_OF_LINE, EOS, SPECIALS, UNK, frame, intern


@dataclass(frozen=True)
class Perplexity:
    """`tokens` counts each `</s>` and each unknown word; `oov` counts the unknown words.

    Under a subword model they count whole words too, and a word is unknown if any piece of it is.
    """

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

    @classmethod
    def of(cls, block: str, tokenizer: Tokenizer, tokens: Array, logp: Array) -> Totals:
        """From some lines, their tokens' numbers, and the scores of those."""
        unknown, markers = tokens == UNK, int(np.count_nonzero(tokens == BOS))
        if tokenizer.word_mark:
            starts = _word_starts(block, tokenizer)
            logp = np.add.reduceat(logp, starts, dtype=np.float64)
            unknown = np.logical_or.reduceat(unknown, starts)
        return cls(
            float(logp.sum(dtype=np.float64, where=~unknown)),
            float(logp[unknown].sum(dtype=np.float64)),
            len(logp) - markers,
            int(np.count_nonzero(unknown)),
        )

    def perplexity(self) -> Perplexity:
        def per_token(logp: float, tokens: int) -> float:
            return 10 ** (-logp / tokens) if -logp < 300 * tokens else math.inf

        return Perplexity(
            per_token(self.known_logp + self.unknown_logp, self.tokens),
            per_token(self.known_logp, self.tokens - self.oov),
            self.tokens,
            self.oov,
        )


def _word_starts(block: str, tokenizer: Tokenizer) -> Array:
    """Where words and sentence markers start among the tokens. Unknown pieces count too."""
    found, inside = intern(tokenize(block, tokenizer)), EOS + 1
    pieces, mark = found.words.decode().split("\n")[:-1], tokenizer.word_mark
    kinds = [SPECIALS.index(p) if p in SPECIALS else inside + p.startswith(mark) for p in pieces]
    # END_OF_LINE is -1, so it picks the last item.
    return np.flatnonzero(frame(np.array([*kinds, END_OF_LINE], np.int32)[found.numbers]) != inside)
