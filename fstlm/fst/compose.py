"""Lazy composition of a lattice with a source: only states within a beam are ever made."""

from typing import Any, NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.fst.source import Source
from fstlm.jit import Array, i64, inline, kernel, scramble, wrapping_product

EPSILON = -1
"""The label of a lattice arc that does not move the source."""

LATTICE_ARC = np.dtype([("target", "i4"), ("label", "i4"), ("cost", "f4"), ("tag", "i4")])
"""`label` is for the source to read, and `tag` is the caller's own."""

STATE = np.dtype(
    [
        ("inner", "i8"),  # the source's state
        ("cost", "f8"),  # of the best path to here
        ("node", "i4"),
        ("sibling", "i4"),  # the next state at this node, or -1
        ("before", "i4"),  # on the best path: the state before, and the lattice arc from it
        ("arc", "i4"),
        ("source_cost", "f4"),  # what the source charged for that arc
        ("fresh", "i4"),  # whether its cost has changed since its arcs were last followed
    ]
)
STEP = np.dtype(
    [("source_cost", "f8"), ("before", "i4"), ("after", "i4"), ("arc", "i4")], align=True
)

_FULL, _ENDLESS = -1, -2
_TOLERANCE = 1e-9


class Lattice(NamedTuple):
    """Paths run from node 0 to the last node.

    Nodes are in topological order, as far as there is one: an arc that leads back is allowed, and
    costs the search a second look.
    """

    first: Array
    """Node n has the arcs from `first[n]` to `first[n + 1]`. int32."""
    arcs: Array
    """Of dtype LATTICE_ARC."""

    @classmethod
    def from_arcs(
        cls, nodes: int, source: Array, target: Array, label: Array, cost: Array, tag: Array
    ) -> Lattice:
        order = np.argsort(source, kind="stable")
        arcs = np.empty(len(order), LATTICE_ARC)
        for name, column in zip(LATTICE_ARC.names or (), (target, label, cost, tag), strict=True):
            arcs[name] = column[order]
        return cls(np.searchsorted(source[order], np.arange(nodes + 1)).astype(np.int32), arcs)

    def only(self, kept: Array) -> Lattice:
        """With the same nodes, and the arcs at these increasing indices."""
        return Lattice(kept.searchsorted(self.first).astype(np.int32), self.arcs.take(kept))


class Product(NamedTuple):
    """The part of lattice ∘ source that the search reached. State 0 is the start."""

    lattice: Lattice
    states: Array
    """Of dtype STATE."""
    steps: Array
    """Its arcs, of dtype STEP, if they were asked for. One may appear twice in a cyclic lattice."""

    def finals(self) -> Array:
        return (self.states["node"] == len(self.lattice.first) - 2).nonzero()[0]

    def step_costs(self) -> Array:
        return self.steps["source_cost"] + self.lattice.arcs["cost"][self.steps["arc"]]

    def as_lattice(self) -> tuple[Lattice, Array]:
        """Itself, to be composed with another source, and the step that each arc stands for.

        Arcs keep their labels and tags, and their costs include the source's.
        """
        nodes, last = self.states["node"], len(self.lattice.first) - 2
        size = int(np.count_nonzero(nodes < last)) + 1
        numbers = np.empty(len(nodes), np.int32)
        numbers[nodes.argsort(kind="stable")] = np.minimum(np.arange(len(nodes)), size - 1)
        sources = numbers[self.steps["before"]]
        steps = self.steps.take(order := sources.argsort(kind="stable"))
        arcs = self.lattice.arcs.take(steps["arc"])
        arcs["target"], arcs["cost"] = numbers[steps["after"]], arcs["cost"] + steps["source_cost"]
        first = sources[order].searchsorted(np.arange(size + 1))
        return Lattice(first.astype(np.int32), arcs), steps


class _Work(NamedTuple):
    states: Array
    steps: Array
    slots: Array
    heads: Array
    """The newest state at each node."""
    best: Array
    """The lowest cost at each node."""
    leaders: Array
    """The state that has it."""


