"""The words that a corrector knows. Far more are worth leaving alone than are worth suggesting."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.decode.lexicon import narrowed, widened
from fstlm.jit import Array, frozen
from fstlm.lm.model import LanguageModel
from fstlm.store import Part
from fstlm.text import prose
from fstlm.text.vocabulary import SPECIALS, UNK, Vocabulary

COMMON, RARE, UNKNOWN = range(3)
"""Word classes. A common word may be suggested, and a rare one only kept. An unknown one is no
word of the language, though it may be listed as a misspelling, a foreign word or a phrase."""

TECHNICAL, PHRASE, KEPT, HALVED, ATTESTED, REPLACED = 1, 2, 4, 8, 16, 32
"""Flags. A PHRASE is two words, run together, that are left alone when they are side by side. A
KEPT word is never searched for, and a REPLACED one is always written as something else. A HALVED
one may be typed as two words, when `meant` is meant. An ATTESTED one is in a dictionary or in
edited prose, and not only in word counts of the web, which have misspellings too."""

UNSEEN_CAPITAL = 0.02
"""How often a word is capitalised in mid-sentence, when nothing is known about it."""

ENTRY = np.dtype(
    [
        ("label", "i4"),  # what G reads for it
        ("meant", "i4"),  # the entry that it is a listed misspelling of, or 0
        ("foreign", "i4"),  # its row in `Languages.costs`, or 0
        ("prior", "f4"),
        ("share", "f4"),
        ("capital", "f4"),
        ("word_class", "u1"),
        ("flags", "u1"),
    ],
    align=True,
)
"""A `Word`, as kernels read it."""

_NUMBERS = ("prior", "share", "capital")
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
    word_class: int = COMMON
    share: float = 0.0
    """-ln of its share of its token's probability. For `<unk>` it follows from the prior."""
    flags: int = 0
    meant: str = "<unk>"
    """If it is a well-known misspelling: of which folded word."""
    foreign: int = 0


