"""The words of some prose, and which of them are only misspellings."""

import math
from collections.abc import Mapping, Sequence

from fstlm.spelling.model.words import COMMON, RARE, Word, is_correctable
from fstlm.spelling.train.survey import Survey
from fstlm.text.prose import fold

_TYPO_COUNT, _TYPO_RATIO = 3, 100
"""A word seen this seldom, beside a neighbour this much commoner, is taken for a misspelling."""


def surveyed_words(found: Survey) -> list[Word]:
    """Commonest first."""
    total, ranked = found.counts.total(), found.counts.most_common()
    unusual = {
        fold(text): text
        for text, count in found.spellings.items()
        if 2 * count > found.counts[fold(text)]
    }
    return [
        Word(
            unusual.get(key, key),
            math.log(total / count),
            key,
            found.capital(key, 0.05),
            COMMON if fits else RARE,
        )
        for (key, count), fits in zip(
            ranked, is_correctable([key for key, _ in ranked]), strict=True
        )
    ]


def misspellings(found: Survey, words: list[Word]) -> set[str]:
    """The rare words that are one edit from a far commoner one."""
    rare = (
        fold(word.text) for word in words if word.capital < 0.5 or not found.telling[word.token]
    )
    counts = found.counts
    return near_misses(counts, [word for word in rare if counts[word] <= _TYPO_COUNT], _TYPO_RATIO)


def near_misses(counts: Mapping[str, float], rare: Sequence[str], ratio: float) -> set[str]:
    """Those of the rare words that are one edit from a word so many times as common."""
    least, near = ratio * min(map(counts.__getitem__, rare), default=math.inf), dict[str, float]()
    for word in (word for word, count in counts.items() if count >= least and len(word) > 2):
        for shorter in _with_one_dropped(word):
            near[shorter] = max(near.get(shorter, 0), counts[word])
    return {
        word
        for word in rare
        if any(near.get(key, 0) >= ratio * counts[word] for key in _with_one_dropped(word))
    }


def _with_one_dropped(word: str) -> set[str]:
    """Two words that are one edit apart have one of these in common."""
    return {word, *(word[:i] + word[i + 1 :] for i in range(len(word)))}
