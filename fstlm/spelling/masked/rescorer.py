"""The masked model's opinion of the words in doubt, as a learned cost on their arcs."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from itertools import batched
from typing import NamedTuple

import numpy as np

from fstlm import limits, store
from fstlm.files import StrPath
from fstlm.jit import Array
from fstlm.spelling.lattice import WordLattice
from fstlm.spelling.masked.model import Gap, MaskedModel
from fstlm.spelling.model.speller import Effort
from fstlm.spelling.model.weights import Network, Weights
from fstlm.spelling.rescoring import Doubt, doubts, shifted

DEFAULT_MODEL = "FacebookAI/roberta-base"

_MOST_ARCS, _DOUBTS_AT_ONCE = 16, 2000

_WORTH_PASSES = 0.03
"""A reading of several pieces is scored by its first alone if its posterior is less than this."""

_PIECE_COST = 3.0
"""The guess, in nats, for each piece that is not scored."""

_SELDOM_UNDONE = 6
"""A correction goes unasked with up to so many times the doubt that a kept word may have."""

_FAR = 20.0


class Opinion(NamedTuple):
    """The features of a doubt's corrections that follow those of `Weights`. Costs are in nats."""

    first_pass: Array
    """What the correction costs more than keeping, by W and G."""
    meant: Array
    """What the masked model charges for it."""
    typed: Array
    """And for what was typed."""
    change: Array
    """`meant - typed`, if the typed word was scored whole."""
    behind: Array
    """How far it is behind the best other reading, by the first pass and the model together."""
    pieces: Array
    """How many it has beyond the first."""
    typed_pieces: Array
    guessed: Array
    """Some of its pieces were not scored."""
    typed_guessed: Array


FEATURES = Weights._fields + Opinion._fields
"""What the network reads."""


def opinion(first_pass: Array, scores: Array) -> Opinion:
    """From the SCORE of what was typed, followed by those of the corrections."""
    unscored = scores["pieces"] - scores["scored"]
    costs = np.minimum(scores["cost"] + _PIECE_COST * unscored, _FAR)
    first_pass = np.clip(first_pass, -_FAR, _FAR)
    together = np.append(0.0, first_pass) + costs / 2
    best, second = np.sort(together)[:2]
    behind = together - np.where(together == best, second, best)
    pieces, guessed = np.minimum(scores["pieces"] - 1, 4), unscored > 0
    change = (costs[1:] - costs[0]) * ~guessed[0]
    columns = first_pass, costs[1:], costs[0], change, behind[1:]
    return Opinion(*np.broadcast_arrays(*columns, pieces[1:], pieces[0], guessed[1:], guessed[0]))


@cache
def _learned() -> Network:
    data = resources.files("fstlm") / "data" / "accurate.fstlm"
    with resources.as_file(data) as path, store.opened(path) as part:
        return Network.from_part(part)


@dataclass(frozen=True)
class MaskedPass:
    """Asks a masked language model about each word that is less than `sure`.

    Attributes:
        model: A name on the Hugging Face hub, or a folder. It is loaded once in a process.
        network: From a correction's `FEATURES` to what is added to its cost.
    """

    model: StrPath = DEFAULT_MODEL
    sure: float = 0.992
    network: Network = field(default_factory=_learned, repr=False)
    effort = Effort(
        (24,) * 3, (14.0,) * 3, (0.0,) * 3, (14.0,) * 3, (10.0, 11.0, 11.0), 14.0, np.inf
    )

    def __post_init__(self) -> None:
        limits.check_range("sure", self.sure, 0, 1)
        _opened(os.fspath(self.model))

    def doubts(self, lattice: WordLattice) -> Iterator[Doubt]:
        settled = 1 - _SELDOM_UNDONE * (1 - self.sure)
        found = doubts(lattice, self.sure, _MOST_ARCS, sentences=1)
        return (doubt for doubt in found if max(doubt.chances[1:]) <= settled)

    def rows(self, lattice: WordLattice, unsure: Sequence[Doubt]) -> Iterator[Array]:
        """For each doubt, a row of features for each of its corrections."""
        gaps = [
            Gap(d.before, d.texts, d.after, [p >= _WORTH_PASSES for p in d.chances]) for d in unsure
        ]
        scores = _opened(os.fspath(self.model)).scores(gaps)
        ends = np.cumsum([len(doubt.texts) for doubt in unsure], dtype=int)
        for doubt, own in zip(unsure, np.split(scores, ends)[:-1], strict=True):
            columns = opinion(lattice.totals[doubt.arcs], own)
            yield np.column_stack([lattice.rows[doubt.arcs], *columns]).astype(np.float32)

    def rescored(self, lattice: WordLattice) -> WordLattice:
        shifts = (
            (doubt.arcs, self.network(rows)[:, 0])
            for some in batched(self.doubts(lattice), _DOUBTS_AT_ONCE, strict=False)
            for doubt, rows in zip(some, self.rows(lattice, some), strict=True)
        )
        return shifted(lattice, shifts)


_opened = cache(MaskedModel)
