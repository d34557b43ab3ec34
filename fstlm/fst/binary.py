"""OpenFst's binary files, written and read in bulk, without OpenFst."""

import struct
from typing import Any, NamedTuple

import numpy as np

from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe, open_binary, write_compressed
from fstlm.fst.machine import ARC, Machine
from fstlm.fst.symbols import Symbols as Symbols
from fstlm.fst.symbols import by_label
from fstlm.jit import Array, frozen, i64, kernel
from fstlm.store import expect

MAGIC = struct.pack("<i", 2125659606)
"""How every OpenFst file starts."""

_SYMBOLS_MAGIC = struct.pack("<i", 2125658996)
_EXPANDED_AND_MUTABLE = 3
_HAS_INPUTS, _HAS_OUTPUTS, _ALIGNED = 1, 2, 4
_CONST_STATE = np.dtype([("final", "<f4"), ("first", "<u4"), ("arcs", "<u4"), ("epsilons", "V8")])


class Stored(NamedTuple):
    """A machine, and the symbol tables that its file holds."""

    machine: Machine
    inputs: dict[int, str] | None
    outputs: dict[int, str] | None


def _string(text: str) -> bytes:
    data = text.encode()
    return struct.pack("<i", len(data)) + data


def _symbol_table(symbols: Symbols) -> bytes:
    table = by_label(symbols)
    sizes = struct.pack("<2q", max(table, default=-1) + 1, len(table))
    entries = (_string(symbol) + struct.pack("<q", label) for label, symbol in table.items())
    return b"".join([_SYMBOLS_MAGIC, _string("fstlm"), sizes, *entries])


@kernel
def _interleave(final: Array, first: Array, arcs: Array, body: Array) -> None:
    """Each state is its final weight, an int64 count and its arcs, in 32-bit pieces."""
    at = 0
    for state in range(len(final)):
        body[at], body[at + 1], body[at + 2] = final[state], first[state + 1] - first[state], 0
        at += 3
        for i in range(4 * first[state], 4 * first[state + 1]):
            body[at] = arcs[i]
            at += 1


def serialize(
    machine: Machine, inputs: Symbols | None = None, outputs: Symbols | None = None
) -> list[bytes | memoryview]:
    """A vector FST with standard arcs. Its properties are left for the reader to work out."""
    flags = _HAS_INPUTS * (inputs is not None) | _HAS_OUTPUTS * (outputs is not None)
    header = MAGIC + _string("vector") + _string("standard")
    header += struct.pack(
        "<iiQqqq", 2, flags, _EXPANDED_AND_MUTABLE, machine.start, len(machine.final), 0
    )
    tables = [_symbol_table(inputs)] if inputs is not None else []
    if outputs is not None:
        tables.append(tables[0] if outputs is inputs else _symbol_table(outputs))
    body = np.empty(3 * len(machine.final) + 4 * len(machine.arcs), np.uint32)
    _interleave(machine.final.view(np.uint32), machine.first, machine.arcs.view(np.uint32), body)
    return [header, *tables, body.data.cast("B")]


def write(
    path: StrPath, machine: Machine, inputs: Symbols | None = None, outputs: Symbols | None = None
) -> None:
    with write_compressed(path) as stream:
        stream.writelines(serialize(machine, inputs, outputs))


class _Cursor:
    """Takes values from the front of some bytes. No size is believed until it is seen to fit."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = memoryview(data), 0

    def take(self, size: int) -> memoryview:
        expect(0 <= size <= len(self.data) - self.at, "it is cut short")
        self.at += size
        return self.data[self.at - size : self.at]

    def values(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def string(self) -> str:
        return str(self.take(*self.values("<i")), "utf-8")

    def symbol_table(self) -> dict[int, str]:
        expect(self.take(4) == _SYMBOLS_MAGIC, "a symbol table is missing")
        self.string()
        entries = ((self.string(), self.values("<q")[0]) for _ in range(self.values("<2q")[1]))
        return {label: symbol for symbol, label in entries}

    def array(self, dtype: np.dtype[Any], count: int, alignment: int = 1) -> Array:
        self.take(-self.at % alignment)
        return np.frombuffer(self.take(count * dtype.itemsize), np.uint8).copy().view(dtype)


@kernel
def _separate(body: Array, final: Array, first: Array, arcs: Array) -> int:
    """The inverse of `_interleave`. Returns the number of states, or -1 if they do not fit."""
    at = count = state = 0
    while at < len(body) and state < len(final):
        if at + 3 > len(body) or body[at + 2] != 0:
            return -1
        final[state], size = body[at], 4 * i64(body[at + 1])
        at += 3
        if at + size > len(body):
            return -1
        for i in range(size):
            arcs[count + i] = body[at + i]
        at, count, state = at + size, count + size, state + 1
        first[state] = count // 4
    return state if at == len(body) else -1


def _vector_body(cursor: _Cursor, states: int) -> tuple[Array, Array, Array]:
    """A file that was written to a pipe says -1 for its number of states."""
    body = cursor.array(np.dtype("<u4"), (len(cursor.data) - cursor.at) // 4)
    room = states if 0 <= 3 * states <= len(body) else len(body) // 3
    final, first = np.empty(room, np.float32), np.zeros(room + 1, np.int64)
    arcs = np.empty(len(body) // 4, ARC)
    found = _separate(body, final.view(np.uint32), first, arcs.view(np.uint32))
    expect(found >= 0 and states in (found, -1), "it is cut short, or its sizes disagree")
    return final[:found], first[: found + 1], arcs[: first[found]]


def _const_body(cursor: _Cursor, states: int, arcs: int, step: int) -> tuple[Array, Array, Array]:
    records = cursor.array(_CONST_STATE, states, step)
    first = np.concatenate(([0], np.cumsum(records["arcs"], dtype=np.int64)))
    expect((first[:-1] == records["first"]).all(), "its states overlap")
    return records["final"], first, cursor.array(ARC, arcs, step)


def parse(data: bytes, what: str) -> Stored:
    """A vector or const FST with standard or log arcs, checked so that kernels can walk it."""
    cursor = _Cursor(data)
    try:
        expect(cursor.take(4) == MAGIC, "it does not start as one")
        kind, arc_type = cursor.string(), cursor.string()
        if kind not in ("vector", "const") or arc_type not in ("standard", "log"):
            raise FstlmError(
                f"{what} is a {kind[:30]!r} FST with {arc_type[:30]!r} arcs; make it a vector or "
                "const FST with standard arcs, using fstconvert and fstmap"
            )
        version, flags, _, start, states, arcs = cursor.values("<iiQqqq")
        inputs = cursor.symbol_table() if flags & _HAS_INPUTS else None
        outputs = cursor.symbol_table() if flags & _HAS_OUTPUTS else None
        if kind == "vector":
            body = _vector_body(cursor, states)
        else:
            body = _const_body(cursor, states, arcs, 16 if flags & _ALIGNED or version == 1 else 1)
        return Stored(Machine(start, *map(frozen, body)).validated(), inputs, outputs)
    except ValueError as error:
        raise FstlmError(f"{what} is not a valid FST ({error}); copy or make it again") from error


def read(path: StrPath) -> Stored:
    """`parse` a file, plain or compressed."""
    with open_binary(path) as stream:
        data = stream.read()
    return parse(data, describe(path))
