"""Pictures of machines, laid out by Graphviz, with the best path marked."""

import sys
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError, check_choice, require_extra
from fstlm.files import StrPath, write_atomic
from fstlm.fst.bridge import from_pynini
from fstlm.fst.distances import shortest_distances
from fstlm.fst.machine import Machine

if TYPE_CHECKING:
    import pynini

_SUFFIXES = (".svg", ".png", ".pdf")
_PLAIN = {"fontname": "Helvetica", "fontsize": "11", "color": "#777777", "fontcolor": "#333333"}
_MARKED = {"color": "#c2410c", "fontcolor": "#c2410c", "penwidth": "2.2"}
_LONGEST_SYMBOL = 40
_TIE = 1e-5


@dataclass(frozen=True, repr=False)
class Drawing:
    """A picture. As the value of a notebook's cell, it shows itself."""

    source: str
    """In Graphviz's language, DOT."""

    @cached_property
    def svg(self) -> str:
        return self._render("svg").decode()

    def save(self, path: StrPath) -> None:
        """Write SVG, PNG or PDF atomically, as the suffix says."""
        kind = Path(path).suffix.lower()
        check_choice("kind of picture", kind, _SUFFIXES)
        picture = self.svg.encode() if kind == ".svg" else self._render(kind[1:])
        with write_atomic(path) as stream:
            stream.write(picture)

    def _render(self, kind: str) -> bytes:
        graphviz = require_extra("graphviz", "plot")
        try:
            return graphviz.pipe("dot", kind, self.source.encode(), quiet=True)
        except graphviz.ExecutableNotFound as error:
            raise FstlmError(
                "drawing needs Graphviz's dot program, which is not on the PATH; install the "
                "graphviz package with apt, brew or conda"
            ) from error
        except graphviz.CalledProcessError as error:
            reason = error.stderr.decode(errors="replace").strip()[:200]
            raise FstlmError(f"Graphviz's dot could not draw the machine: {reason}") from error

    def _repr_svg_(self) -> str:
        return self.svg


def _best_path(machine: Machine) -> tuple[set[int], set[int]]:
    """The states and arcs of the cheapest path.

    Both are empty if there is no path, or if a cycle of negative cost leaves none the cheapest.
    Among equals, the one with the fewest arcs wins.
    """
    sources, targets, costs = machine.sources(), machine.arcs["target"], machine.arcs["cost"]
    to_end = shortest_distances(machine.final, targets, sources, costs)
    if to_end is None or machine.start < 0 or to_end[machine.start] == np.inf:
        return set(), set()
    steps = np.where(costs + to_end[targets] <= to_end[sources] + _TIE, 1, np.inf)
    ends = np.where((machine.final <= to_end + _TIE) & (to_end < np.inf), 0, np.inf)
    left = shortest_distances(ends, targets, sources, steps)
    assert left is not None  # No step is negative.
    state, arcs = machine.start, set[int]()
    while left[state]:
        arc = int(np.argmin(np.where(sources == state, steps + left[targets], np.inf)))
        state, arcs = int(targets[arc]), arcs | {arc}
    return {machine.start, *targets[list(arcs)].tolist()}, arcs


def _visible(character: str) -> str:
    if character == " ":
        return "␣"
    hidden = unicodedata.category(character)[0] in "CZ"
    return f"U+{ord(character):04X}" if hidden else character


def _symbol(label: int, table: Any) -> str:
    if label == 0:
        return "ε"
    if table is not None:
        text = table.find(label) or f"[{label}]"
    else:
        text = chr(label) if label <= sys.maxunicode else f"[{label}]"
    cut = "…" if len(text) > _LONGEST_SYMBOL else ""
    return "".join(map(_visible, text[:_LONGEST_SYMBOL])) + cut


def _weighted(text: str, cost: float) -> str:
    return f"{text} / {cost:.3g}" if abs(cost) > 1e-6 else text


def draw(machine: pynini.Fst, path: StrPath | None = None) -> Drawing:
    """Draw a machine from left to right, and save the picture if there is a path.

    An arc reads `input:output / cost`, or `label / cost` if both sides are the same. Labels are
    named by the machine's symbol tables, or else taken for Unicode code points. Epsilon shows as
    ε, and the space as ␣. The cheapest path is in orange, if there is one.
    """
    graphviz = require_extra("graphviz", "plot")
    arrays = from_pynini(machine)
    if max(len(arrays.arcs), len(arrays.final)) > limits.DRAWN_ARCS:
        raise FstlmError(
            f"a machine of {len(arrays.final):,} states and {len(arrays.arcs):,} arcs is too large "
            f"to read as a picture, and the limit is {limits.DRAWN_ARCS:,} of each; draw a "
            "smaller one, or a part of it such as pynini.prune leaves"
        )
    best_states, best_arcs = _best_path(arrays)
    graph = graphviz.Digraph(
        "machine",
        graph_attr={"rankdir": "LR", "nodesep": "0.2", "ranksep": "0.3"},
        node_attr={**_PLAIN, "shape": "circle", "width": "0.3", "margin": "0.02"},
        edge_attr={**_PLAIN, "arrowsize": "0.6"},
    )
    if arrays.start >= 0:
        graph.node("start", shape="point", width="0.05")
        graph.edge("start", str(arrays.start))
    for state, cost in enumerate(arrays.final.tolist()):
        look = dict(_MARKED) if state in best_states else {}
        if cost < np.inf:
            look.update(label=_weighted(str(state), cost), shape="ellipse", peripheries="2")
        graph.node(str(state), **look)
    inputs, outputs = machine.input_symbols(), machine.output_symbols()
    for index, (source, arc) in enumerate(zip(arrays.sources(), arrays.arcs.tolist(), strict=True)):
        ilabel, olabel, cost, target = arc
        # An acceptor often carries a table on one side only.
        same = ilabel == olabel and (inputs is None or outputs is None)
        read = _symbol(ilabel, outputs if same and inputs is None else inputs)
        written = read if same else _symbol(olabel, outputs)
        text = _weighted(read if read == written else f"{read}:{written}", cost)
        # Graphviz expands HTML entities even in plain labels.
        label = graphviz.escape(text.replace("&", "&amp;"))
        graph.edge(str(source), str(target), label, **(_MARKED if index in best_arcs else {}))
    drawing = Drawing(graph.source)
    if path is not None:
        drawing.save(path)
    return drawing
