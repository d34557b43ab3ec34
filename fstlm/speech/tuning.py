"""Fitting a decoder's weights to the number of words that it gets wrong."""

import functools
import unicodedata
from collections.abc import Callable, Iterable

import regex
from rapidfuzz.distance import Levenshtein

from fstlm.decode.words import Scales

_STEPS, _MOST_MOVES = (4.0, 2.0, 1.0, 0.5), 8


def words_wrong(guesses: Iterable[str], transcripts: Iterable[str], *, spaced: bool = True) -> int:
    """Substitutions, insertions and deletions, of words or else of letters."""
    pattern = regex.compile(r"\w+(?:'\w+)*" if spaced else r"\w")

    def words(text: str) -> list[str]:
        return pattern.findall(unicodedata.normalize("NFC", text).replace("’", "'").casefold())

    pairs = zip(guesses, transcripts, strict=True)
    return sum(Levenshtein.distance(words(guess), words(right)) for guess, right in pairs)


def _neighbours(scales: Scales, step: float) -> Iterable[Scales]:
    """A weight takes the bonus with it, as the bonus makes up for what the model charges a word."""
    weight, bonus, unknown = scales
    for signed in (step, -step):
        factor = 1.25**signed
        for moved in (
            (min(weight * factor, 1000), bonus * factor, unknown),
            (weight, bonus + signed, unknown),
            (weight, bonus, unknown + 2 * signed),
        ):
            yield Scales(*(round(value, 6) for value in moved))


def descend(errors: Callable[[Scales], int], start: Scales) -> Scales:
    """A compass search with ever smaller steps. It moves only for fewer errors."""
    best, cached = start, functools.cache(errors)
    for step in _STEPS:
        for _ in range(_MOST_MOVES):
            if (better := min(best, *_neighbours(best, step), key=cached)) is best:
                break
            best = better
    return best
