"""The one step through which a search reaches G, whatever G is.

A source is a named tuple of arrays with a `start` state and, inside kernels, a method

    source.step(state, label, choice) -> (cost, next state, next choice)

The cost is infinite if the label cannot follow. A deterministic source ignores `choice` and
returns 0 for the next. Another is asked with 0 first, then with each choice that it returns, until
that is 0 again. The end of a sentence is a label like any other, and leads back to the start.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba import types
from numba.extending import overload_method

from fstlm.fst.machine import Machine
from fstlm.jit import Array, f64, frozen, i64


class Source(Protocol):
    @property
    def start(self) -> int: ...


_STEPS: dict[type, Callable[..., Any]] = {}


def implements_step[F: Callable[..., tuple[float, int, int]]](kind: type) -> Callable[[F], F]:
    """Make a function the `step` of a kind of source."""

    def register(step: F) -> F:
        _STEPS[kind] = step
        return step

    return register


@overload_method(
    types.BaseNamedTuple, "step", strict=False, jit_options={"_nrt": False, "forceinline": True}
)
def _step_of(source: Any, state: Any, word: Any, choice: Any) -> Any:
    return _STEPS.get(source.instance_class)


class AcceptorSource(NamedTuple):
    """Any weighted acceptor without epsilons, deterministic or not."""

    start: int
    end: int
    """The label that ends a sentence, at the cost of the final weight."""
    final: Array
    first: Array
    labels: Array
    """Increasing within each state."""
    costs: Array
    targets: Array


def acceptor_source(machine: Machine, labels: Array, end: int) -> AcceptorSource:
    """Step through a machine, with `labels[i]` in place of the label of arc i."""
    order = np.lexsort((labels, machine.sources()))
    columns = labels.astype(np.int32), machine.arcs["cost"], machine.arcs["target"]
    sorted_columns = (frozen(column[order]) for column in columns)
    return AcceptorSource(machine.start, end, machine.final, machine.first, *sorted_columns)


@implements_step(AcceptorSource)
def _step(source: AcceptorSource, state: int, word: int, choice: int) -> tuple[float, int, int]:
    if word == source.end:
        return f64(source.final[state]), source.start, 0
    arc, stop = choice, source.first[state + 1]
    if choice == 0:
        arc, high = source.first[state], stop
        while arc < high:
            middle = (arc + high) >> 1
            arc, high = (middle + 1, high) if source.labels[middle] < word else (arc, middle)
        if arc == stop or source.labels[arc] != word:
            return np.inf, 0, 0
    more = arc + 1 < stop and source.labels[arc + 1] == word
    return f64(source.costs[arc]), i64(source.targets[arc]), (arc + 1) * more
