"""To and from pynini, which is imported here and only when needed."""

import sys
from typing import TYPE_CHECKING, Any

from fstlm.errors import FstlmError, require
from fstlm.fst import binary
from fstlm.fst.machine import Machine

if TYPE_CHECKING:
    import pynini


def import_pynini() -> Any:
    remedy = "get it with: conda install -c conda-forge pynini"
    if sys.version_info >= (3, 15):
        remedy = "it has no build for this Python yet, so use Python 3.14"
    return require("pynini", remedy)


def to_pynini(
    machine: Machine, inputs: binary.Symbols | None = None, outputs: binary.Symbols | None = None
) -> pynini.Fst:
    return import_pynini().Fst.read_from_string(
        b"".join(binary.serialize(machine, inputs, outputs))
    )


def from_pynini(fst: pynini.Fst, what: str = "the machine") -> Machine:
    """The arrays of a machine. Symbol tables are left behind, and weights are read as costs."""
    library = import_pynini()
    if not isinstance(fst, library.Fst):
        raise FstlmError(f"{what} must be a pynini.Fst, not {type(fst).__name__}")
    bare = fst.copy() if fst.arc_type() == "standard" else library.arcmap(fst, map_type="to_std")
    data = bare.set_input_symbols(None).set_output_symbols(None).write_to_string()
    return binary.parse(data, what).machine