@dataclass(frozen=True, eq=False)
class Words:
    """Entries are folded words: the special three, the common ones by prior, then the rest.

    Attributes:
        entries: Of dtype ENTRY.
        cased: The spellings that are neither lower case nor capitalised, such as NASA.
        replacements: What is written for each REPLACED entry.
    """

    vocabulary: Vocabulary
    entries: Array
    cased: Mapping[str, str] = field(default_factory=dict)
    replacements: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, words: Iterable[Word], lm: LanguageModel) -> Words:
        """Of several words that fold to one entry, the first holds."""
        by_key: dict[str, Word] = {}
        for word in words:
            by_key.setdefault(prose.fold(word.text), word)
        common = sorted((w for w in by_key.values() if w.word_class == COMMON), key=lambda w: w[1])
        rest = [by_key[key] for key in sorted(by_key) if by_key[key].word_class != COMMON]
        specials = np.zeros(len(SPECIALS), ENTRY)
        specials["label"], specials["word_class"] = range(len(SPECIALS)), RARE
        return cls(Vocabulary(), specials).updated(common + rest, lm)

    def updated(self, words: Iterable[Word], lm: LanguageModel) -> Words:
        """With these words put in place of their entries, or else after all others."""
        by_key = {key: w for w in words if (key := prose.fold(w.text)) not in SPECIALS}
        new = np.flatnonzero(self.vocabulary.numbers(by_key) == UNK)
        vocabulary, keys = self.vocabulary, list(by_key)
        if len(new):
            vocabulary = Vocabulary(vocabulary.lines + "\n".join(keys[i] for i in new).encode())
        entries = np.zeros(len(vocabulary), ENTRY)
        entries.view(np.uint8)[: self.entries.nbytes] = self.entries.view(np.uint8)
        places = vocabulary.numbers(keys)
        columns = dict(zip(Word._fields, zip(*by_key.values(), strict=True), strict=False))
        entries["label"][places] = lm.vocabulary.numbers(columns.pop("token", ()))
        entries["meant"][places] = vocabulary.numbers(columns.pop("meant", ()))
        for name in columns.keys() - {"text"}:
            # As they are saved, so that a corrector is the same once it is loaded.
            entries[name][places] = np.array(columns[name], "f2" if name in _NUMBERS else "i4")
        cased = {
            key: word.text
            for key, word in by_key.items()
            if word.word_class == COMMON and word.text[1:] != key[1:]
        }
        return replace(self, vocabulary=vocabulary, entries=entries, cased={**self.cased, **cased})

    def relabelled(self, old: LanguageModel, new: LanguageModel) -> Words:
        """For another language model, which calls a word by its old token or else by itself."""
        entries = self.entries.copy()
        labels = new.vocabulary.numbers(old.vocabulary)[entries["label"]]
        own = new.vocabulary.numbers(self.vocabulary) * (entries["word_class"] != UNKNOWN)
        entries["label"] = np.where(labels == UNK, own, labels)
        return replace(self, entries=entries)

    @cached_property
    def suggested(self) -> Array:
        """The common entries, likeliest first."""
        common = np.flatnonzero(self.entries["word_class"] == COMMON)
        return common[np.argsort(self.entries["prior"][common], kind="stable")]

    @cached_property
    def rarest(self) -> float:
        """The prior of the least likely common entry."""
        return float(self.entries["prior"][self.suggested[-1]])

    def lines(self, entries: Array) -> bytes:
        """These entries in UTF-8, each followed by a line feed."""
        starts, stops = self.vocabulary.offsets[entries], self.vocabulary.offsets[entries + 1]
        if len(entries) and np.array_equal(starts[1:], stops[:-1]):
            return self.vocabulary.spellings[starts[0] : stops[-1]].tobytes()
        return self.vocabulary.spellings[ranges(starts, stops)].tobytes()

    def key(self, entry: int) -> str:
        offsets = self.vocabulary.offsets
        return self.vocabulary.spellings[offsets[entry] : offsets[entry + 1] - 1].tobytes().decode()

    @cached_property
    def _written(self) -> dict[int, str]:
        return dict(self.replacements)

    def written(self, entry: int) -> str:
        """An entry as it is written in mid-sentence."""
        if (text := self._written.get(entry)) is None:
            text = self.key(entry)
            if self.entries["capital"][entry] >= _NAME:
                text = self.cased.get(text) or text[0].title() + text[1:]
            self._written[entry] = text
        return text

    def find(self, keys: Sequence[str], lm: LanguageModel) -> list[Word | None]:
        """The word of the language that each folded key is, if any."""
        rows = self.entries[self.vocabulary.numbers(keys)].tolist()
        return [
            Word(self.cased.get(key, key), prior, lm.vocabulary[label], capital, kind, share, flags)
            if prior and kind != UNKNOWN
            else None
            for key, (label, _, _, prior, share, capital, kind, flags) in zip(
                keys, rows, strict=True
            )
        ]

    def to_part(self) -> Part:
        arrays = {
            name: self.entries[name].astype("f2")
            if name in _NUMBERS
            else narrowed(self.entries[name])
            for name in ENTRY.names or ()
        }
        arrays["cased"] = np.frombuffer(json.dumps(self.cased).encode(), np.uint8)
        return Part("words", {}, arrays, {"vocabulary": self.vocabulary.to_part()})

    @classmethod
    def from_part(cls, part: Part, lm: LanguageModel, foreign_rows: int) -> Words:
        vocabulary = Vocabulary.from_part(part.parts["vocabulary"])
        bounds = {"label": len(lm.vocabulary), "meant": len(vocabulary), "foreign": foreign_rows}
        entries = np.empty(len(vocabulary), ENTRY)
        for name, bound in (bounds | {"word_class": UNKNOWN + 1, "flags": REPLACED}).items():
            entries[name] = widened(part, name, bound)
        for name in _NUMBERS:
            entries[name] = part.array(name, np.float16)
        return cls(vocabulary, entries, json.loads(part.array("cased", np.uint8).tobytes()))


def ranges(starts: Array, stops: Array) -> Array:
    """`np.arange` of each start and stop, one after another."""
    sizes = stops - starts
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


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
    return frozen(-np.log(np.maximum(lm.distribution(), 1e-300)).astype(np.float32))


def words_of_model(lm: LanguageModel) -> list[Word]:
    """A model's vocabulary, commonest first, so that its usual spelling stands for each word."""
    costs, tokens = unigram_costs(lm), list(lm.vocabulary)
    mass: dict[str, list[float]] = {}
    for token, p in zip(tokens, np.exp(-costs.astype(np.float64)).tolist(), strict=True):
        mass.setdefault(prose.fold(token), [0.0, 0.0])[token[0].isupper()] += p
    words = []
    for token, cost, fits in zip(tokens, costs.tolist(), is_correctable(tokens), strict=True):
        lower, capital = mass[prose.fold(token)]
        share = max(capital / (lower + capital), UNSEEN_CAPITAL)
        words.append(Word(token, cost, token, share, COMMON if fits else RARE))
    return sorted(words, key=lambda word: word.prior)
