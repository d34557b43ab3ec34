"""Small pynini machines from users' text, which stays text: no bytes, no bracket syntax.

Each takes strings, whose characters are the symbols, or lists of longer symbols such as words.
"""

import math
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.distances import shortest_distances
from fstlm.fst.labels import END, Symbols, labels_of, machine_of, symbol_of, symbol_table
from fstlm.fst.machine import Machine

if TYPE_CHECKING:
    import pynini

Rewrite = tuple[Symbols, Symbols] | tuple[Symbols, Symbols, float]


def _checked(row: Rewrite) -> tuple[Symbols, Symbols, float]:
    match row:
        case [str() | [*_], str() | [*_], *costs] if len(costs) < 2 and all(
            isinstance(cost, Real) and float(cost) > -math.inf for cost in costs
        ):
            if not all(isinstance(s, str) and s.strip("\0") for side in row[:2] for s in side):
                raise FstlmError(f"{row!r} has a symbol that is NUL, empty or no text; remove it")
            return row[0], row[1], sum(costs)
    raise FstlmError(f"expected (intended, typed) or (intended, typed, cost), not {row!r:.80}")


def rewrites(rows: Iterable[Rewrite] | Mapping[str, Symbols]) -> pynini.Fst:
    """A transducer for any one of these (intended, typed) or (intended, typed, cost) rows."""
    arcs, states = [], 2
    for intended, typed, cost in map(_checked, rows.items() if isinstance(rows, Mapping) else rows):
        pairs = list(zip_longest(labels_of(intended), labels_of(typed), fillvalue=0)) or [(0, 0)]
        path = [0, *range(states, states + len(pairs) - 1), 1]
        arcs += [(path[i], *pair, 0 if i else cost, path[i + 1]) for i, pair in enumerate(pairs)]
        states += len(pairs) - 1
    if not arcs:
        raise FstlmError("there are no strings to make a machine of")
    final = np.where(np.arange(states) == 1, 0, np.inf)
    columns = (np.array(column) for column in zip(*arcs, strict=True))
    return bridge.to_pynini(Machine.from_arcs(0, final, *columns)).rmepsilon()


def rewrite(intended: Symbols, typed: Symbols, cost: float = 0.0) -> pynini.Fst:
    """A transducer from one string to another."""
    return rewrites([(intended, typed, cost)])


def accept(symbols: Symbols, cost: float = 0.0) -> pynini.Fst:
    """An acceptor of one string."""
    return rewrite(symbols, symbols, cost)


def any_of(strings: Iterable[Symbols] | Mapping[str, float]) -> pynini.Fst:
    """An acceptor of any one of these strings, or characters. A mapping gives each a cost."""
    if isinstance(strings, Mapping):
        return rewrites((text, text, cost) for text, cost in strings.items())
    return rewrites((text, text) for text in strings)


def escape(text: str) -> str:
    """Text for pynini's own string compiler, to which brackets and backslashes are syntax."""
    return bridge.import_pynini().escape(text)


def joined(labels: Iterable[int]) -> str:
    """Characters run together, and longer symbols have spaces between them."""
    listed = [label for label in labels if label]
    return (" " if max(listed, default=0) > END else "").join(map(symbol_of, listed))


def best_text(fst: pynini.Fst) -> str:
    """The output of a machine's cheapest path."""
    machine = machine_of(fst, "the machine")
    arcs = machine.arcs
    if shortest_distances(machine.final, arcs["target"], machine.sources(), arcs["cost"]) is None:
        raise FstlmError("the machine has a cycle of negative cost, so no path is the cheapest")
    best = bridge.import_pynini().shortestpath(bridge.to_pynini(machine))
    path = bridge.from_pynini(best.topsort())
    if path.start < 0:
        raise FstlmError("the machine has no path, so there is no text to give")
    return joined(path.arcs["olabel"].tolist())


def with_symbols(fst: pynini.Fst) -> pynini.Fst:
    """A copy with a symbol table, to print, draw or save one that has words for symbols."""
    machine = machine_of(fst, "the machine", trusted=True)
    table = symbol_table(np.union1d(machine.arcs["ilabel"], machine.arcs["olabel"]).tolist())
    return bridge.to_pynini(machine).set_input_symbols(table).set_output_symbols(table)
