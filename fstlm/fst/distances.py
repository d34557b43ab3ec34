"""Shortest distances over machines that may have cycles and negative costs."""

import numpy as np

from fstlm.jit import Array, kernel


@kernel
def _relax(first: Array, others: Array, costs: Array, distance: Array, work: Array) -> bool:
    """Bellman-Ford with a queue. Returns False on finding a cycle of negative cost."""
    states = len(distance)
    queue, queued, hops = work[0], work[1], work[2]
    head = size = 0
    for state in range(states):
        if distance[state] < np.inf:
            queue[size], queued[state] = state, 1
            size += 1
    while size:
        state, head, size = queue[head], (head + 1) % states, size - 1
        queued[state] = 0
        for arc in range(first[state], first[state + 1]):
            other = others[arc]
            if distance[state] + costs[arc] < distance[other] - 1e-6:
                distance[other], hops[other] = distance[state] + costs[arc], hops[state] + 1
                if hops[other] > states:
                    return False
                if not queued[other]:
                    queue[(head + size) % states], queued[other] = other, 1
                    size += 1
    return True


def shortest_distances(start: Array, sources: Array, targets: Array, costs: Array) -> Array | None:
    """The cheapest way to each state, given the cost of starting in each.

    Returns None if a cycle of negative cost can be reached.
    """
    order = np.argsort(sources)
    first = np.concatenate(([0], np.cumsum(np.bincount(sources, minlength=len(start)))))
    distance, work = start.astype(np.float64), np.zeros((3, len(start)), np.int64)
    others, costs = targets[order].astype(np.int64), costs[order].astype(np.float64)
    return distance if _relax(first, others, costs, distance, work) else None
