"""Measuring a corrector on typed and intended text, and fitting its weights to that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from fstlm import limits, progress
from fstlm.channel.edits import Pairs, list_pairs
from fstlm.channel.sampling import sample
from fstlm.errors import FstlmError
from fstlm.markup import Passage
from fstlm.parallel import ordered_map
from fstlm.spelling import edits
from fstlm.spelling.batches import batched
from fstlm.spelling.corrector import Corrector
from fstlm.spelling.weights import Weights
from fstlm.text.corpus import Text, text_blocks

_STEPS, _SWEEPS = (0.5, 1.0, 2.0, 3.5, 5.5, 8.0), 2
_SCALES = {"channel": 0.1, "strangeness": 0.05, "habit": 0.25}
_SAMPLED_RATE, _MOST_SENTENCES = 0.02, 5000
_OF_UNKNOWN_WORDS = {
    "rare_word",
    "unknown",
    "name",
    "strangeness",
    "repeated_name",
    "repeated_word",
}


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


@lru_cache(1 << 16)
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


def _listed(pairs: Pairs, encoding: str) -> list[tuple[str, str]]:
    listed = list_pairs(pairs, encoding)
    if not any(intended.split() for _, intended in listed):
        raise FstlmError("there are no pairs; give lines of typed TAB intended")
    return listed


def evaluate(
    corrector: Corrector, pairs: Pairs, *, threshold: float = 0.0, encoding: str = "utf-8"
) -> Evaluation:
    """Correct each typed text as a document of its own, and compare with what was intended."""
    listed = _listed(pairs, encoding)
    t = tally(listed, corrector.correct_batch([typed for typed, _ in listed], threshold=threshold))
    shares = (
        (t.wrong, t.words),
        (t.wrong - t.corrected + t.broken, t.words),
        (t.corrected, t.wrong),
        (t.broken, t.words - t.wrong),
        (t.good_changes, t.changes),
    )
    return Evaluation(t.words, *(100 * part / max(whole, 1) for part, whole in shares))


def _sampled(corrector: Corrector, text: Text | None, encoding: str) -> list[tuple[str, str]]:
    if text is None:
        lines = [s for s in corrector.lm.sample(_MOST_SENTENCES, seed=0) if "<" not in s]
    else:
        lines = [s for block in text_blocks(text, encoding) for s in block.split("\n") if s.strip()]
    lines = lines[:: 1 + len(lines) // _MOST_SENTENCES]
    typed = sample(corrector.speller.channel, "\n".join(lines), rate=_SAMPLED_RATE)
    return list(zip(typed.split("\n"), lines or [""], strict=True))


def tune(
    corrector: Corrector,
    pairs: Pairs | None = None,
    *,
    text: Text | None = None,
    error_rate: float = 0.01,
    encoding: str = "utf-8",
) -> Weights:
    """Fit the corrector's weights so that the fewest words are wrong. Sets and returns them.

    Args:
        pairs: (typed, intended) texts, or a file of them.
        text: Without pairs: right text that the corrector was not built from, a sentence or
            paragraph a line, in which its channel makes typos. Without either, the language model
            writes the text, and the weights of unknown words stay as they are.
        error_rate: The share of wrong words expected in use. Test sets have far more, so broken
            words are weighted up to match.
    """
    limits.check_range("the error rate", error_rate, 0.0001, 0.5)
    listed = _listed(_sampled(corrector, text, encoding) if pairs is None else pairs, encoding)
    batches = [
        (b, corrector.search(b)) for b in batched(Passage(typed, typed) for typed, _ in listed)
    ]

    def loss(weights: Weights) -> float:
        outputs: list[str] = []
        for passages, search in batches:
            lattice = search.weighed(weights)
            outputs += edits.rewritten(passages, lattice, edits.best_arcs(lattice.compose()))
        t = tally(listed, outputs)
        return t.broken * max(t.wrong / t.words / error_rate, 1.0) - t.corrected

    fixed = _OF_UNKNOWN_WORDS if pairs is None and text is None else set()
    names = [name for name in Weights._fields if name not in fixed]
    best, lowest = corrector.weights, loss(corrector.weights)
    with progress.task("Tuning", _SWEEPS * len(names)) as advance:
        for name in names * _SWEEPS:
            centre = getattr(best, name)
            changes = (sign * step * _SCALES.get(name, 1.0) for step in _STEPS for sign in (1, -1))
            trials = [best._replace(**{name: centre + change}) for change in changes]
            trials = [trial for trial in trials if min(trial.channel, trial.habit) >= 0]
            for trial, found in zip(trials, ordered_map(loss, trials), strict=True):
                if found < lowest - 1:  # A gain of one word is as likely luck.
                    best, lowest = trial, found
            advance(1)
    corrector.weights = best
    return best
