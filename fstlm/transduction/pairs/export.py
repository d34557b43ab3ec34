"""A joint n-gram model as a transducer, for pynini and OpenFst."""

from typing import NamedTuple

import numpy as np

from fstlm.errors import FstlmError
from fstlm.fst.machine import Machine
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.formats.acceptor import NO_LABEL, acceptor, expanded
from fstlm.lm.formats.fst_writer import TEXT_EPSILONS
from fstlm.text.tokenizers import SPACE
from fstlm.transduction.pairs.units import FIRST_UNIT, Units


class Exported(NamedTuple):
    machine: Machine
    inputs: dict[int, str]
    outputs: dict[int, str]


def _labels(units: Units, side: int) -> dict[str, int]:
    """A character's label is its code point. Other symbols are numbered from 1, in sorted order."""
    symbols = sorted({symbol for unit in units.listed for symbol in unit[side]})
    if clashes := [symbol for symbol in (*TEXT_EPSILONS, SPACE) if symbol in symbols]:
        raise FstlmError(f"FST files reserve the symbol {clashes[0]}; rename it in the pairs")
    return {s: ord(s) if units.tokens[side] == "chars" else n for n, s in enumerate(symbols, 1)}


def _table(labels: dict[str, int]) -> dict[int, str]:
    return {0: "<epsilon>"} | {
        n: SPACE if symbol == " " else symbol for symbol, n in labels.items()
    }


def _spelled(chunks: list[tuple[str, ...]], labels: dict[str, int], width: int) -> Array:
    """Each chunk's labels, padded with epsilons to a width."""
    rows = np.zeros((len(chunks), width), np.int32)
    for row, chunk in zip(rows, chunks, strict=True):
        row[: len(chunk)] = [labels[symbol] for symbol in chunk]
    return rows


def _numbered(model: BackoffModel, expand: bool) -> Machine:
    """The model's acceptor without its special words. The first other word has label 1."""
    labels = np.arange(len(model.vocabulary), dtype=np.int32) - FIRST_UNIT + 1
    labels[:FIRST_UNIT] = NO_LABEL
    machine = acceptor(model.columns, labels)
    return expanded(machine) if expand else machine


def text_acceptor(text: BackoffModel, units: Units, weight: float, expand: bool) -> Exported:
    """The text model over the symbols that units write, with its costs times a weight."""
    machine, outputs = _numbered(text, expand), _labels(units, 1)
    words = text.vocabulary.words[FIRST_UNIT:]
    by_label = np.array([0, *(outputs.get(" " if w == SPACE else w, NO_LABEL) for w in words)])
    kept = (labels := by_label[machine.arcs["ilabel"]]) != NO_LABEL
    arcs, labels, final = machine.arcs[kept], labels[kept], machine.final.copy()
    final[final < np.inf] *= weight
    columns = machine.sources()[kept], labels, labels, weight * arcs["cost"], arcs["target"]
    return Exported(Machine.from_arcs(machine.start, final, *columns), *[_table(outputs)] * 2)


def transducer(joint: BackoffModel, units: Units, costs: Array, expand: bool) -> Exported:
    """The model's acceptor, with each unit spelled out as a chain of arcs. Its first has the cost.

    Args:
        costs: What each unit costs besides.
    """
    machine, labels = _numbered(joint, expand), [_labels(units, side) for side in (0, 1)]
    listed = units.listed[FIRST_UNIT - 1 :]  # By label, so a back-off arc spells two empty chunks.
    lengths = np.array([max(len(read), len(written), 1) for read, written in listed])
    read, written = (
        _spelled([unit[side] for unit in listed], labels[side], lengths.max()) for side in (0, 1)
    )
    sizes = lengths[machine.arcs["ilabel"]]
    old = np.repeat(np.arange(len(sizes)), sizes)
    arcs, step = machine.arcs[old], np.arange(len(old)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    inner = len(machine.final) - 1 + np.cumsum(step > 0)
    chained = Machine.from_arcs(
        machine.start,
        np.append(machine.final, np.full(len(old) - len(sizes), np.inf)),
        np.where(step > 0, inner, machine.sources()[old]),
        read[arcs["ilabel"], step],
        written[arcs["ilabel"], step],
        np.where(step > 0, 0, arcs["cost"] + costs[FIRST_UNIT - 1 :][arcs["ilabel"]]),
        np.where(step + 1 < sizes[old], inner + 1, arcs["target"]),
    )
    return Exported(chained, *map(_table, labels))
