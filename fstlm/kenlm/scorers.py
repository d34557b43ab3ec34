"""The two kernels that KenLM's API rests on, for n-gram models: a word's score, and a sentence's.

Sums are in float32 and in KenLM's order, so that they agree with its results to the last bit.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from fstlm import limits
from fstlm.jit import Array, inline, scratch
from fstlm.kenlm.pinning import Pinned, brief_kernel
from fstlm.lm.backoff.batch import score_stream as trie_stream
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.backoff.source import BackoffSource
from fstlm.lm.backoff.source import advance as trie_advance
from fstlm.lm.formats.arpa_writer import LOG_ZERO
from fstlm.lm.probing.model import ProbingModel
from fstlm.lm.probing.tables import advance as probing_advance
from fstlm.lm.probing.tables import score_stream as probing_stream
from fstlm.lm.trie.table import backoff_at, logp_at
from fstlm.text.scanning import NEWLINE
from fstlm.text.vocabulary import BOS, EOS, UNK, look_up_into

SHORT_SENTENCE = 8000
"""The most bytes that `score_sentence` takes."""

_ROOM, _LONGEST, _SPACE = SHORT_SENTENCE + 16, limits.ORDER, 32


class Parts(NamedTuple):
    """What the kernels need of a model."""

    source: Any
    states: int
    """How many there are. State 0 is the empty history."""
    slots: Array
    spellings: Array
    numbers: int
    """The address of a dict of each word's number. It and the rest are for `builtin.py`."""
    attribute: int
    """The address of the name of a State's value."""
    fallback: int
    """The address of a function that takes any call of `BaseScore`."""


def pin(
    model: BackoffModel | ProbingModel, numbers: dict[str, int], fallback: object = None
) -> Pinned:
    """The model's `Parts`."""
    source, words = model.source(), model.vocabulary
    states = source.suffix if isinstance(source, BackoffSource) else source.links
    objects = numbers, "_value", fallback
    parts = Parts(source, len(states), words.slots, words.spellings, *map(id, objects))
    return Pinned(parts, *objects)


def _by_layout(for_trie: Callable[..., Any], for_probing: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel that is either function, by the kind of source that it is given first."""

    def either(source: Any, *rest: Any) -> Any:
        raise TypeError("only a kernel can call this")

    @overload(either, strict=False, jit_options={"_nrt": False, "forceinline": True})
    def choose(source: Any, *rest: Any) -> Any:
        return for_trie if source.instance_class is BackoffSource else for_probing

    return either


@inline
def _finite(logp: float) -> Any:
    """KenLM reads ARPA's -99 as a number, where fstlm holds minus infinity."""
    return np.float32(LOG_ZERO) if logp == -np.inf else logp


def _trie_step(source: BackoffSource, state: int, word: int) -> tuple[float, int, int]:
    """The decoder's step, added up again in KenLM's order. No history is left after `</s>`."""
    _, after, node = trie_advance(source, state, word)
    table, order, count, backoffs = source.table, 1, 0, scratch(_LONGEST, np.float32)
    while node >= table.starts[order + 1]:
        order += 1
    while state >= table.starts[order]:
        backoffs[count], state, count = backoff_at(table, state), source.suffix[state], count + 1
    logp = _finite(logp_at(table, node))
    for i in range(count):
        logp += _finite(backoffs[count - 1 - i])
    return logp, 0 if word == EOS else after, order


_advance = _by_layout(_trie_step, lambda source, state, word: probing_advance(source, state, word))
_stream = _by_layout(
    lambda source, tokens, logp, used: trie_stream(source.table, tokens, logp, used),
    lambda source, tokens, logp, used: probing_stream(source.tables, tokens, logp, used),
)


@brief_kernel
def score_word(address: Any, state: int, word: int) -> tuple[float, int, int]:
    """log10 P(word | state), the next state, and the order of the n-gram that gave the score."""
    if not 0 <= state < address[0].states:
        raise ValueError("this State was written by another model")
    if word == BOS:
        return np.float32(0), address[0].source.start, 1  # type: ignore[return-value]
    return _advance(address[0].source, state, word)


@brief_kernel
def score_sentence(address: Any, text: Any, bos: bool, eos: bool) -> float:
    """The log10 probability of UTF-8 text, which is minus infinity if any word's is."""
    spaced, tokens = scratch(_ROOM, np.uint8), scratch(_ROOM, np.int32)
    logp, used, parts = scratch(_ROOM, np.float32), scratch(_ROOM, np.int8), address[0]
    for i in range(len(text) + 16):
        spaced[i] = NEWLINE
    for i in range(len(text)):
        spaced[i] = _SPACE if 9 <= text[i] <= 13 else text[i]
    end = 1 + look_up_into(spaced[: len(text) + 16], parts.slots, parts.spellings, tokens[1:])
    for i in range(1, end):
        tokens[i] = max(tokens[i], UNK)
    tokens[0], tokens[end], total = BOS, EOS, np.float32(0)
    _stream(parts.source, tokens[1 - bos : end + eos], logp, used)
    for i in range(end + eos - 1 + bos):
        total += logp[i]
    return float(total)
