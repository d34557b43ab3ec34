"""The two calls that KenLM's API rests on, for each kind of model: a word's score, and a text's.

Sums are in float32 and in KenLM's order, so that they agree with its results to the last bit.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fstlm import limits
from fstlm.jit import Array, inline, kernel, scratch
from fstlm.kenlm.pinning import Pinned, brief_kernel
from fstlm.lm.backoff import batch
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.backoff.source import advance
from fstlm.lm.formats.arpa_writer import LOG_ZERO
from fstlm.lm.model import LanguageModel
from fstlm.lm.probing import tables
from fstlm.lm.probing.model import ProbingModel
from fstlm.lm.trie.table import backoff_at, logp_at
from fstlm.text.vocabulary import BOS, EOS, UNK, look_up_into

FOREIGN_STATE = "this State was written by another model"

_LONGEST = limits.ORDER


class Scorer(NamedTuple):
    """Each call takes `handle` first. State 0 is the empty history."""

    handle: Any
    step: Callable[[Any, Any, int], tuple[float, Any, int]]
    """(state, word number) to (log10 probability, next state, order of the n-gram)."""
    total: Callable[[Any, Array, Array, Array, Array], float] | None
    """Padded text, then room for its tokens, scores and orders, to its log10 probability."""
    pinned: Pinned | None = None


class _Parts(NamedTuple):
    source: Any
    slots: Array
    spellings: Array


@inline
def _finite(logp: float) -> float:
    """KenLM reads ARPA's -99 as a number, where fstlm holds minus infinity."""
    return np.float32(LOG_ZERO) if logp == -np.inf else logp


@brief_kernel
def _trie_step(address: Any, state: int, word: int) -> tuple[float, int, int]:
    """The decoder's step, added up again in KenLM's order. No history is left after `</s>`."""
    source = address[0].source
    table, suffix = source.table, source.suffix
    if not 0 <= state < len(suffix):
        raise ValueError(FOREIGN_STATE)
    if word == BOS:
        return np.float32(0), source.start, 1
    _, after, node = advance(source, state, word)
    order, count, backoffs = 1, 0, scratch(_LONGEST, np.float32)
    while node >= table.starts[order + 1]:
        order += 1
    while state >= table.starts[order]:
        backoffs[count], state, count = backoff_at(table, state), suffix[state], count + 1
    logp = _finite(logp_at(table, node))
    for i in range(count):
        logp += _finite(backoffs[count - 1 - i])
    return logp, 0 if word == EOS else after, order


@brief_kernel
def _probing_step(address: Any, state: int, word: int) -> tuple[float, int, int]:
    source = address[0].source
    if not 0 <= state < len(source.links):
        raise ValueError(FOREIGN_STATE)
    if word == BOS:
        return np.float32(0), source.start, 1
    return tables.advance(source, state, word)


@inline
def _look_up(parts: _Parts, text: Array, tokens: Array) -> int:
    count = look_up_into(text, parts.slots, parts.spellings, tokens)
    for i in range(count):
        tokens[i] = max(tokens[i], UNK)
    return count


@inline
def _sum(logp: Array) -> float:
    total = np.float32(0)
    for value in logp:
        total += value
    return float(total)


@kernel
def _trie_total(address: Any, text: Array, tokens: Array, logp: Array, used: Array) -> float:
    tokens = tokens[: _look_up(address[0], text, tokens)]
    batch.score_stream(address[0].source.table, tokens, logp, used)
    return _sum(logp[: len(tokens)])


@kernel
def _probing_total(address: Any, text: Array, tokens: Array, logp: Array, used: Array) -> float:
    tokens = tokens[: _look_up(address[0], text, tokens)]
    tables.score_stream(address[0].source.tables, tokens, logp, used)
    return _sum(logp[: len(tokens)])


def _history_step(model: LanguageModel, state: Any, word: int) -> tuple[float, Any, int]:
    """For any other model, a state is the words so far."""
    history = (*(state or ()), word) if word != BOS else (BOS,)
    logp, orders = model.score_tokens_with_orders(np.array(history, np.int32))
    return float(logp[-1]), history, int(orders[-1])


def room(size: int) -> tuple[Array, Array, Array]:
    """For the tokens, scores and orders of a text of so many bytes."""
    return np.empty(size, np.int32), np.empty(size, np.float32), np.empty(size, np.int8)


def scorer(model: LanguageModel) -> Scorer:
    if not isinstance(model, BackoffModel | ProbingModel):
        return Scorer(model, _history_step, None)
    is_trie, words = isinstance(model, BackoffModel), model.vocabulary
    step, total = (_trie_step, _trie_total) if is_trie else (_probing_step, _probing_total)
    pinned = Pinned(_Parts(model.source(), words.slots, words.spellings))
    entries = pinned.entry(step, 0, 0), pinned.entry(total, words.spellings, *room(0))
    return Scorer(pinned.address, *entries, pinned)
