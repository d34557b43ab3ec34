"""Finding, hashing and numbering stretches of UTF-8 bytes, with few branches.

A table holds only hashes: a slot is the high bits of one, and its number in the others. Two stored
texts that it cannot tell apart are both reported absent. So the only possible mistake is to find a
text that was never stored, about once in 2**64 / (stored texts) tries.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fstlm.jit import Array, inline, load64, prefetch, trailing_zeros, wrapping_product

PADDING = b"\n" * 192
"""What has to follow a text."""

_STEP, _GROUP = 48, 8
_KEEP = np.frombuffer(b"\xff" * _STEP + bytes(_STEP), np.uint8)
_A, _B, _C = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3, 0x4D5A2DA51DE1AA47
_D, _E, _F = 0x2545F4914F6CDD1D, 0x61C8864680B583EB, 0x5851F42D4C957F2D


def _vector(context: Any, builder: Any, signature: Any, args: Any, bits: int) -> Any:
    """The 64 bytes from item `args[1]` of the array `args[0]`, in lanes of so many bits."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    pointer = ir.VectorType(ir.IntType(bits), 512 // bits).as_pointer()
    return builder.load(builder.bitcast(builder.gep(data, [args[1]]), pointer), align=1)


@intrinsic
def _matching(typing: Any, slots: Any, group: Any, wanted: Any, mask: Any) -> Any:
    """A bit for each slot of a group: whether it has the wanted bits under the mask."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        held = _vector(context, builder, signature, args, 64)
        first, lanes = ir.IntType(32)(0), ir.VectorType(ir.IntType(32), _GROUP)(None)
        one = (builder.insert_element(held.type(None), value, first) for value in args[2:])
        wanted, mask = (builder.shuffle_vector(vector, vector, lanes) for vector in one)
        differing = builder.and_(builder.xor(held, wanted), mask)
        same = builder.icmp_unsigned("==", differing, held.type(None))
        return builder.zext(builder.bitcast(same, ir.IntType(_GROUP)), ir.IntType(64))

    return types.int64(slots, types.int64, types.int64, types.int64), generate


@intrinsic
def low_bytes(typing: Any, array: Any, offset: Any) -> Any:
    """A bit for each of the 64 bytes from an offset: whether it is a space or a control."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        text = _vector(context, builder, signature, args, 8)
        low = builder.icmp_unsigned("<=", text, text.type([32] * 64))
        return builder.bitcast(low, ir.IntType(64))

    return types.int64(array, types.int64), generate


@intrinsic
def _high_product(typing: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in args))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.int64(types.int64, types.int64), generate


@inline
def _mixed(a: int, b: int) -> int:
    return wrapping_product(a, b) ^ _high_product(a, b)


@inline
def _pair(text: Array, at: int, skip: int, a: int, b: int) -> int:
    first = load64(text, at) & load64(_KEEP, skip)
    return _mixed(first ^ a, (load64(text, at + 8) & load64(_KEEP, skip + 8)) ^ b)


@inline
def span_hash(text: Array, start: int, end: int) -> int:
    found = 0
    while True:
        skip = max(_STEP - (end - start), 0)
        found = (
            _pair(text, start, skip, _A, _B ^ found)
            ^ _pair(text, start + 16, skip + 16, _C, _D)
            ^ _pair(text, start + 32, skip + 32, _E, _F)
        )
        start += _STEP
        if start >= end:
            return _mixed(found ^ _D, _A)


class SpanTable(NamedTuple):
    slots: Array
    numbers: int
    """The mask of a slot's number, which is stored plus 1. All ones marks a clash."""


def span_table(size: int) -> SpanTable:
    """An empty table for the numbers below `size`. Its slots come in groups, a cache line each."""
    room = np.zeros(_GROUP * (size // 5 + 2), np.int64)
    start = -room.ctypes.data % 64 // 8
    return SpanTable(room[start:][: len(room) - _GROUP], (1 << (size + 1).bit_length()) - 1)


@inline
def _home(table: SpanTable, hashed: int) -> int:
    return _high_product(hashed << 32 | (hashed >> 32) & 0xFFFFFFFF, len(table.slots)) & -_GROUP


@inline
def expect_span(table: SpanTable, hashed: int) -> None:
    """Start fetching the slot."""
    prefetch(table.slots, 8 * _home(table, hashed))


@inline
def _slot(table: SpanTable, hashed: int) -> int:
    """The one that holds the hash, or else the empty one where it belongs."""
    group = _home(table, hashed)
    while True:
        found = _matching(table.slots, group, hashed, ~table.numbers)
        found |= _matching(table.slots, group, 0, -1)
        if found:
            return group + trailing_zeros(found)
        group = group + _GROUP if group + _GROUP < len(table.slots) else 0


@inline
def store_span(table: SpanTable, hashed: int, number: int) -> None:
    slot = _slot(table, hashed)
    value = table.numbers if table.slots[slot] else number + 1
    table.slots[slot] = hashed & ~table.numbers | value


@inline
def find_span(table: SpanTable, hashed: int) -> int:
    """The number, or -1."""
    value = load64(table.slots, 8 * _slot(table, hashed)) & table.numbers
    return -1 if value == table.numbers else value - 1
