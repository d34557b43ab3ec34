"""From spans to a word lattice, whose nodes are (input position, channel state)."""

import numpy as np

from fstlm.fst.compose import LATTICE_ARC, Lattice
from fstlm.jit import Array, inline, kernel


@inline
def _junction(heads: Array, junctions: Array, count: int, position: int, state: int) -> int:
    """The number of a junction. If that is `count`, it is new."""
    last, number = -1, heads[position]
    while number >= 0:
        if junctions[number, 0] == state:
            return number
        last, number = number, junctions[number, 1]
    junctions[count, 0], junctions[count, 1] = state, -1
    if last < 0:
        heads[position] = count
    else:
        junctions[last, 1] = count
    return count


@kernel
def _link(
    spans: Array, labels: Array, start: int, heads: Array, work: Array, ends: Array, out: Lattice
) -> int:
    """Returns the number of nodes. A row of `work` is a junction: state, next, node."""
    count = _junction(heads, work, 0, 0, start) + 1
    for i in range(len(spans)):
        ends[i, 0] = _junction(heads, work, count, spans[i].start, spans[i].before)
        count += ends[i, 0] == count
        ends[i, 1] = _junction(heads, work, count, spans[i].end, spans[i].after)
        count += ends[i, 1] == count
    node = 0
    for head in heads:
        number = head
        while number >= 0:
            work[number, 2], out.first[node + 2] = node, 0
            node, number = node + 1, work[number, 1]
    out.first[0] = out.first[1] = 0
    for i in range(len(spans)):
        out.first[work[ends[i, 0], 2] + 2] += 1
    for node in range(count):
        out.first[node + 2] += out.first[node + 1]
    for i in range(len(spans)):
        source = work[ends[i, 0], 2]
        arc = out.arcs[out.first[source + 1]]
        out.first[source + 1] += 1
        arc.target, arc.label, arc.cost, arc.tag = work[ends[i, 1], 2], labels[i], spans[i].cost, i
    return count


def link(spans: Array, labels: Array, start: int, positions: int) -> Lattice:
    """The lattice of these spans. An arc's tag is its span's index, and arcs keep their order.

    Paths start at position 0 in the channel state `start`. The last position has one junction.

    Args:
        labels: The int32 label that G reads for each span.
    """
    most = 2 * len(spans) + 1
    out = Lattice(np.empty(most + 2, np.int32), np.empty(len(spans), LATTICE_ARC))
    heads, work = np.full(positions, -1, np.int32), np.empty((most, 3), np.int32)
    nodes = _link(spans, labels, start, heads, work, np.empty((len(spans), 2), np.int32), out)
    return Lattice(out.first[: nodes + 1], out.arcs)
