"""A back-off model as an acceptor in OpenGrm's layout.

There is a state for each history: 0 is the empty one, and the start is `<s>`. P(`</s>` | h) is
h's final weight. Every state but 0 has one back-off arc, to a lower number. Arcs are in the order
of their input labels.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.fst.machine import ARC, Machine
from fstlm.jit import Array, frozen, i64, inline, kernel
from fstlm.lm.backoff.source import LN10
from fstlm.lm.formats.arpa_writer import LOG_ZERO
from fstlm.lm.trie.ngrams import Ngrams
from fstlm.lm.trie.sorted_runs import LOW_HALF, sort_run
from fstlm.lm.trie.table import Columns
from fstlm.text.vocabulary import BOS, EOS

ZERO_COST = float(np.float32(-LN10 * LOG_ZERO))
"""The cost written for probability 0, as other toolkits read ARPA's -99. An infinite final weight
would say that `</s>` is not listed, and so back off to a probability above 0."""

NO_LABEL = -1


class _Level(NamedTuple):
    """The n-grams of one order as histories, and those of the next as their arcs."""

    is_state: Array
    backoff: Array
    suffix: Array
    below: Array
    """The state that each suffix leads to."""
    first: Array
    words: Array
    logp: Array
    targets: Array


@inline
def _cost(logp: float) -> float:
    return ZERO_COST if logp == -np.inf else 0.0 - LN10 * logp


@kernel
def _add_states(
    level: _Level, labels: Array, backoff_label: int, state: int, out: Machine, work: Array
) -> None:
    """Write the level's states from `state` on. A key is a label over an n-gram's index plus 1."""
    keys, spare = work[0], work[1]
    for history in range(len(level.is_state)):
        if not level.is_state[history]:
            continue
        keys[0], count, ordered = backoff_label << 32, i64(state > 0), True
        out.final[state] = np.inf
        for ngram in range(level.first[history], level.first[history + 1]):
            word = level.words[ngram]
            if word == EOS:
                out.final[state] = _cost(level.logp[ngram])
            elif labels[word] != NO_LABEL:
                keys[count] = i64(labels[word]) << 32 | ngram + 1
                ordered &= count == 0 or keys[count - 1] < keys[count]
                count += 1
        if not ordered:
            sort_run(keys, spare, 0, count)
        for i in range(count):
            arc, ngram = out.arcs[out.first[state] + i], (keys[i] & LOW_HALF) - 1
            arc.ilabel = arc.olabel = keys[i] >> 32
            if ngram >= 0:
                arc.cost, arc.target = _cost(level.logp[ngram]), level.targets[ngram]
            else:
                arc.olabel, arc.cost = 0, _cost(level.backoff[history])
                arc.target = level.below[level.suffix[history]]
        out.first[state + 1] = out.first[state] + count
        state += 1


def destinations(ngrams: Ngrams, states: list[tuple[Array, Array]]) -> list[Array]:
    """By order from 0, the state that each n-gram leads to: its own, or else its suffix's.

    Args:
        states: By order from 0, which n-grams are states, and the numbers of those.
    """
    leads_to = [states[0][1].astype(np.int32)]
    for k in range(1, ngrams.order + 1):
        leads_to.append(leads_to[-1].take(ngrams.suffixes(k)))
        if k < len(states):
            leads_to[k][states[k][0]] = states[k][1]
    return leads_to


def acceptor(columns: Columns, labels: Array, backoff_label: int = 0) -> Machine:
    """G.

    Args:
        labels: The int32 label of each word. `<s>` and words to leave out have NO_LABEL.
        backoff_label: What back-off arcs read. They write epsilon.
    """
    ngrams, top = columns.ngrams, columns.ngrams.order
    # An n-gram is a state if it is continued or has a back-off, or is the suffix of a state.
    is_state = [np.ones(1, bool)]
    for k in range(1, top):
        is_state.append((ngrams.first[k][1:] > ngrams.first[k][:-1]) | (columns.backoff[k] != 0))
    for k in range(top - 1, 1, -1):
        is_state[k - 1][ngrams.suffixes(k)[is_state[k]]] = True
    if top > 1:
        is_state[1][BOS] = True
    offsets = [0, *accumulate(int(np.count_nonzero(mask)) for mask in is_state)]
    numbers = (np.arange(offsets[k], offsets[k + 1], dtype=np.int32) for k in range(top))
    leads_to = destinations(ngrams, list(zip(is_state, numbers, strict=True)))

    states, start = offsets[-1], int(leads_to[1][BOS])
    arcs = np.empty(states + sum(ngrams.sizes), ARC)
    out = Machine(start, np.empty(states, np.float32), np.zeros(states + 1, np.int64), arcs)
    work = np.empty((2, len(labels) + 1), np.int64)
    for k in range(top):
        # State 0 has no back-off arc, so what stands for its suffix is never read.
        back = columns.backoff[k], ngrams.suffixes(max(k, 1)), leads_to[max(k - 1, 0)]
        onward = ngrams.first[k], ngrams.words[k + 1], columns.logp[k + 1], leads_to[k + 1]
        level = _Level(*map(frozen, (is_state[k], *back, *onward)))
        _add_states(level, frozen(labels), backoff_label, offsets[k], out, work)
    return Machine(start, frozen(out.final), frozen(out.first), frozen(arcs[: out.first[-1]]))


@inline
def _true_cost(cost: float) -> float:
    return np.inf if cost == ZERO_COST else cost


@kernel
def _expand(machine: Machine, rows: Array, final: Array) -> None:
    """Each state takes its back-off state's row, which is done, and puts its own arcs in."""
    for state in range(len(final)):
        for index in range(machine.first[state], machine.first[state + 1]):
            arc = machine.arcs[index]
            if arc.ilabel:
                rows[state, arc.ilabel - 1] = arc
                rows[state, arc.ilabel - 1].cost = _true_cost(arc.cost)
                continue
            final[state] = final[arc.target] + _true_cost(arc.cost)
            for column in range(rows.shape[1]):
                rows[state, column] = rows[arc.target, column]
                rows[state, column].cost += _true_cost(arc.cost)
        if machine.final[state] < np.inf:
            final[state] = _true_cost(machine.final[state])


def expanded(machine: Machine) -> Machine:
    """G without back-off arcs, from an `acceptor` whose labels run from 1 without a gap.

    Every state gets an arc for every word whose probability there is above 0.
    """
    states, words = len(machine.final), int(machine.first[1])
    if states * words > limits.EXPANDED_ARCS:
        raise FstlmError(
            f"expanding back-offs takes {states * words:,} arcs ({states:,} states by {words:,} "
            f"words), and the limit is {limits.EXPANDED_ARCS:,}; use lm.rescore(lattice), which "
            "is exact at any size, or a smaller model"
        )
    rows, final = np.empty((states, words), ARC), np.empty(states, np.float32)
    _expand(machine, rows, final)
    possible = rows["cost"] < np.inf
    first = np.concatenate(([0], np.cumsum(possible.sum(axis=1))))
    return Machine(machine.start, frozen(final), frozen(first), frozen(rows[possible]))
