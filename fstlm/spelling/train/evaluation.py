"""Measuring a corrector on typed and intended text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from fstlm.errors import FstlmError
from fstlm.spelling.corrector import Corrector
from fstlm.text.tables import Pairs, list_pairs


class Tally(NamedTuple):
    """Counts of intended words, then of changed ones."""

    words: int
    wrong: int
    corrected: int
    broken: int
    changes: int
    good_changes: int


@dataclass(frozen=True)
class Evaluation:
    """Words are split on white space, compared without case, and aligned by edit distance.

    All but `words` are percentages.

    Attributes:
        wrong_before, wrong_after: Of all words, those wrong as typed, and as corrected.
        corrected: Of the wrong words, those made right.
        broken: Of the right words, those made wrong.
        precision: Of the words that were changed, those now right.
    """

    words: int
    wrong_before: float
    wrong_after: float
    corrected: float
    broken: float
    precision: float


def _found_in(words: list[str], others: list[str]) -> set[int]:
    """The places in `words` that align with an equal word of `others`."""
    blocks = Levenshtein.editops(others, words).as_matching_blocks()
    return {place for block in blocks for place in range(block.b, block.b + block.size)}


def _tally(*texts: str) -> Tally:
    typed, intended, output = (text.lower().split() for text in texts)
    was_right, is_right = _found_in(intended, typed), _found_in(intended, output)
    changed = set(range(len(output))).difference(_found_in(output, typed))
    return Tally(
        len(intended),
        len(intended) - len(was_right),
        len(is_right - was_right),
        len(was_right - is_right),
        len(changed),
        len(changed & _found_in(output, intended)),
    )


def tally(pairs: Sequence[tuple[str, str]], outputs: Iterable[str]) -> Tally:
    rows = (_tally(*pair, output) for pair, output in zip(pairs, outputs, strict=True))
    return Tally(*map(sum, zip(*rows, strict=True)))


def listed_pairs(pairs: Pairs, encoding: str) -> list[tuple[str, str]]:
    listed = list_pairs(pairs, encoding)
    if not any(intended.split() for _, intended in listed):
        raise FstlmError("there are no pairs; give lines of typed TAB intended")
    return listed


def evaluate(
    corrector: Corrector, pairs: Pairs, *, threshold: float = 0.0, encoding: str = "utf-8"
) -> Evaluation:
    """Correct each typed text as a document of its own, and compare with what was intended."""
    listed = listed_pairs(pairs, encoding)
    t = tally(listed, corrector.correct_batch([typed for typed, _ in listed], threshold=threshold))
    shares = (
        (t.wrong, t.words),
        (t.wrong - t.corrected + t.broken, t.words),
        (t.corrected, t.wrong),
        (t.broken, t.words - t.wrong),
        (t.good_changes, t.changes),
    )
    return Evaluation(t.words, *(100 * part / max(whole, 1) for part, whole in shares))
