"""A weighted transducer in compressed-row arrays."""

from typing import NamedTuple

import numpy as np

from fstlm.jit import Array, frozen
from fstlm.store import Part, expect

ARC = np.dtype([("ilabel", "<i4"), ("olabel", "<i4"), ("cost", "<f4"), ("target", "<i4")])
"""OpenFst's standard arc. Label 0 is epsilon, and costs are -ln p."""


class Machine(NamedTuple):
    start: int
    """-1 if there is no state."""
    final: Array
    """The float32 cost of stopping in each state; infinite if it is not final."""
    first: Array
    """State s has the arcs from `first[s]` to `first[s + 1]`. int64."""
    arcs: Array
    """Of dtype ARC."""

    @classmethod
    def from_arcs(
        cls,
        start: int,
        final: Array,
        source: Array,
        ilabel: Array,
        olabel: Array,
        cost: Array,
        target: Array,
    ) -> Machine:
        """From arcs in any order. Those of one state keep the order in which they are given."""
        order = np.argsort(source, kind="stable")
        arcs = np.empty(len(order), ARC)
        for name, column in zip(ARC.names or (), (ilabel, olabel, cost, target), strict=True):
            arcs[name] = column[order]
        first = np.concatenate(([0], np.cumsum(np.bincount(source, minlength=len(final)))))
        return cls(start, frozen(final.astype(np.float32)), frozen(first), frozen(arcs))

    def with_arcs(self, *columns: Array | float) -> Machine:
        """With more arcs, after each state's own: source, ilabel, olabel, cost and target."""
        old = self.sources(), *(self.arcs[name] for name in ARC.names or ())
        joined = (np.append(a, b) for a, b in zip(old, np.broadcast_arrays(*columns), strict=True))
        return Machine.from_arcs(self.start, self.final, *joined)

    def sources(self) -> Array:
        """The state that each arc leaves."""
        return np.repeat(np.arange(len(self.first) - 1, dtype=np.int32), np.diff(self.first))

    def validated(self) -> Machine:
        """Raises ValueError unless kernels can walk this machine safely."""
        states, first, arcs = len(self.final), self.first, self.arcs
        expect(-1 <= self.start < states, "the start is not a state")
        expect(len(first) == states + 1 and first[0] == 0 and first[-1] == len(arcs), "bad sizes")
        expect((np.diff(first) >= 0).all(), "a state has a negative number of arcs")
        expect(((arcs["target"] >= 0) & (arcs["target"] < states)).all(), "an arc leads nowhere")
        expect(((arcs["ilabel"] >= 0) & (arcs["olabel"] >= 0)).all(), "a label is negative")
        expect((arcs["cost"] > -np.inf).all() and (self.final > -np.inf).all(), "a bad weight")
        return self

    def to_part(self) -> Part:
        columns = {name: self.arcs[name] for name in ARC.names or ()}
        arrays = {"final": self.final, "first": self.first, **columns}
        return Part("machine", {"start": self.start}, arrays)

    @classmethod
    def from_part(cls, part: Part) -> Machine:
        arcs = np.empty(len(part.arrays["cost"]), ARC)
        for name in ARC.names or ():
            arcs[name] = part.array(name, ARC[name])
        final, first = part.array("final", np.float32), part.array("first", np.int64)
        return cls(int(part.settings["start"]), final, first, frozen(arcs)).validated()
