"""A second index, for spellings that too many others begin like, such as `python3-...`.

Such a spelling is cut into four pieces, with a letter left out between each two. One edit, even a
transposition, then spoils one piece at most, so a form within two edits has two of them intact.
The keys are the six pairs of pieces, each with the spelling's length.
"""

import numpy as np

from fstlm.jit import Array, i64, inline, kernel, prefetch, scramble, u64, wrapping_product
from fstlm.spelling.lookup.distance import distances
from fstlm.spelling.lookup.keys import CHECK_BITS, Postings, bucket_of

CROWD = 48
"""A spelling is crowded if so many likelier ones share a bucket of the first index with it."""

NO_PIECES = Postings(np.zeros(3, np.int32), np.empty(0, np.int32))

_PIECES, _PAIRS, _SHORTEST, _EDITS = 4, 6, 7, 2
_MIXER = 0x100000001B3


@inline
def _key(look: Array, length: int, first: int, second: int, shift: int) -> int:
    """Hash two pieces of a spelling of `length` letters, as they would lie in `look`.

    The other two pieces are taken to be spoiled. The first of those made `look` longer by `shift`.
    """
    key = (length * _PIECES + first) * _PIECES + second
    for piece, spoiled in ((first, first), (second, second - 1)):
        moved = 0 if spoiled == 0 else shift if spoiled == 1 else len(look) - length
        start, stop = piece * (length + 1) // _PIECES, (piece + 1) * (length + 1) // _PIECES - 1
        for at in range(max(start + moved, 0), min(stop + moved, len(look))):
            key = wrapping_product(key, _MIXER) ^ look[u64(at)]
    return scramble(key)


@kernel
def _mark_crowded(postings: Postings, crowded: Array) -> None:
    for bucket in range(len(postings.first) - 1):
        for at in range(postings.first[bucket] + CROWD, postings.first[bucket + 1]):
            crowded[postings.items[at] >> CHECK_BITS] = True


@kernel
def _post(numbers: Array, spellings: Array, looks: Array, out: Postings, counting: bool) -> None:
    for number in numbers:
        look = looks[spellings[number].start : spellings[number].stop]
        for second in range(_PIECES):
            for first in range(second):
                bucket, check = bucket_of(out, _key(look, len(look), first, second, 0))
                if not counting:
                    out.items[out.first[bucket + 1]] = number << CHECK_BITS | check
                out.first[bucket + 1 + counting] += 1


def post_pieces(spellings: Array, looks: Array, postings: Postings) -> Postings:
    """Index the spellings that are crowded in `postings`, which `keys.post` made of them."""
    crowded = np.zeros(len(spellings), bool)
    _mark_crowded(postings, crowded)
    crowded &= (spellings["stop"] - spellings["start"] >= _SHORTEST) & (spellings["by_ear"] == 0)
    numbers = np.flatnonzero(crowded)
    first = np.zeros((2 << len(numbers).bit_length()) + 2, np.int32)
    pieces = Postings(first, np.empty(_PAIRS * len(numbers), np.int32))
    _post(numbers, spellings, looks, pieces, True)
    np.cumsum(first, out=first)
    _post(numbers, spellings, looks, pieces, False)
    return pieces


@inline
def near(
    pieces: Postings,
    spellings: Array,
    looks: Array,
    look: Array,
    matches: Array,
    seen: Array,
    hits: Array,
) -> int:
    """Write the crowded spellings within two edits of a form to `hits`, and return their number.

    Args:
        seen: A hash set of spellings to skip, to which the hits are added.
        hits: Those with more edits may fill less of it. Some with three are found by luck.
    """
    count, size, width = 0, len(look), spellings.itemsize
    for length in range(max(size - _EDITS, _SHORTEST), size + _EDITS + 1):
        for second in range(_PIECES):
            for first in range(second):
                low, high = max(size - length - 1, -1), min(size - length + 1, 1)
                for shift in range(low, high + 1 if first == 1 or second == 2 else low + 1):
                    bucket, check = bucket_of(pieces, _key(look, length, first, second, shift))
                    listed = pieces.items[pieces.first[bucket] : pieces.first[bucket + 1]]
                    for item in listed:
                        prefetch(spellings, (i64(item) >> CHECK_BITS) * width)
                    for item in listed:
                        number = i64(item) >> CHECK_BITS
                        slot, spelling = number & (len(seen) - 1), spellings[u64(number)]
                        if item != number << CHECK_BITS | check or seen[slot] == number:
                            continue
                        edits = distances(matches, size, looks[spelling.start : spelling.stop])[0]
                        if edits <= _EDITS + 1 and count * max(edits, 1) < len(hits):
                            seen[slot], hits[count], count = number, number, count + 1
    return count
