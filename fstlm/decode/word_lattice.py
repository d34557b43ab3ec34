"""What a decoder composes with G: the spans that the search found, linked into a lattice.

An unknown word is a run of arcs: one for each letter, and one that closes it.
"""

from typing import NamedTuple

import numpy as np

from fstlm.fst.compose import Lattice, compose
from fstlm.fst.paths import excesses
from fstlm.fst.source import Source
from fstlm.jit import Array


class WordLattice(NamedTuple):
    lattice: Lattice
    """With G's labels, and every cost but G's."""
    spans: Array
    """The span of each arc."""
    spelling: Array
    """What the letter model charged for each arc, before the weight."""

    def only(self, kept: Array) -> WordLattice:
        return WordLattice(self.lattice.only(kept), self.spans.take(kept), self.spelling[kept])

    def pruned(self, guesses: Array, margin: float) -> WordLattice:
        """Without the arcs whose paths all cost more than the best by the margin.

        Args:
            guesses: For each entry, what it is likely to add to the cost of its arcs.
        """
        costs = self.lattice.arcs["cost"] + guesses[self.spans["entry"]]
        return self.only(np.flatnonzero(excesses(self.lattice, costs) < min(margin, 1e300)))

    def composed(
        self, source: Source, labels: Array, beam: float = np.inf, weight: float = 1.0
    ) -> tuple[WordLattice, Array]:
        """Its product with a source other than G, and what that charged for each new arc.

        Args:
            labels: What the source reads for each entry.
        """
        arcs = self.lattice.arcs.copy()
        arcs["label"] = labels[self.spans["entry"]]
        read = Lattice(self.lattice.first, arcs)
        product = compose(read, source, beam=beam, keep_steps=True, weight=weight)
        lattice, steps = product.as_lattice()
        old = steps["arc"]
        lattice.arcs["label"] = self.lattice.arcs["label"][old]
        return WordLattice(lattice, self.spans.take(old), self.spelling[old]), steps["source_cost"]
