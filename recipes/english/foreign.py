"""What is not English, yet is to be left alone: other languages' common words, and set phrases."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise

import numpy as np

from fstlm.spelling.model.languages import STEP, Languages
from fstlm.spelling.model.words import COMMON, Word
from recipes.english.ingredients import Ingredients
from recipes.english.terms import listed_words
from recipes.english.word_lists import frequencies

CODES = "ca cs da de es fi fil fr hu id it nb nl pl pt ro sv tr".split()  # noqa: SIM905
SWITCH = 15.0

_COMMONEST, _ENGLISH_RATIO = 5000, 3
"""So many words of each language are listed, less those that are this much commoner in English."""

_OTHER_WORD, _OTHER_ENGLISH_WORD = 3e-8, 1e-8
_RARE = 14.0


def _latin(found: Ingredients) -> dict[str, float]:
    """wordfreq has none, so half is from the Declaration of Human Rights, and half from filler."""
    text = " ".join(p.read_text("latin-1") for p in sorted(found.nltk.glob("udhr/Latin_Latina*")))
    filler = Counter(map(str.lower, listed_words(found.cspell / "lorem-ipsum/dict/lorem.txt")))
    shares = Counter[str]()
    for counts in (Counter(re.findall(r"[a-z]+", text.lower())), filler):
        total = 2 * counts.total()
        shares.update({word: count / total for word, count in counts.items()})
    return shares


def languages(found: Ingredients, english: Mapping[str, float]) -> tuple[Languages, dict[str, int]]:
    """The table, and the row of each folded word in it."""
    lists = [dict(islice(frequencies(found, f"small_{c}").items(), _COMMONEST)) for c in CODES]
    lists = [
        {w: p for w, p in listed.items() if w.isalpha() and english.get(w, 0) < _ENGLISH_RATIO * p}
        for listed in (*lists, _latin(found))
    ]
    rows = {word: row for row, word in enumerate(sorted(set().union(*lists)), 1)}
    costs = np.full((len(rows) + 1, len(lists) + 1), -math.log(_OTHER_WORD))
    for column, listed in enumerate(lists, 1):
        costs[[rows[word] for word in listed], column] = -np.log(list(listed.values()))
    costs[:, 0] = costs.min(axis=1)
    table = (costs / STEP).round().astype(np.uint8)
    return Languages(table, SWITCH, -math.log(_OTHER_ENGLISH_WORD)), rows


def phrases(found: Ingredients, words: Mapping[str, Word]) -> Iterator[str]:
    """Neighbours in WordNet's phrases, run together, where one of the two is rare on its own."""

    def is_rare(key: str) -> bool:
        return key not in words or words[key].word_class != COMMON or words[key].prior > _RARE

    for path in sorted((found.debian / "wordnet").glob("index.*")):
        for line in path.read_text("utf-8").splitlines():
            for pair in pairwise(line.split(" ")[0].split("_")):
                key = "".join(pair)
                is_word = key in words and words[key].word_class == COMMON
                if key.isalpha() and any(map(is_rare, pair)) and not is_word:
                    yield key
