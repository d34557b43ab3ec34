import shutil
import sys
from xml.etree import ElementTree

import pytest

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.fst.drawing import draw

pynini = pytest.importorskip("pynini")
pytest.importorskip("graphviz")
pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="dot is not installed")


def machine(arcs, finals):
    fst = pynini.Fst()
    fst.add_states(1 + max(max(arc[0], arc[-1]) for arc in arcs))
    for source, read, written, cost, target in arcs:
        fst.add_arc(source, pynini.Arc(read, written, cost, target))
    for state, cost in finals.items():
        fst.set_final(state, cost)
    return fst.set_start(0)


def labels(drawing):
    """The text of each arc in the SVG, and whether it is marked."""
    texts = ElementTree.fromstring(drawing.svg).iterfind(".//{*}g[@class='edge']/{*}text")
    return {text.text: text.get("fill") != "#333333" for text in texts}


def test_code_points_are_visible_and_the_best_path_is_marked():
    arcs = [(0, 233, 233, 1, 1), (0, 97, 0, 0.5, 2), (1, 32, 10, 0, 2), (2, 2**30, 2**30, 0, 2)]
    found = labels(draw(machine(arcs, {1: 0.25, 2: 4})))
    assert found == {"é / 1": True, "a:ε / 0.5": False, "␣:U+000A": False, "[1073741824]": False}


def test_symbols_show_as_they_are():
    words = ["<unk>", "<b>x</b>", 'a"b', "\\N", "end\\", "&amp;", "a:b", "}];"]
    table = pynini.SymbolTable()
    for word in ["<eps>", *words]:
        table.add_symbol(word)
    fst = machine([(0, i, i, 0, 1) for i in range(1, len(words) + 1)], {1: 0})
    assert set(labels(draw(fst.set_input_symbols(table)))) == set(words)


@pytest.mark.parametrize("finals", [{1: 0}, {}], ids=["negative cycle", "no path"])
def test_without_a_best_path_nothing_is_marked(finals):
    fst = machine([(0, 97, 97, 1, 1), (1, 98, 98, -2, 0)], finals)
    assert labels(draw(fst)) == {"a / 1": False, "b / -2": False}
    assert labels(draw(pynini.Fst())) == {}


def test_saving_and_showing(tmp_path):
    drawing = draw(pynini.accep("ab"), tmp_path / "m.svg")
    assert (tmp_path / "m.svg").read_text() == drawing._repr_svg_()
    drawing.save(tmp_path / "m.png")
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(FstlmError, match=r"choose from \.svg"):
        drawing.save(tmp_path / "m.fst")


def test_a_large_machine_is_refused():
    with pytest.raises(FstlmError, match="too large to read"):
        draw(pynini.accep("a" * (limits.DRAWN_ARCS + 1)))


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FstlmError, match="dot program"):
        draw(pynini.accep("a"), tmp_path / "m.svg")
    assert not list(tmp_path.iterdir())
    monkeypatch.setitem(sys.modules, "graphviz", None)
    with pytest.raises(FstlmError, match="plot extra"):
        draw(pynini.accep("a"))
