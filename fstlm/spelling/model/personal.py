"""What a user adds to a corrector at run time: personal words, protected words and fixed pairs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from fstlm.errors import FstlmError
from fstlm.spelling.model.entries import key_lines
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.words import COMMON, KEPT, RARE, REPLACED, Word, is_correctable
from fstlm.text.prose import fold
from fstlm.text.tokenizers import WordTokenizer

PRIOR = 11.0
"""-ln P(personal word): about the five-thousandth commonest word of a language."""


@dataclass(frozen=True, eq=False)
class Personal:
    """Keys are folded words.

    Attributes:
        words: Never changed, and offered for words that look like them, spelled as given.
        protected: Never changed.
        pairs: Always replaced.
    """

    base: Speller
    words: Mapping[str, str] = field(default_factory=dict)
    protected: frozenset[str] = frozenset()
    pairs: Mapping[str, str] = field(default_factory=dict)

    def with_words(self, words: Iterable[str]) -> Personal:
        return replace(self, words={**self.words, **self._words_in(words)})

    def with_protected(self, words: Iterable[str]) -> Personal:
        return replace(self, protected=self.protected.union(self._words_in(words)))

    def _words_in(self, texts: Iterable[str]) -> dict[str, str]:
        """The words of each text, by their folded forms. `Saint-Denis` is two, or one entry."""
        if self.base.is_catalogue:
            names = [" ".join(text.split()) for text in texts if text.strip()]
            return dict(zip(key_lines(names).split("\n"), names, strict=False))
        words = WordTokenizer().split(" ".join(texts))
        return {fold(w): w for w, fits in zip(words, is_correctable(words), strict=True) if fits}

    def with_pairs(self, pairs: Iterable[tuple[str, str]]) -> Personal:
        listed = list(pairs)
        forms = [typed.strip() for typed, _ in listed]
        whole = self.base.is_catalogue
        for (typed, intended), fits in zip(
            listed, map(bool, forms) if whole else is_correctable(forms), strict=True
        ):
            if not fits or not intended.strip() or not intended.isprintable():
                raise FstlmError(
                    f"cannot fix {typed!r} to {intended!r}: a fixed pair replaces one word, made "
                    "of letters, with text on one line"
                )
        added = {key_lines([typed.strip()])[:-1]: intended.strip() for typed, intended in listed}
        return replace(self, pairs={**self.pairs, **added})

    @cached_property
    def speller(self) -> Speller:
        """The base, with all these words among its entries."""
        base, keys = self.base, [*{*self.words, *self.protected, *self.pairs}]
        if not keys:
            return base
        keys.sort()
        meant = base.words.find([fold(self.pairs.get(key, key)) for key in keys], base.lm)
        listed = []
        for key, old in zip(keys, meant, strict=True):
            word = old or Word(key, PRIOR, word_class=RARE)
            if key in self.pairs:
                word = word._replace(text=key, word_class=RARE, flags=REPLACED)
            elif (text := self.words.get(key)) is not None:
                # A list may capitalise every line, which does not make a common word a name.
                named = text != key and (word.word_class != COMMON or word.capital > 0.5)
                capital = 0.95 if named else min(word.capital, 0.5)
                text = key if base.is_catalogue else text
                word = Word(text, min(word.prior, PRIOR), word.token, capital, share=word.share)
            listed.append(word._replace(flags=word.flags | KEPT))
        words = base.words.updated(listed, base.lm)
        if base.is_catalogue:
            words = replace(words, cased={**words.cased, **self.words})
        entries = words.vocabulary.numbers(self.pairs).tolist()
        replacements = dict(zip(entries, self.pairs.values(), strict=True))
        return replace(base, words=replace(words, replacements=replacements))
