"""The accurate mode's network, learned on the exercises of `recipes.english`, which calls this."""

import math
import zlib
from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np

from fstlm.jit import Array
from fstlm.spelling.batches import batch_slices
from fstlm.spelling.corrector import Corrector
from fstlm.spelling.masked.rescorer import FEATURES, MaskedPass
from fstlm.spelling.model.weights import Network
from fstlm.spelling.train.examples import Examples, marked
from fstlm.spelling.train.fitting import fit_network

OFFSETS = {"error": -0.45, "change": 0.1, "passage_length": 0.3, "capital": 1.0, "name": -1.0}
"""Weights on top of the learned network. They were set on the development sets."""

_SHARE = 0.06
"""Of the exercises, since the masked model is slow."""

_DULL, _DULL_SHARE = 0.9, 0.2
"""Of the doubts where the first pass is right, and this sure to keep, only a share is used."""

_SUSPECT = 3.0
"""The "intended" texts have typos of their own, which would teach distrust of the masked model. A
word is left out if the first pass and the model together prefer another by this many nats."""

_HIDDEN, _EPOCHS = (16,), 40

type Pairs = Sequence[tuple[str, str]]


def _luck(text: str) -> float:
    """Uniform between 0 and 1, and the same for the same text."""
    return zlib.crc32(text.encode()) / 2**32


def _is_suspect(rows: Array) -> bool:
    column = dict(zip(FEATURES, rows.T, strict=True))
    together = column["first_pass"] + column["change"]
    return not column["typed_pieces"].any() and together.min() < -_SUSPECT


def examples(corrector: Corrector, pairs: Pairs) -> Iterator[Examples]:
    """The corrections in doubt. Their fixed cost is all of the first pass's."""
    corrector = copy(corrector)
    corrector.second_pass = masked = MaskedPass(network=Network())
    typed, intended = zip(*pairs, strict=True)
    for part in batch_slices(typed):
        lattice = corrector.first_pass(typed[part])
        found, asked, costs = marked(lattice, intended[part]), [], lattice.totals.copy()
        mistakes = set(found.starts[found.right].tolist())
        for doubt in masked.doubts(lattice):
            if doubt.chances[0] > _DULL:
                # Dropping examples of keeping raises the odds of a correction, by a known factor.
                costs[doubt.arcs] += math.log(_DULL_SHARE)
                luck = _luck(doubt.before[-12:] + doubt.texts[0] + doubt.after[:12])
                if luck > _DULL_SHARE and not found.right[doubt.arcs].any():
                    continue
            asked.append(doubt)
        used = [
            (doubt.arcs, rows)
            for doubt, rows in zip(asked, masked.rows(lattice, asked), strict=True)
            if found.starts[doubt.arcs[0]] in mistakes or not _is_suspect(rows)
        ]
        if used:
            arcs, rows = map(np.concatenate, zip(*used, strict=True))
            yield Examples(rows, costs[arcs], *(column[arcs] for column in found[2:]))


def _offset(learned: Network) -> Network:
    """With two more hidden units, which pass on the positive and the negative part of a sum."""
    first, last = learned.layers
    line = np.array([*(OFFSETS.get(name, 0.0) for name in FEATURES), 0.0], np.float32)
    return Network([np.column_stack([first, line, -line]), np.insert(last, -1, [[1], [-1]], 0)])


def network(corrector: Corrector, pairs: Pairs) -> Network:
    """For the first pass of this corrector, on (typed, intended) texts that it has not seen."""
    found = Examples.in_turn(examples(corrector, [p for p in pairs if _luck(p[0]) < _SHARE]))
    return _offset(fit_network(found, np.zeros(len(found.rows), np.float32), _HIDDEN, _EPOCHS))
