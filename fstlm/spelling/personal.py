"""What a user adds to a corrector at run time: personal words, protected words and fixed pairs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fstlm.decode.lexicon import Lexicon
from fstlm.decode.tokens import TokenSearch
from fstlm.errors import FstlmError
from fstlm.jit import Array
from fstlm.spelling.speller import Speller
from fstlm.spelling.words import is_correctable
from fstlm.text import prose
from fstlm.text.batches import strings
from fstlm.text.tokenizers import WordTokenizer

PRIOR = 11.0
"""-ln P(personal word): about the five-thousandth commonest word of a language."""


class Offer(NamedTuple):
    text: str
    channel_cost: float


@dataclass(frozen=True, eq=False)
class Personal:
    """Keys are folded words.

    Attributes:
        words: Never changed, and offered for words that look like them, spelled as given.
        protected: Never changed.
        pairs: Always replaced.
    """

    speller: Speller
    words: Mapping[str, str] = field(default_factory=dict)
    protected: frozenset[str] = frozenset()
    pairs: Mapping[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.words or self.protected or self.pairs)

    def with_words(self, words: Iterable[str]) -> Personal:
        return replace(self, words={**self.words, **_words_in(words)})

    def with_protected(self, words: Iterable[str]) -> Personal:
        return replace(self, protected=self.protected.union(_words_in(words)))

    def with_pairs(self, pairs: Iterable[tuple[str, str]]) -> Personal:
        listed = list(pairs)
        for (typed, intended), fits in zip(
            listed, is_correctable([t for t, _ in listed]), strict=True
        ):
            if not fits or not intended.strip() or not intended.isprintable():
                raise FstlmError(
                    f"cannot fix {typed!r} to {intended!r}: a fixed pair replaces one word, made "
                    "of letters, with text on one line"
                )
        added = {prose.fold(typed.strip()): intended.strip() for typed, intended in listed}
        return replace(self, pairs={**self.pairs, **added})

    def settles(self, word: str) -> bool:
        """Whether there is nothing to search for: the word stays, or has its fixed replacement."""
        return word in self.words or word in self.protected or word in self.pairs

    @cached_property
    def _search(self) -> tuple[TokenSearch, list[str]]:
        lexicon = Lexicon.of([f"{key} " for key in self.words], np.full(len(self.words), PRIOR))
        search = TokenSearch.of(
            self.speller.channel, lexicon, self.speller.lexicon.alphabet.symbols()
        )
        return search, list(self.words.values())

    def offers(self, typed: list[str], known: Array) -> list[list[Offer]]:
        """The personal words that each typed word could be, given the score of keeping it."""
        if not self.words:
            return [[] for _ in typed]
        search, texts = self._search
        tokens = search.tokens("".join(f"{word}\n" for word in typed))
        readings = search.read(tokens, known, self.speller.effort)
        offers: list[list[Offer]] = [[] for _ in typed]
        owners = np.repeat(np.arange(len(typed)), np.diff(readings.first_span)).tolist()
        for owner, span in zip(owners, readings.spans.tolist(), strict=True):
            start, end, _, after, entry, cost, _ = span
            if start == 0 and end > len(typed[owner]) and after == search.channel.start:
                offers[owner].append(Offer(texts[entry], cost))
        return offers


def _words_in(texts: Iterable[str]) -> dict[str, str]:
    """The words of each text, by their folded forms. `Saint-Denis` is two."""
    words = WordTokenizer().split(" ".join(strings(texts, "word")))
    return {
        prose.fold(word): word
        for word, fits in zip(words, is_correctable(words), strict=True)
        if fits
    }
