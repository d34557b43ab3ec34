"""Word alignment: IBM Model 1 and then an HMM, each trained in both directions at once.

A direction explains every word of one sentence by a word of the other, or by the null word. Both
directions count a link by the product of its two posteriors, so they learn to agree (Liang, Taskar
and Klein's alignment by agreement). That keeps a rare word from collecting its neighbours' links.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from fstlm import progress
from fstlm.jit import Array, kernel
from fstlm.parallel import ordered_map, slices
from fstlm.text.vocabulary import BOS, EOS

_MODEL_1_ROUNDS, _HMM_ROUNDS = 4, 4
_NULL = 0.1
"""The prior probability that the null word explains a word."""
_JUMP = 7
"""Jumps of this many words or more share one probability."""
_LINKED = 0.4
"""Two words are linked if the mean of their two posteriors is above this."""
_FLOOR, _BATCH_CELLS = 1e-12, 1 << 18


class Links(NamedTuple):
    """Pairs of words that translate each other, as places in the two streams of sentences."""

    source: Array
    target: Array


class _Batch(NamedTuple):
    """Sentence pairs of the same two lengths."""

    places: tuple[Array, Array]
    """For each side, where its words are in the stream: sentences × words."""
    cells: Array
    """The number of each pair of words: sentences × source words × target words."""


class _Direction(NamedTuple):
    """The model that explains one side's words; or the counts from which it is estimated."""

    pairs: Array
    """P(word | the other side's word), for each pair of words that share a sentence pair."""
    null: Array
    """P(word | the null word)."""
    jumps: Array
    """The probability of each jump, from -_JUMP to _JUMP, between the places of two links."""


@kernel
def _forward_backward(words: Array, null: Array, moves: Array, used: Array, work: Array) -> None:
    """Turn the HMM's emission probabilities into posteriors, in place.

    Args:
        words: Sentences × explained words × explaining words.
        null: Sentences × explained words: the null word's emission. It leaves the place as it is.
        moves: The probability of going from each place to each word. Place 0 is before the first.
        used: The same shape. Gains each move's expected count, divided by its probability.
        work: (Explained words + 4) × the larger of the two lengths plus 1.
    """
    sentences, length, width = words.shape
    reached, backward, scales = work[length + 1], work[length + 2], work[length + 3]
    for s in range(sentences):
        for i in range(width + 1):
            work[0, i], backward[i] = i == 0, 1.0
        for j in range(length):
            for k in range(width):
                reached[k] = 0.0
            for i in range(width + 1):
                here = work[j, i]
                work[j + 1, i] = here * null[s, j]
                for k in range(width):
                    reached[k] += here * moves[i, k]
            scales[j] = null[s, j]
            for k in range(width):
                work[j + 1, k + 1] += reached[k] * words[s, j, k]
                scales[j] += reached[k] * words[s, j, k]
            for i in range(width + 1):
                work[j + 1, i] /= scales[j]
        for j in range(length - 1, -1, -1):
            stay = null[s, j] / scales[j]
            for k in range(width):
                reached[k] = words[s, j, k] * backward[k + 1] / scales[j]
                words[s, j, k] = (
                    max(work[j + 1, k + 1] - work[j, k + 1] * stay, 0) * backward[k + 1]
                )
            null[s, j] = 0.0
            for i in range(width + 1):
                here, onward = work[j, i], stay * backward[i]
                null[s, j] += here * onward
                for k in range(width):
                    used[i, k] += here * reached[k]
                for k in range(width):
                    onward += moves[i, k] * reached[k]
                backward[i] = onward


def hmm_posteriors(words: Array, null: Array, jumps: Array) -> Array:
    """`_forward_backward` for these jump probabilities. Returns each jump's expected count."""
    _, length, width = words.shape
    kinds = np.clip(np.arange(1, width + 1) - np.arange(width + 1)[:, None], -_JUMP, _JUMP) + _JUMP
    in_row = kinds + len(jumps) * np.arange(width + 1)[:, None]
    moves = jumps[kinds] / np.bincount(in_row.ravel())[in_row]
    moves /= moves.sum(axis=1, keepdims=True)
    used = np.zeros_like(moves)
    _forward_backward(words, null, moves, used, np.empty((length + 4, max(length, width) + 1)))
    return np.bincount(kinds.ravel(), (used * moves).ravel(), len(jumps))


