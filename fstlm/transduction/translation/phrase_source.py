"""G read a phrase at a time: a phrase is then one arc, and the beam sees all of its rivals."""

from typing import NamedTuple

import numpy as np

from fstlm.fst.source import implements_step
from fstlm.jit import Array, i64, inline, kernel
from fstlm.lm.backoff.source import LN10, BackoffSource, advance
from fstlm.text.vocabulary import UNK
from fstlm.transduction.translation.phrase_pairs import PAD


class PhraseSource(NamedTuple):
    """States are G's, and a label is a row of `phrases`."""

    start: int
    lm: BackoffSource
    known: int
    """The size of G's vocabulary. A higher word number is read as `<unk>`."""
    phrases: Array
    """int32 rows of word numbers, filled with PAD."""
    prepaid: Array
    """How much of each phrase's cost the lattice has charged already. float64."""


@inline
def _read(source: PhraseSource, state: int, label: int) -> tuple[float, int]:
    cost = 0.0
    for i in range(source.phrases.shape[1]):
        word = i64(source.phrases[label, i])
        if word == PAD:
            break
        logp, state, _ = advance(source.lm, state, word if word < source.known else UNK)
        cost -= LN10 * logp
    return cost, state


@implements_step(PhraseSource)
def _step(source: PhraseSource, state: int, word: int, choice: int) -> tuple[float, int, int]:
    cost, state = _read(source, state, word)
    return cost - source.prepaid[word], state, 0


@kernel
def _read_alone(source: PhraseSource, costs: Array) -> None:
    for label in range(len(costs)):
        costs[label] = _read(source, i64(0), label)[0]


def costs_alone(lm: BackoffSource, known: int, phrases: Array) -> Array:
    """G's cost for each row of `phrases`, with no words before it."""
    costs = np.empty(len(phrases))
    _read_alone(PhraseSource(0, lm, known, np.array(phrases, np.int32, order="C"), costs), costs)
    return costs
