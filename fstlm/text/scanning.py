"""Finding and hashing white-space-separated tokens in UTF-8 bytes, eight bytes at a time.

Separators are space, tab, CR, LF and NUL, as in KenLM. A no-break space is part of its token.

A hash table is an int64 array of (key, value) pairs. A token of up to seven bytes is its own key.
A longer one has a hash for a key, and is compared with its spelling, whose offset in another text
is the high half of the value. The low half is the token's number.
"""

import numpy as np

from fstlm.jit import Array, inline, load64, scramble, trailing_zeros, wrapping_sum

NEWLINE = 10
NUMBER_MASK = (1 << 31) - 1

_PADDING = b"\n" * 16
_SEPARATORS = 1 | 1 << 9 | 1 << 10 | 1 << 13 | 1 << 32
_ABOVE_SPACE = 0x2121212121212121
_HIGH_BITS = ~0x7F7F7F7F7F7F7F7F


def padded(data: bytes) -> Array:
    """Text as kernels take it: followed by line feeds, so that reading ahead is safe."""
    return np.frombuffer(data + _PADDING, np.uint8)


def empty_slots(tokens: int) -> Array:
    """A hash table with room for so many tokens."""
    return np.zeros(2 << (3 * tokens // 2 + 2).bit_length(), np.int64)


@inline
def text_size(text: Array) -> int:
    return len(text) - 16


@inline
def is_separator(byte: int) -> bool:
    return byte <= 32 and (_SEPARATORS >> byte) & 1 == 1


@inline
def token_end(text: Array, at: int) -> int:
    while True:
        chunk = load64(text, at)
        low_bytes = wrapping_sum(chunk, -_ABOVE_SPACE) & ~chunk & _HIGH_BITS
        at += trailing_zeros(low_bytes) >> 3
        if low_bytes:
            if is_separator(text[at]):
                return at
            at += 1


@inline
def token_key(text: Array, start: int, end: int) -> int:
    size = end - start
    if size < 8:
        return load64(text, start) & ((1 << 8 * size) - 1)
    key = size
    for at in range(start, end - 8, 8):
        key = scramble(wrapping_sum(key, load64(text, at)))
    return scramble(wrapping_sum(key, load64(text, end - 8))) | -(1 << 63)


@inline
def home_slot(slots: Array, key: int) -> int:
    return (scramble(key) << 1) & (len(slots) - 1)


@inline
def probe(slots: Array, spellings: Array, key: int, text: Array, start: int, end: int) -> int:
    """The slot that holds the token, or the empty one where it belongs."""
    slot = home_slot(slots, key)
    while slots[slot] != 0:
        if slots[slot] == key:
            if key > 0:
                break
            shift = (slots[slot + 1] >> 31) - start
            if end + shift < len(spellings) and is_separator(spellings[end + shift]):
                different = load64(text, end - 8) ^ load64(spellings, end + shift - 8)
                for at in range(start, end - 8, 8):
                    different |= load64(text, at) ^ load64(spellings, at + shift)
                if different == 0:
                    break
        slot = (slot + 2) & (len(slots) - 1)
    return slot