@inline
def _state_at(work: _Work, count: int, node: int, inner: int) -> int:
    """The number of a state. If that is `count`, it is new."""
    mask = len(work.slots) - 1
    slot = scramble(wrapping_product(inner, 0x9E3779B1) ^ node) & mask
    while work.slots[slot]:
        state = work.slots[slot] - 1
        if work.states[state].inner == inner and work.states[state].node == node:
            return state
        slot = (slot + 1) & mask
    work.slots[slot] = count + 1
    new = work.states[count]
    new.inner, new.cost, new.node, new.sibling = inner, np.inf, node, work.heads[node]
    work.heads[node] = count
    return count


@kernel
def _search(
    lattice: Lattice, source: Any, start: int, beam: float, weight: float, work: _Work
) -> tuple[int, int]:
    """Returns the numbers of states and steps, or _FULL or _ENDLESS."""
    for node in range(len(work.heads)):
        work.heads[node], work.best[node], work.leaders[node] = -1, np.inf, -1
    first = work.states[_state_at(work, 0, 0, start)]
    first.cost, first.before, first.fresh, work.leaders[0] = 0.0, -1, 1, 0
    count, steps, node, rewinds = 1, 0, 0, 0
    while node < len(work.heads):
        # The best state goes first, so that the beam is narrow from the start.
        following, number, waiting = node + 1, work.leaders[node], work.heads[node]
        while number >= 0:
            state = work.states[number]
            if state.fresh and state.cost <= work.best[node] + beam:
                state.fresh = 0
                for index in range(lattice.first[node], lattice.first[node + 1]):
                    arc, choice = lattice.arcs[index], 0
                    while state.cost + arc.cost <= work.best[arc.target] + beam:
                        paid, inner = 0.0, state.inner
                        if arc.label != EPSILON:
                            paid, inner, choice = source.step(inner, i64(arc.label), choice)
                            paid *= weight
                        cost = state.cost + arc.cost + paid
                        if cost < np.inf and cost <= work.best[arc.target] + beam:
                            if count == len(work.states) or 0 < len(work.steps) == steps:
                                return _FULL, 0
                            reached = _state_at(work, count, arc.target, inner)
                            count += reached == count
                            after = work.states[reached]
                            if cost < after.cost - _TOLERANCE:
                                after.cost, after.before, after.arc = cost, number, index
                                after.source_cost, after.fresh = paid, 1
                                if cost < work.best[arc.target]:
                                    work.best[arc.target], work.leaders[arc.target] = cost, reached
                                following = min(following, arc.target)
                            if len(work.steps):
                                step = work.steps[steps]
                                step.source_cost, step.arc = paid, index
                                step.before, step.after = number, reached
                                steps += 1
                        if choice == 0:
                            break
            number, waiting = waiting, work.states[max(waiting, 0)].sibling
        rewinds += following <= node
        if rewinds > 100 * count:
            return _ENDLESS, 0
        node = following
    return count, steps


def compose(
    lattice: Lattice,
    source: Source,
    *,
    beam: float = np.inf,
    start: int | None = None,
    keep_steps: bool = False,
    weight: float = 1.0,
) -> Product:
    """Search lattice ∘ source.

    Args:
        beam: A path is dropped once it costs this much more than the best to the same node.
        start: The source's state at node 0, if not its own start.
        keep_steps: Record every arc of the product, not just the best into each state.
        weight: What the source's costs are multiplied by; above 0. The product holds the results.
    """
    nodes, start = len(lattice.first) - 1, source.start if start is None else start
    size = 3 * len(lattice.arcs) + 16
    while size <= 4 * limits.EXPANDED_ARCS:
        work = _Work(
            np.empty(size, STATE),
            np.empty(3 * size * keep_steps, STEP),
            np.zeros(2 << size.bit_length(), np.int32),
            np.empty(nodes, np.int32),
            np.empty(nodes),
            np.empty(nodes, np.int32),
        )
        states, steps = _search(lattice, source, start, beam, float(weight), work)
        if states == _ENDLESS:
            raise FstlmError(
                "the channel and the source together have a cycle of negative cost, so there is "
                "no best path; make the costs on that cycle add up to zero or more"
            )
        if states != _FULL:
            return Product(lattice, work.states[:states], work.steps[:steps])
        size *= 4
    raise FstlmError(
        f"the search needs over {limits.EXPANDED_ARCS:,} states; narrow the beam, or split the text"
    )
