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


def _side(chunks: list[tuple[str, ...]], tokens: str, width: int) -> tuple[Array, dict[int, str]]:
    """Each chunk's labels, padded with epsilons to a width, and the symbol table."""
    symbols = sorted({symbol for chunk in chunks for symbol in chunk})
    if clashes := [symbol for symbol in (*TEXT_EPSILONS, SPACE) if symbol in symbols]:
        raise FstlmError(f"FST files reserve the symbol {clashes[0]}; rename it in the pairs")
    labels = {s: ord(s) if tokens == "chars" else n for n, s in enumerate(symbols, 1)}
    rows = np.zeros((len(chunks), width), np.int32)
    for row, chunk in zip(rows, chunks, strict=True):
        row[: len(chunk)] = [labels[symbol] for symbol in chunk]
    return rows, {0: "<epsilon>"} | {n: SPACE if s == " " else s for s, n in labels.items()}


def transducer(joint: BackoffModel, units: Units, expand: bool) -> Exported:
    """The model's acceptor, with each unit spelled out as a chain of arcs. Its first has the cost.

    A character's label is its code point. Other symbols are numbered from 1, in sorted order.
    """
    labels = np.arange(len(units.listed), dtype=np.int32) - FIRST_UNIT + 1
    labels[:FIRST_UNIT] = NO_LABEL
    machine = acceptor(joint.columns, labels)
    machine = expanded(machine) if expand else machine
    listed = units.listed[FIRST_UNIT - 1 :]  # By label, so a back-off arc spells two empty chunks.
    lengths = np.array([max(len(read), len(written), 1) for read, written in listed])
    (read, inputs), (written, outputs) = (
        _side([unit[side] for unit in listed], units.tokens[side], lengths.max()) for side in (0, 1)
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
        np.where(step > 0, 0, arcs["cost"]),
        np.where(step + 1 < sizes[old], inner + 1, arcs["target"]),
    )
    return Exported(chained, inputs, outputs)
