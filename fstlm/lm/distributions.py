"""Choosing words from a next-word distribution: the best ones, or one at random."""

from collections.abc import Callable

import numpy as np

from fstlm.jit import Array
from fstlm.text.vocabulary import EOS, UNK, Vocabulary


def likeliest(p: Array, vocabulary: Vocabulary, prefix: str, n: int) -> list[int]:
    """The `n` best words above probability 0 that start with `prefix`, without `<unk>`."""
    words = np.flatnonzero(p > 0)
    words = words[words != UNK]
    # A word that is too short meets its line feed, which no token holds.
    for place, byte in enumerate(prefix.replace("\n", " ").encode(errors="replace")):
        words = words[vocabulary.spellings[vocabulary.offsets[words] + place] == byte]
    if len(words) > n:
        words = words[p[words] >= np.partition(p[words], -n)[-n]]
    return words[np.argsort(-p[words], kind="stable")[:n]].tolist()


def _draw(p: Array, temperature: float, random: np.random.Generator) -> int:
    """One word, in proportion to p^(1 / temperature). If nothing can follow, it is `</s>`."""
    if not p.any():
        return EOS
    if temperature != 1:
        # NumPy has vector instructions for these in single precision, and none for powers.
        with np.errstate(divide="ignore", over="ignore"):
            p = np.exp(np.log((p / p.max()).astype(np.float32)) / np.float32(temperature))
    cumulative = np.cumsum(p, dtype=np.float64)
    return int(np.searchsorted(cumulative, random.random() * cumulative[-1], side="right"))


def draw_word_by_word(
    after: Callable[[Array], Array],
    opening: Array,
    n: int,
    temperature: float,
    most: int,
    random: np.random.Generator,
) -> Array:
    """`LanguageModel.draw_sentences`, given the distribution after any history."""
    drawn: list[int] = []
    for _ in range(n):
        history = opening
        for _ in range(most):
            if (word := _draw(after(history), temperature, random)) == EOS:
                break
            history = np.append(history, np.int32(word))
        drawn += [*history[len(opening) :].tolist(), EOS]
    return np.array(drawn, np.int32)
