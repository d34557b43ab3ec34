"""The joint n-gram model composed with a model of its output, as one source for the search."""

from typing import NamedTuple

import numpy as np

from fstlm.fst.source import implements_step
from fstlm.jit import Array, i64
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.backoff.source import LN10, BackoffSource, advance
from fstlm.text.tokenizers import SPACE
from fstlm.text.vocabulary import EOS, UNK
from fstlm.transduction.pairs.units import Units

_STATE_BITS = 31


class TextSource(NamedTuple):
    """A state is the joint model's above the text model's.

    A label is a unit's number. Past those, `len(first) + w` copies a symbol that the joint model
    lacks, and that is word w of the text model.
    """

    start: int
    joint: BackoffSource
    text: BackoffSource
    weight: float
    """Of the text model's costs."""
    first: Array
    """Unit u writes the text model's `words` from `first[u]` to `first[u + 1]`."""
    words: Array


def words_of(text: BackoffModel, symbols: list[str]) -> Array:
    return text.vocabulary.numbers(SPACE if symbol == " " else symbol for symbol in symbols)


def text_source(joint: BackoffModel, units: Units, text: BackoffModel, weight: float) -> TextSource:
    written = [chunk for _, chunk in units.listed]
    written[EOS] = ("</s>",)
    first = np.cumsum([0, *map(len, written)])
    words = words_of(text, [symbol for chunk in written for symbol in chunk])
    start = joint.source().start << _STATE_BITS | text.source().start
    return TextSource(start, joint.source(), text.source(), float(weight), first, words)


@implements_step(TextSource)
def _step(source: TextSource, state: int, label: int, choice: int) -> tuple[float, int, int]:
    copied, after = label - len(source.first), state & ((1 << _STATE_BITS) - 1)
    unit = UNK if copied >= 0 else label
    logp, joint, _ = advance(source.joint, state >> _STATE_BITS, unit)
    for i in range(source.first[unit], source.first[unit + 1] + (copied >= 0)):
        word = copied if copied >= 0 else i64(source.words[i])
        more, after, _ = advance(source.text, after, word)
        logp += source.weight * more
    return -LN10 * logp, joint << _STATE_BITS | after, 0
