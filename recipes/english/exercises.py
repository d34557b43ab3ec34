"""(typed, intended) texts to learn the weights on. The model has seen none of their text."""

import random
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import batched, pairwise

from rapidfuzz.distance import OSA, Levenshtein

from fstlm.spelling.model.words import COMMON, Word
from fstlm.text import prose
from recipes.english import texts
from recipes.english.ingredients import OTHER_MANUALS
from recipes.english.machines import Kitchen
from recipes.english.typos import Typist

type Pairs = list[tuple[str, str]]

_LEARNED_RATES = (0.0, 0.003, 0.01, 0.01, 0.02)
_PLAIN_RATES = (*_LEARNED_RATES, 0.04, 0.07, 0.12, 0.2)
"""Shares of wrong words. Weak spellers write plainly, with few rare words."""

_MANUAL_RATES = (0.0003, 0.001, 0.002, 0.01)
_UNHEARD_OF = 16.0
_SUBJECT = re.compile(r"\b(?:He|She|he|she|They|It)(?= )")
_NOUN = re.compile(r"(?<=\b[Tt]he )[a-z]{3,}(?= )")
_LONG_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z]{4,}(?=[,.;:!?]?(?!\S))")
_SENTENCE_END = re.compile(r"(?<=[a-z][.!?]) +(?=[A-Z])|\n\n")


def _tidy(message: str, words: Mapping[str, Word]) -> bool:
    """Whether a chat message seems to have no typos of its own."""
    scanned = prose.scan([message])
    rows = zip(scanned.folded.split("\n"), scanned.tokens.tolist(), strict=False)
    shapes = prose.LOWER, prose.INITIAL
    plain = (key for key, place in rows if place[3] == prose.WORD and place[4] in shapes)
    return all(key in words and words[key].prior < _UNHEARD_OF for key in plain)


def _mended(text: str, meant: Mapping[str, str]) -> str:
    """Without the well-known misspellings that it has once. They would teach keeping such words."""

    def mend(match: re.Match[str]) -> str:
        word = meant.get(match[0].lower())
        return prose.styled(word, match[0]) if word and text.count(match[0]) == 1 else match[0]

    return _LONG_WORD.sub(mend, text)


def _is_everyday(word: Word | None) -> bool:
    return word is not None and word.word_class == COMMON and word.capital < 0.5


def _in_passages(sentences: list[str], rng: random.Random, space: str) -> Iterator[str]:
    """Some sentences alone, some as paragraphs, and some as pages."""
    for group in batched(sentences, 60, strict=False):
        size = rng.choice((1, 1, 1, 5, 60))
        yield from map(space.join, batched(group, size, strict=False))


class _Strangers:
    """Puts right words that a corrector is unlikely to know into a text."""

    def __init__(self, kitchen: Kitchen, rng: random.Random) -> None:
        self.foreign, self._rng, words = texts.foreign(kitchen.found), rng, kitchen.words
        keys = [
            key
            for key, seen in kitchen.frequency.items()
            if seen > 1e-7 and key.isalpha() and len(key) > 1 and not _is_everyday(words.get(key))
        ]
        self._rare = [key for key in keys if key in words and len(key) > 3]
        # The keys that are not words are known misspellings. Only short ones are names as well.
        self._names = [key.title() for key in self._rare]
        self._short_names = [key.title() for key in keys if len(key) <= 3]

    def added(self, text: str) -> str:
        rng, luck = self._rng, self._rng.random()
        if luck < 0.04:
            words, quoted = text.split(" "), rng.choice(self.foreign).split()
            start, at = rng.randrange(len(quoted) + 1), rng.randrange(len(words) + 1)
            quote = " ".join(quoted[start : start + rng.choice((1, 2, 2, 3, 4, 8))])
            return " ".join([*words[:at], f'"{quote}"' if luck < 0.02 else quote, *words[at:]])
        if luck < 0.11:
            return _NOUN.sub(rng.choice(self._rare), text, count=1)
        if luck < 0.35:
            first, last = (rng.choice(rng.choice((self._names, self._short_names))) for _ in "12")
            return _SUBJECT.sub(f"{first} {last}", text, count=1)
        if luck < 0.45:
            return _SUBJECT.sub(rng.choice(self._names), text, count=rng.randint(1, 4))
        return text


def _hasty(text: str, rng: random.Random) -> str:
    """Now and then, without its capitals or its punctuation."""
    luck = rng.random()
    return text.lower() if luck < 0.06 else re.sub(r"[,.;]", "", text) if luck < 0.1 else text


def exercises(kitchen: Kitchen, typist: Typist, rounds: int, rng: random.Random) -> Pairs:
    """Each round has all the held-out everyday prose, and half of the manuals."""
    found, chat = kitchen.found, filter(texts.is_held_out, kitchen.chat)
    sources = 2 * [([text for text in chat if _tidy(text, kitchen.words)], _PLAIN_RATES)]
    for source in texts.EDITED:
        rates = _PLAIN_RATES if source in (texts.framenet, texts.fiction) else _LEARNED_RATES
        sources.append((list(filter(texts.is_held_out, source(found))), rates))
    sources.append((texts.debates(found), _LEARNED_RATES))
    pages = [p[:20_000] for folder in OTHER_MANUALS.values() for p in texts.manual(found, folder)]
    meant = {typed: word for typed, word in kitchen.pairs if typed not in kitchen.words}
    sources = [([_mended(text, meant) for text in listed], rates) for listed, rates in sources]
    pages = [_mended(page, meant) for page in pages]
    strangers, intended = _Strangers(kitchen, rng), list[tuple[str, float]]()
    for number in range(rounds):
        for documents, rates in sources:
            sentences = (" ".join(s.split()) for d in documents for s in _SENTENCE_END.split(d))
            for text in _in_passages(list(filter(None, sentences)), rng, " "):
                rate = rng.choice(rates)
                text = strangers.added(text) if rate in _LEARNED_RATES else text
                intended.append((_hasty(text, rng), rate))
        for page in pages[number % 2 :: 2]:
            if rng.random() < 0.7:
                intended.append((page, rng.choice(_MANUAL_RATES)))
                continue
            # As in a commit message or a comment, where names and acronyms lose their capitals.
            for text in _SENTENCE_END.split(page):
                text = text.capitalize() if rng.random() < 0.5 else text
                intended.append((text, 4 * rng.choice(_MANUAL_RATES)))
        for sentence in rng.sample(strangers.foreign, 500):
            intended.append((" ".join(sentence.split()[: rng.randint(3, 30)]), 0.0))
    return [(typist.mistype(text, rate) if rate else text, text) for text, rate in intended]


def single_words(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Misspelled words out of the exercises, for suggestions."""
    found = []
    for typed, intended in pairs:
        wrong, right = typed.split(), intended.split()
        for kind, i, stop, j, end in Levenshtein.opcodes(wrong, right) if wrong != right else ():
            if kind == "replace" and stop - i == end - j == 1:
                found.append((wrong[i], right[j]))
        joins = {a + b: f"{a} {b}" for a, b in pairwise(right)} if len(wrong) < len(right) else {}
        found += [(word, joins[word]) for word in set(wrong) - set(right) if word in joins]
    return [(a, b) for a, b in sorted(found) if a.isalpha() and OSA.distance(a, b) < len(b) * 0.7]
