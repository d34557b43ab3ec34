"""Keys that a word and its likely misspellings have in common, and the table that holds them.

A key is a word's first seven letters with up to two deleted, or its first seven consonant sounds
with up to one deleted. Letters are bytes here, without their accents; 0 is none.
"""

from typing import NamedTuple

import numpy as np

from fstlm.jit import Array, i64, inline, kernel, scramble, scratch, u64

MOST_KEYS = 40
CHECK_BITS = 7
"""A posting is a spelling's number, above so many more bits of its key's hash."""

_PREFIX, _SKELETON = 7, 1 << 56
_CHECK_MASK = (1 << CHECK_BITS) - 1


class Postings(NamedTuple):
    """Bucket b holds `items[first[b] : first[b + 1]]`, in order of their spellings' numbers."""

    first: Array
    items: Array


@inline
def _deletions(key: int, start: int, size: int, tag: int, out: Array, count: int) -> int:
    """Append the key without each byte from `start` on, skipping those that would repeat."""
    for at in range(start, size):
        below = key & ((1 << 8 * at) - 1)
        out[count] = below | (key >> 8 * at + 8) << 8 * at | tag
        count += at == start or (key >> 8 * at) & 255 != (key >> 8 * at - 8) & 255
    return count


@inline
def keys_of(letters: Array, sounds: Array, out: Array) -> tuple[int, int, int]:
    """Write a spelling's keys, and return where each kind ends.

    First come its letters with up to one deleted and, last of those, its skeleton. Then the
    skeleton with one deleted, and then its letters with two deleted.
    """
    prefix = size = skeleton = consonants = last = 0
    for letter in letters:
        sound = i64(sounds[letter])
        if letter and size < _PREFIX:
            # All vowels are one sound at the start, and none elsewhere.
            sound = 255 if size == 0 and sound == 0 else sound
            prefix, size = prefix | i64(letter) << 8 * size, size + 1
        if sound and sound != last and consonants < _PREFIX:
            skeleton, consonants = skeleton | sound << 8 * consonants, consonants + 1
        last = sound
    out[0] = prefix
    narrow = _deletions(prefix, 0, size, 0, out, 1) + 1
    out[narrow - 1] = skeleton | _SKELETON
    count = sounded = _deletions(skeleton, 0, consonants * (consonants > 2), _SKELETON, out, narrow)
    for at in range(size - 1 if size > 2 else 0):
        shorter = prefix & ((1 << 8 * at) - 1) | (prefix >> 8 * at + 8) << 8 * at
        count = _deletions(shorter, at, size - 1, 0, out, count)
    return narrow, sounded, count


@inline
def fingerprint(key: int) -> int:
    return scramble(key) & 0xFFFF


@inline
def bucket_of(postings: Postings, key: int) -> tuple[int, int]:
    """A key's bucket, and the check bits that its postings have."""
    mixed = scramble(key)
    return (mixed >> CHECK_BITS) & (len(postings.first) - 3), mixed & _CHECK_MASK


@kernel
def _post(spellings: Array, looks: Array, sounds: Array, out: Postings, counting: bool) -> None:
    keys = scratch(MOST_KEYS, np.int64)
    for number in range(len(spellings)):
        spelling = spellings[number]
        narrow, sounded, count = keys_of(looks[spelling.start : spelling.stop], sounds, keys)
        spelling.skeleton = fingerprint(keys[narrow - 1])
        for i in range(sounded if spelling.by_ear else count):
            bucket, check = bucket_of(out, keys[i])
            if not counting:
                out.items[u64(out.first[u64(bucket + 1)])] = number << CHECK_BITS | check
            out.first[u64(bucket + 1 + counting)] += 1


def post(spellings: Array, looks: Array, sounds: Array) -> Postings:
    """Index spellings, which are records of a `start` and a `stop` in `looks`, and `by_ear`.

    Each one's `skeleton` is set to the `fingerprint` of that key.
    """
    first = np.zeros((4 << len(spellings).bit_length()) + 2, np.int32)
    _post(spellings, looks, sounds, Postings(first, np.empty(0, np.int32)), True)
    np.cumsum(first, out=first)
    postings = Postings(first, np.empty(first[-1], np.int32))
    _post(spellings, looks, sounds, postings, False)
    return postings
