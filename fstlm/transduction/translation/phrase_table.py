"""The channel: each source phrase's translations, with their features."""

from typing import NamedTuple

import numpy as np

from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.store import Part, expect
from fstlm.text.vocabulary import EOS
from fstlm.transduction.translation.features import Features
from fstlm.transduction.translation.phrase_pairs import LONGEST, MOVES, PAD, PhrasePairs, narrow
from fstlm.transduction.translation.phrase_source import costs_alone

STORED = Features._fields.index("words")
"""The table holds the features before this one. The rest follow from how an entry is used."""

_TRANSLATIONS = 20
"""Most entries for one source phrase."""
_MOVE_PRIOR = 2.0
"""How many occurrences a more general estimate of the moves counts for."""


def _keys(phrases: Array) -> Array:
    """Rows of word numbers as byte strings that sort in the same order."""
    return np.ascontiguousarray(phrases, ">u4").view(f"S{4 * LONGEST}").ravel()


class PhraseTable(NamedTuple):
    keys: Array
    """The source phrases in order, as from `_keys`."""
    first: Array
    """Source phrase p has the entries from `first[p]` to `first[p + 1]`. int64."""
    targets: Array
    """Entries × LONGEST: G's word numbers, filled with PAD."""
    features: Array
    """Entries × STORED. float16."""
    moves: Array
    """Entries × MOVES: -ln P(move | entry). float16."""

    def find(self, phrases: Array) -> tuple[Array, Array]:
        """The range of entries for each row of source words. It is empty if there are none."""
        keys = _keys(phrases)
        low, high = np.searchsorted(self.keys, keys), np.searchsorted(self.keys, keys, "right")
        return self.first[low], self.first[high]

    def to_part(self) -> Part:
        sources = self.keys.view(">u4").reshape(-1, LONGEST)
        arrays = {name: getattr(self, name) for name in self._fields[1:]}
        return Part("phrase_table", arrays={"sources": narrow(sources), **arrays})

    @classmethod
    def from_part(cls, part: Part, words: int) -> PhraseTable:
        """`words` is the size of G's vocabulary."""
        sources, targets = part.arrays["sources"], part.arrays["targets"]
        first = part.array("first", np.int64)
        features, moves = (part.array(name, np.float16, 2) for name in ("features", "moves"))
        expect(sources.dtype.kind == targets.dtype.kind == "u", "phrases have the wrong type")
        expect(sources.shape == (len(first) - 1, LONGEST) and first[0] == 0, "bad sizes")
        shapes = [(first[-1], width) for width in (LONGEST, STORED, len(MOVES))]
        expect([targets.shape, features.shape, moves.shape] == shapes, "bad sizes")
        expect((np.diff(first) > 0).all(), "a phrase has no translation")
        expect(targets.max(initial=0) < words and EOS not in targets, "a word is out of range")
        expect(PAD not in targets[:, 0], "a translation is empty")
        expect(np.isfinite(features).all() and np.isfinite(moves).all(), "a bad weight")
        keys = _keys(sources)
        expect((keys[:-1] < keys[1:]).all(), "the phrases are out of order")
        return cls(keys, first, targets, features, moves)


def _numbered(rows: Array) -> Array:
    """Equal rows get equal numbers, from 0, in the order in which the rows sort."""
    numbers = np.zeros(len(rows), np.int64)
    for column in rows.T:
        size = int(column.max(initial=0)) + 1
        if int(numbers.max(initial=0)) * size >> 62:
            numbers = np.unique(numbers, return_inverse=True)[1]
        numbers = numbers * size + column
    return np.unique(numbers, return_inverse=True)[1]


def _conditional_costs(counts: Array, given: Array, other: Array) -> Array:
    """-ln P(other | given) for each pair of phrases, with Kneser and Ney's smoothing."""
    once, twice = np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)
    discount = once / (once + 2 * twice + 1)
    spare = discount * np.bincount(given)[given] * np.bincount(other)[other] / len(counts)
    return -np.log((counts - discount + spare) / np.bincount(given, counts)[given], dtype="f4")


def _move_costs(moves: Array, groupings: list[Array]) -> Array:
    """-ln P(move) in each group of the last grouping, smoothed with the coarser ones before it."""
    probability = (np.bincount(moves, minlength=len(MOVES)) + 0.1)[None] / (len(moves) + 0.3)
    coarser = np.zeros(len(moves), np.int64)
    for groups in groupings:
        parent = np.zeros(groups.max(initial=-1) + 1, np.int64)
        parent[groups] = coarser
        counts = np.bincount(len(MOVES) * groups + moves, minlength=len(MOVES) * len(parent))
        probability, coarser = (_MOVE_PRIOR * probability).astype("f4")[parent], groups
        probability += counts.reshape(-1, len(MOVES))
        probability /= probability.sum(axis=1, keepdims=True)
    return -np.log(probability).astype(np.float16)


def estimate_table(pairs: PhrasePairs, lm: BackoffModel, weights: Features) -> PhraseTable:
    """Count the pairs, and keep each source phrase's best translations by `weights` and G."""
    source, target = _numbered(pairs.source), _numbered(pairs.target)
    entry = _numbered(np.column_stack([source, target]))
    counts = np.bincount(entry)
    moves = _move_costs(pairs.move, [source, entry])
    example = np.empty(len(counts), np.int64)
    example[entry] = np.arange(len(entry))
    source, target, targets = source[example], target[example], pairs.target[example]
    lexical = np.full((2, len(counts)), np.inf, np.float32)
    for lowest, costs in zip(lexical, pairs.lexical.T, strict=True):
        np.minimum.at(lowest, entry, costs)
    both_ways = (
        _conditional_costs(counts, target, source),
        _conditional_costs(counts, source, target),
    )
    features = np.column_stack([*both_ways, *lexical, 1 / counts.astype("f4")])

    costs = features @ np.array(weights[:STORED], "f4") + weights.words * (targets != PAD).sum(
        axis=1
    )
    order = np.lexsort((costs + costs_alone(lm.source(), len(lm.vocabulary), targets), source))
    sizes = np.bincount(source)
    starts = np.cumsum(sizes) - sizes
    kept = order[np.arange(len(order)) - starts[source] < _TRANSLATIONS]
    return PhraseTable(
        _keys(pairs.source[example[starts]]),
        np.append(0, np.cumsum(np.minimum(sizes, _TRANSLATIONS))),
        narrow(targets[kept]),
        features[kept].astype(np.float16),
        moves[kept],
    )
