"""Reading a searched product: its best path, its n best, and the posterior of each arc."""

import heapq
import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from fstlm.fst.compose import Lattice, Product
from fstlm.jit import Array, inline, kernel


class Path(NamedTuple):
    arcs: Array
    """Indices into the lattice's arcs."""
    source_costs: Array
    """What the source charged for each."""


@kernel
def _trace(states: Array, state: int, trail: Array) -> int:
    """Fill the end of `trail` with the states on the best path. Returns where they start."""
    at = len(trail)
    while states[state].before >= 0 and at:
        at -= 1
        trail[at] = state
        state = states[state].before
    return at


def best_states(product: Product) -> Array | None:
    """The STATE records along the cheapest path, without the start; None if there is no path."""
    finals, states = product.finals(), product.states
    if not len(finals):
        return None
    trail = np.empty(len(states), np.int32)
    return states[trail[_trace(states, finals[states["cost"][finals].argmin()], trail) :]]


@kernel
def _costs_to_end(steps: Array, costs: Array, remaining: Array, hops: Array) -> None:
    """Steps are recorded in topological order unless there are cycles, so one sweep mostly does."""
    changed = True
    while changed:
        changed = False
        for i in range(len(steps) - 1, -1, -1):
            cost = costs[i] + remaining[steps[i].after]
            if cost < remaining[steps[i].before] - 1e-9:
                remaining[steps[i].before], changed = cost, True
                hops[steps[i].before] = hops[steps[i].after] + 1


def paths(product: Product, keys: Array, finals: Array | None = None) -> Iterator[Path]:
    """Yield paths, cheapest first: the best one for each distinct sequence of keys.

    Ties go to the path that was found first. The product needs its steps.

    Args:
        keys: An integer for each lattice arc. Negative ones are left out of the sequence.
        finals: The states where paths end, if not those at the lattice's last node.
    """
    finals = product.finals() if finals is None else finals
    steps, costs = product.steps, product.step_costs()
    remaining = np.full(len(product.states), np.inf)
    remaining[finals] = 0
    hops = np.zeros(len(remaining), np.int64)
    _costs_to_end(steps, costs, remaining, hops)
    order = np.argsort(steps["before"], kind="stable")
    order = order[remaining[steps["after"][order]] < np.inf]
    first = np.searchsorted(steps["before"][order], np.arange(len(remaining) + 1))
    # What a step loses against the best way on. Along a best path that is exactly 0, and ties
    # go to the state nearest the end, so the search neither spreads nor circles.
    with np.errstate(invalid="ignore"):
        losses = np.maximum(costs + remaining[steps["after"]] - remaining[steps["before"]], 0)
    losses[losses < 1e-8] = 0
    afters, step_keys, is_final = steps["after"], keys[steps["arc"]], set(finals.tolist())

    ticket = count()
    prefixes: dict[tuple[int, int], int] = {}
    seen: set[tuple[int, int]] = set()
    queue: list[tuple[float, int, int, int, int, tuple[object, ...]]] = [(0.0, 0, 0, 0, 0, ())]
    while queue:
        loss, _, _, state, prefix, trail = heapq.heappop(queue)
        place = (-1 if state in is_final else state, prefix)
        if place in seen:
            continue
        seen.add(place)
        if state in is_final:
            taken = steps[_unwind(trail)]
            yield Path(taken["arc"], taken["source_cost"])
        for step in order[first[state] : first[state + 1]][::-1].tolist():
            key = int(step_keys[step])
            longer = prefix if key < 0 else prefixes.setdefault((prefix, key), len(prefixes) + 1)
            rank = loss + losses[step], int(hops[afters[step]]), -next(ticket)
            heapq.heappush(queue, (*rank, int(afters[step]), longer, (step, trail)))


def _unwind(trail: tuple[object, ...]) -> Array:
    steps = []
    while trail:
        step, trail = trail  # type: ignore[assignment]
        steps.append(step)
    return np.array(steps[::-1], np.int64)


@kernel
def _excesses(lattice: Lattice, costs: Array, forward: Array, backward: Array, out: Array) -> None:
    for node in range(len(forward)):
        forward[node] = backward[node] = np.inf
    forward[0], backward[-1], again = 0.0, 0.0, True
    while again:
        changed = leads_back = False
        for node in range(len(forward)):
            for i in range(lattice.first[node], lattice.first[node + 1]):
                target = lattice.arcs[i].target
                leads_back |= target <= node
                if forward[node] + costs[i] < forward[target] - 1e-9:
                    forward[target], changed = forward[node] + costs[i], True
        for node in range(len(forward) - 1, -1, -1):
            for i in range(lattice.first[node], lattice.first[node + 1]):
                cost = costs[i] + backward[lattice.arcs[i].target]
                out[i] = forward[node] + cost - forward[-1]
                if cost < backward[node] - 1e-9:
                    backward[node], changed = cost, True
        again = changed and leads_back


def excesses(lattice: Lattice, costs: Array) -> Array:
    """For each arc, how much more the best path through it costs than the best of all.

    It is infinite or NaN for an arc on no path. No cycle may cost less than 0.

    Args:
        costs: The float64 cost of each arc, in place of the lattice's own.
    """
    nodes, out = len(lattice.first) - 1, np.empty(len(costs))
    _excesses(lattice, costs, np.empty(nodes), np.empty(nodes), out)
    return out


@inline
def _add_costs(a: float, b: float) -> float:
    """-ln(exp(-a) + exp(-b))."""
    return a if b == np.inf else min(a, b) - math.log1p(math.exp(-abs(a - b)))


@kernel
def _forward_backward(
    steps: Array, costs: Array, forward: Array, backward: Array, out: Array
) -> None:
    for i in range(len(steps)):
        after = steps[i].after
        forward[after] = _add_costs(forward[after], forward[steps[i].before] + costs[i])
    for i in range(len(steps) - 1, -1, -1):
        before = steps[i].before
        backward[before] = _add_costs(backward[before], backward[steps[i].after] + costs[i])
    for i in range(len(steps)):
        cost = forward[steps[i].before] + costs[i] + backward[steps[i].after]
        out[steps[i].arc] += math.exp(backward[0] - cost)


def posteriors(product: Product) -> Array:
    """For each lattice arc, the probability of the paths through it over that of all paths.

    The lattice is acyclic and has a path, and the product has its steps.
    """
    steps, costs = product.steps, product.step_costs()
    forward, backward = np.full((2, len(product.states)), np.inf)
    forward[0], backward[product.finals()] = 0, 0
    _forward_backward(steps, costs, forward, backward, out := np.zeros(len(product.lattice.arcs)))
    return out
