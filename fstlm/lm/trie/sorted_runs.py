"""Sorting and searching many short runs of one array: the children of many trie nodes."""

import numpy as np

from fstlm.jit import Array, inline, load64, prefetch, scratch, u64

BATCH = 128
"""Searches that are kept in flight together."""

LOW_HALF = (1 << 32) - 1
"""The mask of a sort key's tag, and of any 32-bit field."""

_DIGITS = 1 << 11
_SHORT_RUN = 28


@inline
def search_runs(
    records: Array, stride: int, mask: int, low: Array, size: Array, word: Array, count: int
) -> None:
    """Do up to BATCH binary searches in step, so that their cache misses overlap.

    Record `i` starts `i * stride` bytes into `records`, with a word in the bits of `mask`.
    Search `j` looks for `word[j]` among `size[j]` records from `low[j]`, whose words increase.
    It leaves the record's index in `low[j]`, or -1.
    """
    active = scratch(BATCH, np.int64)
    remaining = 0
    for j in range(count):
        # Words are distinct and increase, so word w is among the first w + 1.
        size[j] = min(size[j], word[j] + 1)
        prefetch(records, (low[j] + (size[j] >> 1)) * stride)
        active[remaining] = j
        remaining += size[j] > 1
    while remaining:
        still = 0
        for k in range(remaining):
            j = u64(active[k])
            half = size[j] >> 1
            beyond = (word[j] - (load64(records, (low[j] + half) * stride) & mask)) >> 63
            low[j] += half & ~beyond
            size[j] -= half
            prefetch(records, (low[j] + (size[j] >> 1)) * stride)
            active[u64(still)] = j
            still += size[j] > 1
        remaining = still
    for j in range(count):
        found = size[j] > 0 and load64(records, low[j] * stride) & mask == word[j]
        low[j] = low[j] if found else -1


@inline
def sort_run(keys: Array, spare: Array, start: int, end: int) -> None:
    """Sort `keys[start:end]`, which are `word << 32 | tag` with increasing tags."""
    if end - start <= _SHORT_RUN:
        for i in range(start + 1, end):
            key, j = keys[i], i
            while j > start and keys[j - 1] > key:
                keys[j] = keys[j - 1]
                j -= 1
            keys[j] = key
        return
    used = 0
    for i in range(start, end):
        used |= keys[i]
    bits = width = 0
    while used >> (32 + bits):
        bits += 1
    while (end - start) >> width and width < 11:
        width += 1
    passes = (bits + width - 1) // width
    width = (bits + passes - 1) // max(passes, 1)
    places = scratch(_DIGITS, np.int32)
    mask, source, target = (1 << width) - 1, keys, spare
    for step in range(passes):
        shift = 32 + step * width
        for digit in range(mask + 1):
            places[digit] = 0
        for i in range(start, end):
            places[u64(source[i] >> shift & mask)] += 1
        place = start
        for digit in range(mask + 1):
            places[digit], place = place, place + places[digit]
        for i in range(start, end):
            slot = u64(source[i] >> shift & mask)
            target[u64(places[slot])] = source[i]
            places[slot] += 1
        source, target = target, source
    if passes & 1:
        for i in range(start, end):
            keys[i] = spare[i]
