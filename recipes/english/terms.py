"""Technical words and abbreviations, from cspell's dictionaries and from manuals."""

import gzip
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fstlm.spelling.train.survey import Survey
from fstlm.text.prose import fold
from recipes.english.ingredients import NPM, Ingredients

_NOT_TERMS = ("en-common-misspellings", "lorem-ipsum")
_CURATED = ("softwareTerms", "fullstack", "data-science", "networkingTerms")
"""The lists that are of words, rather than of names in code."""

_OF_NAMES = ("companies", "software-terms")
"""The other lists are of code, whose capitals and short names say nothing of prose."""

_FRAGMENTS = ("cpp-compound-words", "cpp-legacy")
_SHORTEST_SUGGESTED, _OFTEN = 6, 8


class Term(NamedTuple):
    text: str
    suggested: bool


def listed_words(path: Path) -> Iterator[str]:
    """The plain words of a cspell dictionary, without its forbidden ones and its fragments."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    lines = (line for line in data.decode().splitlines() if not line.startswith(("#", "!")))
    return (word for line in lines for word in line.split() if word.isalpha() and len(word) > 1)


def terms(found: Ingredients, manuals: Sequence[Survey]) -> dict[str, Term]:
    """By their folded forms. Everyday words are among them too."""
    spread = Counter(key for manual in manuals for key in manual.counts)
    counts = sum((manual.counts for manual in manuals), Counter[str]())
    texts, curated = {key: key for key in spread if spread[key] > 1}, set[str]()
    for name in NPM.keys() - _NOT_TERMS:
        for path in (found.cspell / name).rglob("*.txt*"):
            listing = path.name.split(".")[0]
            for word in listed_words(path) if listing not in _FRAGMENTS else ():
                key, of_code = fold(word), name not in _OF_NAMES and listing not in _CURATED
                if len(key) >= _SHORTEST_SUGGESTED or not of_code:
                    # Lower case wins, and then the fewest capitals.
                    texts[key] = key if of_code else max(word, texts.get(key, word))
                if listing in _CURATED and word.islower():
                    curated.add(key)
    common = curated.union(key for key in spread if spread[key] > 2 and counts[key] >= _OFTEN)
    return {
        key: Term(text, key in common and len(key) >= _SHORTEST_SUGGESTED)
        for key, text in texts.items()
    }
