"""Fitting a decoder's weights to the number of words that it gets wrong."""

import functools
import unicodedata
from collections.abc import Callable, Iterable

import regex
from rapidfuzz.distance import Levenshtein

from fstlm.speech.machines import Weights

_STEPS, _MOST_MOVES = (4.0, 2.0, 1.0, 0.5), 8


def words_wrong(guesses: Iterable[str], transcripts: Iterable[str], *, spaced: bool = True) -> int:
    """Substitutions, insertions and deletions, of words or else of letters."""
    pattern = regex.compile(r"\w+(?:'\w+)*" if spaced else r"\w")

    def words(text: str) -> list[str]:
        return pattern.findall(unicodedata.normalize("NFC", text).replace("’", "'").casefold())

    pairs = zip(guesses, transcripts, strict=True)
    return sum(Levenshtein.distance(words(guess), words(right)) for guess, right in pairs)


def _neighbours(weights: Weights, step: float) -> Iterable[Weights]:
    """The model's weight takes the bonuses with it, as they make up for what the model charges."""
    weight, word, unknown, letter = weights
    for signed in (step, -step):
        factor = 1.25**signed
        for *moved, bonus in (
            (min(weight * factor, 10), word * factor, unknown, letter * factor),
            (weight, word + signed, unknown, letter),
            (weight, word, unknown + 2 * signed, letter),
            (weight, word, unknown, letter + signed / 2),
        ):
            yield Weights(*(round(value, 6) for value in (*moved, min(max(bonus, 0.0), 10.0))))


def descend(errors: Callable[[Weights], int], start: Weights) -> Weights:
    """A compass search with ever smaller steps. It moves only for fewer errors."""
    best, cached = start, functools.cache(errors)
    for step in _STEPS:
        for _ in range(_MOST_MOVES):
            if (better := min(best, *_neighbours(best, step), key=cached)) is best:
                break
            best = better
    return best
