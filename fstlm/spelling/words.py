"""The words that a corrector knows. Far more are worth leaving alone than are worth suggesting."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.decode.lexicon import narrowed, widened
from fstlm.jit import Array
from fstlm.lm.model import LanguageModel
from fstlm.store import Part, expect
from fstlm.text import prose
from fstlm.text.vocabulary import BOS, EOS, SPECIALS, UNK, Vocabulary

UNSEEN_CAPITAL = 0.02
"""How often a word is capitalised in mid-sentence, when nothing is known about it."""

_NAME = 0.75


class Word(NamedTuple):
    text: str
    """As it is written in mid-sentence, or would be if capitalised."""
    prior: float
    """-ln of its probability without context."""
    token: str = "<unk>"
    """What the language model calls it."""
    capital: float = UNSEEN_CAPITAL
    """How often it is capitalised in mid-sentence."""
    suggested: bool = True
    share: float = 0.0
    """-ln of its share of its token's probability. For `<unk>` it follows from the prior."""


class Entries(NamedTuple):
    """Arrays by entry number."""

    labels: Array
    shares: Array
    priors: Array
    capitals: Array


@dataclass(frozen=True, eq=False)
class Words:
    """Entries are folded words: the special three, those that may be suggested, then the rest.

    Attributes:
        suggested: One past the last entry that may be suggested. Commoner ones come first.
        cased: JSON for the spellings that are neither lower case nor capitalised, such as NASA.
    """

    vocabulary: Vocabulary
    entries: Entries
    suggested: int
    cased: bytes

    @classmethod
    def of(cls, words: Iterable[Word], lm: LanguageModel) -> Words:
        """Of several words that fold to one entry, the first holds."""
        by_key: dict[str, Word] = {}
        for word in words:
            by_key.setdefault(prose.fold(word.text), word)
        for special in SPECIALS:
            by_key.pop(special, None)
        suggested = sorted(
            (k for k, w in by_key.items() if w.suggested), key=lambda k: by_key[k].prior
        )
        keys = suggested + sorted(key for key, word in by_key.items() if not word.suggested)
        listed = [by_key[key] for key in keys]
        labels = np.append([UNK, BOS, EOS], lm.vocabulary.numbers(word.token for word in listed))
        columns = [(0, 0, 0)] * len(SPECIALS) + [(w.share, w.prior, w.capital) for w in listed]
        shares, priors, capitals = np.array(columns).T.astype(np.float16)
        cased = {
            key: word.text
            for key, word in zip(suggested, listed, strict=False)
            if word.text[1:] != key[1:]
        }
        entries = _entries(labels, shares, priors, capitals)
        return cls(
            Vocabulary(keys), entries, len(SPECIALS) + len(suggested), json.dumps(cased).encode()
        )

    @cached_property
    def _cased(self) -> Mapping[str, str]:
        return json.loads(self.cased)

    def key(self, entry: int) -> str:
        offsets = self.vocabulary.offsets
        return self.vocabulary.spellings[offsets[entry] : offsets[entry + 1] - 1].tobytes().decode()

    def lines(self, start: int, stop: int) -> str:
        """These entries, each followed by a line feed."""
        offsets = self.vocabulary.offsets
        return self.vocabulary.spellings[offsets[start] : offsets[stop]].tobytes().decode()

    def written(self, entry: int) -> str:
        """An entry as it is written in mid-sentence."""
        key = self.key(entry)
        if self.entries.capitals[entry] < _NAME:
            return key
        return self._cased.get(key) or key[0].title() + key[1:]

    def listed(self, lm: LanguageModel) -> Iterable[Word]:
        """The inverse of `of`."""
        rows = zip(self.vocabulary, *(column.tolist() for column in self.entries), strict=True)
        for entry, (key, label, share, prior, capital) in enumerate(rows):
            text, token = self._cased.get(key, key), lm.vocabulary[label]
            yield Word(text, prior, token, capital, entry < self.suggested, share)

    def to_part(self) -> Part:
        labels, *numbers = self.entries
        arrays = {"labels": narrowed(labels), "cased": np.frombuffer(self.cased, np.uint8)}
        arrays |= {
            n: a.astype(np.float16) for n, a in zip(Entries._fields[1:], numbers, strict=True)
        }
        parts = {"vocabulary": self.vocabulary.to_part()}
        return Part("words", {"suggested": self.suggested}, arrays, parts)

    @classmethod
    def from_part(cls, part: Part, lm: LanguageModel) -> Words:
        vocabulary, suggested = (
            Vocabulary.from_part(part.parts["vocabulary"]),
            part.settings["suggested"],
        )
        numbers = (part.array(name, np.float16) for name in Entries._fields[1:])
        entries = _entries(widened(part, "labels", len(lm.vocabulary)), *numbers)
        expect({len(column) for column in entries} == {len(vocabulary)}, "entries are missing")
        expect(len(SPECIALS) <= suggested <= len(vocabulary), "too many words are suggested")
        return cls(vocabulary, entries, suggested, part.array("cased", np.uint8).tobytes())


def _entries(labels: Array, *numbers: Array) -> Entries:
    return Entries(labels.astype(np.int32), *(column.astype(np.float32) for column in numbers))


def is_correctable(texts: list[str]) -> list[bool]:
    """Whether each text is one word, made of letters, and short enough to be suggested."""
    tokens = prose.scan([prose.fold(text) for text in texts]).tokens
    is_word = (tokens["kind"] <= prose.FIXED) & (
        tokens["end"] - tokens["start"] <= limits.WORD_CHARS
    )
    sizes = np.bincount(tokens["passage"], minlength=len(texts))
    return ((sizes == 2) & (np.bincount(tokens["passage"], is_word, len(texts)) == 1)).tolist()


def unigram_costs(lm: LanguageModel) -> Array:
    """-ln P(word) without context, as float32."""
    return -np.log(np.maximum(lm.distribution(), 1e-300)).astype(np.float32)


def words_of_model(lm: LanguageModel) -> list[Word]:
    """A model's vocabulary, commonest first, so that its usual spelling stands for each word."""
    costs, tokens = unigram_costs(lm), list(lm.vocabulary)
    mass: dict[str, list[float]] = {}
    for token, p in zip(tokens, np.exp(-costs.astype(np.float64)).tolist(), strict=True):
        mass.setdefault(prose.fold(token), [0.0, 0.0])[token[0].isupper()] += p
    words = []
    for token, cost, correctable in zip(
        tokens, costs.tolist(), is_correctable(tokens), strict=True
    ):
        lower, capital = mass[prose.fold(token)]
        share = max(capital / (lower + capital), UNSEEN_CAPITAL)
        words.append(Word(token, cost, token, share, correctable))
    return sorted(words, key=lambda word: word.prior)
