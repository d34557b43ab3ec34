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

_EVERYDAY_RATES = (0.0, 0.003, 0.01, 0.01, 0.02, 0.04, 0.08, 0.16)
_MANUAL_RATES = (0.0003, 0.001, 0.002, 0.01)
_UNHEARD_OF = 16.0
_SUBJECT = re.compile(r"\b(?:He|She|he|she)(?= )")
_SENTENCE_END = re.compile(r"(?<=[a-z][.!?]) +(?=[A-Z])|\n\n")


def _tidy(message: str, words: Mapping[str, Word]) -> bool:
    """Whether a chat message seems to have no typos of its own."""
    scanned = prose.scan([message])
    rows = zip(scanned.folded.split("\n"), scanned.tokens.tolist(), strict=False)
    plain = (key for key, place in rows if place[3] == prose.WORD and place[4] == prose.LOWER)
    return all(key in words and words[key].prior < _UNHEARD_OF for key in plain)


def _is_everyday(word: Word | None) -> bool:
    return word is not None and word.word_class == COMMON and word.capital < 0.5


def _in_passages(sentences: list[str], rng: random.Random, space: str) -> Iterator[str]:
    """Some sentences alone, some as paragraphs, and some as pages."""
    for group in batched(sentences, 60, strict=False):
        size = rng.choice((1, 1, 1, 5, 60))
        yield from map(space.join, batched(group, size, strict=False))


def _restyled(text: str, foreign: list[str], names: list[str], rng: random.Random) -> str:
    """Now and then, as it would be typed in haste, or with foreign words or a foreign name."""
    luck = rng.random()
    if luck < 0.04:
        words, quoted = text.split(" "), rng.choice(foreign).split()
        start, at = rng.randrange(len(quoted) + 1), rng.randrange(len(words) + 1)
        quote = " ".join(quoted[start : start + rng.choice((1, 2, 2, 3, 4, 8))])
        return " ".join([*words[:at], f'"{quote}"' if luck < 0.02 else quote, *words[at:]])
    if luck > 0.8:
        return _SUBJECT.sub(lambda _: " ".join(rng.sample(names, 2)), text, count=1)
    if luck < 0.1:
        return text.lower()
    return re.sub(r"[,.;]", "", text) if luck < 0.14 else text


def exercises(
    kitchen: Kitchen, typist: Typist, rounds: int, rng: random.Random
) -> list[tuple[str, str]]:
    """Each round has all the held-out everyday prose, and a share of the manuals."""
    found, chat = kitchen.found, filter(texts.is_held_out, kitchen.chat)
    sources = 2 * [[text for text in chat if _tidy(text, kitchen.words)]]
    sources += [list(filter(texts.is_held_out, source(found))) for source in texts.EDITED]
    sources.append(texts.debates(found))
    everyday = [
        [" ".join(s.split()) for text in source for s in _SENTENCE_END.split(text) if s.strip()]
        for source in sources
    ]
    pages = [
        page[:20_000] for folder in OTHER_MANUALS.values() for page in texts.manual(found, folder)
    ]
    foreign, intended = texts.foreign(found), list[tuple[str, float]]()
    names = [
        key.title()
        for key, seen in kitchen.frequency.items()
        if seen > 1e-7
        and key.isalpha()
        and len(key) > 2
        and not _is_everyday(kitchen.words.get(key))
    ]
    for number in range(rounds):
        for sentences in everyday:
            for text in _in_passages(sentences, rng, " "):
                intended.append((_restyled(text, foreign, names, rng), rng.choice(_EVERYDAY_RATES)))
        for page in pages[number % 2 :: 2]:
            if rng.random() < 0.7:
                intended.append((page, rng.choice(_MANUAL_RATES)))
                continue
            # As in a commit message or a comment, where names and acronyms lose their capitals.
            for text in _SENTENCE_END.split(page):
                text = text.capitalize() if rng.random() < 0.5 else text
                intended.append((text, 4 * rng.choice(_MANUAL_RATES)))
        for sentence in rng.sample(foreign, 500):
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
