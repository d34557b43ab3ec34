"""Symbols and labels, chosen in one place.

A character's label is its code point, as with pynini's `utf8` tokens. A longer symbol, such as a
word or a phoneme, gets a label above all code points, the same throughout one process. Text
never passes through pynini's string compiler, so brackets and backslashes need no escaping.
"""

import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.machine import Machine
from fstlm.jit import Array, frozen

if TYPE_CHECKING:
    import pynini

Symbols = str | Sequence[str]
"""Text, in which each character is a symbol, or a list of symbols."""

SPACE = ord(" ")
END = 0x110000
"""The label that closes an input. It is no symbol's."""

_SPACE_SYMBOL = "<space>"
_long_symbols = ["<end of input>"]
_long_labels = {_SPACE_SYMBOL: SPACE, _long_symbols[0]: END}
_lock = threading.Lock()


def label_of(symbol: str) -> int:
    if len(symbol) == 1:
        return ord(symbol)
    with _lock:
        if symbol not in _long_labels:
            _long_labels[symbol] = END + len(_long_symbols)
            _long_symbols.append(symbol)
        return _long_labels[symbol]


def symbol_of(label: int) -> str:
    if label >= END + len(_long_symbols):
        raise FstlmError(f"label {label} is no character; attach a symbol table to its machine")
    return chr(label) if label < END else _long_symbols[label - END]


def labels_of(symbols: Symbols) -> Array:
    """int32 labels."""
    if isinstance(symbols, str):
        return np.frombuffer(symbols.encode("utf-32-le", "surrogatepass"), np.int32)
    return frozen(np.array([label_of(symbol) for symbol in symbols], np.int32))


def is_fst(value: object) -> bool:
    """Tells a pynini machine from other arguments, without importing pynini."""
    return hasattr(value, "arc_type")


def _relabelled(labels: Array, table: Any, what: str) -> Array:
    if table is None:
        return labels
    used, places = np.unique(labels, return_inverse=True)
    names = [table.find(label) for label in used.tolist()]
    if any(label and not name for label, name in zip(used, names, strict=True)):
        raise FstlmError(f"{what} has a label that its symbol table lacks; mend the table")
    return np.where(used > 0, labels_of(names), 0)[places]


def _spells_bytes(machine: Machine, labels: Array) -> bool:
    """Whether every label that could start a UTF-8 character is followed as it would be."""
    leads = (labels >= 0xC2) & (labels <= 0xF4)
    following = labels[np.isin(machine.sources(), machine.arcs["target"][leads])]
    continues = (following >= 0x80) & (following <= 0xBF)
    return bool(continues.any() and (continues | (following == 0)).all())


def machine_of(fst: pynini.Fst, what: str, *, trusted: bool = False) -> Machine:
    """A user's machine with our labels: by its symbol tables, or else as code points.

    Args:
        trusted: Take labels for code points even if they look like the bytes of UTF-8.
    """
    machine = bridge.from_pynini(fst, what)
    arcs = machine.arcs.copy()
    for side, table in (("ilabel", fst.input_symbols()), ("olabel", fst.output_symbols())):
        if table is None and not trusted and _spells_bytes(machine, arcs[side]):
            raise FstlmError(
                f"{what} spells characters as bytes; build it with token_type='utf8', "
                "or with the helpers in fstlm.channels; with_symbols marks it as characters"
            )
        arcs[side] = _relabelled(arcs[side], table, what)
    return machine._replace(arcs=frozen(arcs))


def symbol_table(labels: Iterable[int]) -> pynini.SymbolTable:
    """Names for these labels, as OpenFst's tools need them."""
    table = bridge.import_pynini().SymbolTable("fstlm")
    table.add_symbol("<epsilon>", 0)
    for label in sorted(set(labels) - {0}):
        table.add_symbol(_SPACE_SYMBOL if label == SPACE else symbol_of(label), label)
    return table
