"""OpenFst's binary files, written and read in bulk, without OpenFst."""

import struct
from collections.abc import Sequence

import numpy as np

from fstlm.files import StrPath, write_atomic
from fstlm.fst.machine import ARC, Machine
from fstlm.jit import Array, frozen, i64, kernel

Symbols = Sequence[str]
"""The symbol of each label, from 0."""

_FST_MAGIC, _SYMBOLS_MAGIC = 2125659606, 2125658996
_EXPANDED_AND_MUTABLE = 3


def _string(text: str) -> bytes:
    data = text.encode()
    return struct.pack("<i", len(data)) + data


def _symbol_table(symbols: Symbols) -> bytes:
    head = (
        struct.pack("<i", _SYMBOLS_MAGIC)
        + _string("fstlm")
        + struct.pack("<2q", *[len(symbols)] * 2)
    )
    return head + b"".join(_string(s) + struct.pack("<q", key) for key, s in enumerate(symbols))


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
    flags = (inputs is not None) | (outputs is not None) << 1
    header = struct.pack("<i", _FST_MAGIC) + _string("vector") + _string("standard")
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
    with write_atomic(path) as stream:
        stream.writelines(serialize(machine, inputs, outputs))


@kernel
def _separate(body: Array, final: Array, first: Array, arcs: Array) -> bool:
    """The inverse of `_interleave`. Returns whether the body holds that many whole states."""
    at = count = 0
    for state in range(len(final)):
        if at + 3 > len(body) or body[at + 2] != 0:
            return False
        final[state], size = body[at], 4 * i64(body[at + 1])
        at += 3
        if at + size > len(body):
            return False
        for i in range(size):
            arcs[count + i] = body[at + i]
        at, count = at + size, count + size
        first[state + 1] = count // 4
    return True


def parse_vector_body(data: bytes | memoryview, start: int, states: int) -> Machine:
    """The states of a vector FST. Raises ValueError if they are cut short or unsound."""
    body = np.frombuffer(data, np.uint32, len(data) // 4).copy()
    if not 0 <= 3 * states <= len(body):
        raise ValueError("it is cut short")
    final, first = np.empty(states, np.float32), np.zeros(states + 1, np.int64)
    arcs = np.empty(len(body) // 4, ARC)
    if not _separate(body, final.view(np.uint32), first, arcs.view(np.uint32)):
        raise ValueError("it is cut short")
    return Machine(start, frozen(final), frozen(first), frozen(arcs[: first[-1]])).validated()