def _places(streams: tuple[Array, Array]) -> Iterator[tuple[Array, Array]]:
    starts = [np.flatnonzero(stream == BOS) + 1 for stream in streams]
    lengths = np.column_stack([np.flatnonzero(streams[s] == EOS) - starts[s] for s in (0, 1)])
    order = np.lexsort(lengths.T)
    for alike in np.split(order, np.flatnonzero(np.diff(lengths[order], axis=0).any(axis=1)) + 1):
        rows, columns = lengths[alike[0]]
        for part in slices(len(alike), _BATCH_CELLS // (rows * columns) + 1):
            some = alike[part, None]
            yield starts[0][some] + np.arange(rows), starts[1][some] + np.arange(columns)


def _batches(streams: tuple[Array, Array]) -> tuple[list[_Batch], tuple[Array, Array]]:
    """Also returns the source and the target word of each numbered pair."""

    def keys(places: tuple[Array, Array]) -> Array:
        source, target = streams[0][places[0]], streams[1][places[1]]
        return source[:, :, None].astype(np.int64) << 32 | target[:, None, :]

    def distinct(arrays: list[Array]) -> Array:
        ordered = np.sort(np.concatenate(arrays, axis=None))
        return ordered[np.append(True, ordered[1:] != ordered[:-1])]

    def numbered(places: tuple[Array, Array]) -> _Batch:
        own, cells = np.unique(keys(places), return_inverse=True)
        return _Batch(places, np.searchsorted(pairs, own).astype(np.int32)[cells])

    groups = list(_places(streams))
    pairs = distinct(list(ordered_map(lambda places: distinct([keys(places)]), groups)))
    return list(ordered_map(numbered, groups)), (pairs >> 32, pairs & 0xFFFFFFFF)


def _expect(
    streams: tuple[Array, Array], models: list[_Direction], hmm: bool, batch: _Batch
) -> list[_Direction]:
    """Each direction's posteriors: of the batch's cells and null links, and its jumps' counts."""
    found = []
    for side, model in enumerate(models):
        words = np.ascontiguousarray(model.pairs[batch.cells].swapaxes(1, 1 + side), np.float64)
        null = model.null[streams[side][batch.places[side]]] * (_NULL / (1 - _NULL))
        if hmm:
            jumps = hmm_posteriors(words, null, model.jumps)
        else:
            null *= words.shape[2]
            total = words.sum(axis=2) + null
            words, null, jumps = words / total[:, :, None], null / total, 0 * model.jumps
        found.append(_Direction(words.swapaxes(1, 1 + side), null, jumps))
    return found


def _estimate(counts: _Direction, given: Array) -> _Direction:
    """`given` is the explaining word of each pair."""
    pairs = counts.pairs / (np.bincount(given, counts.pairs) + _FLOOR)[given] + _FLOOR
    null = counts.null / (counts.null.sum() + _FLOOR) + _FLOOR
    # A prior that favours the next word: it starts the HMM off, and steadies a small corpus.
    jumps = counts.jumps + 10 * 0.6 ** np.abs(np.arange(-_JUMP, _JUMP + 1) - 1)
    return _Direction(pairs.astype(np.float32), null, jumps)


def align(source: Array, target: Array) -> Links:
    """Link the words of two streams of as many `<s> ... </s>` sentences, none of them empty."""
    streams = source, target
    batches, pair_words = _batches(streams)
    sizes, no_jumps = [int(stream.max()) + 1 for stream in streams], np.zeros(2 * _JUMP + 1)
    models = [_Direction(np.ones(len(pair_words[0]), "f4"), np.ones(n), no_jumps) for n in sizes]
    rounds = [False] * _MODEL_1_ROUNDS + [True] * _HMM_ROUNDS
    with progress.task("aligning words", len(rounds)) as advance:
        for hmm in rounds:
            agreed = np.zeros(len(pair_words[0]))
            counts = [_Direction(agreed, np.zeros(n), no_jumps.copy()) for n in sizes]
            expected = ordered_map(partial(_expect, streams, models, hmm), batches)
            for batch, found in zip(batches, expected, strict=True):
                np.add.at(agreed, batch.cells.ravel(), (found[0].pairs * found[1].pairs).ravel())
                for side, (_, null, jumps) in enumerate(counts):
                    np.add.at(null, streams[side][batch.places[side]], found[side].null)
                    jumps += found[side].jumps
            models = [_estimate(counts[side], pair_words[1 - side]) for side in (0, 1)]
            advance(1)

    def linked(batch: _Batch) -> Array:
        one, other = _expect(streams, models, True, batch)
        sentence, row, column = np.nonzero(one.pairs + other.pairs > 2 * _LINKED)
        return np.stack([batch.places[0][sentence, row], batch.places[1][sentence, column]])

    return Links(*np.concatenate(list(ordered_map(linked, batches)), axis=1))
