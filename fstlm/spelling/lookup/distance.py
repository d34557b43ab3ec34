"""Counting single edits, transpositions included, a letter at a time (Hyyrö 2003)."""

from fstlm.jit import Array, i64, inline, u64


@inline
def distances(matches: Array, size: int, look: Array) -> tuple[int, int]:
    """The edits between a form and a spelling, and the fewest to any beginning of the spelling.

    Args:
        matches: For each byte, the bits of the places where the form, of `size` letters, has it.
    """
    plus, minus, same, before, distance, least = -1, 0, 0, 0, size, size
    for letter in look:
        match = matches[letter]
        carried = i64(u64(match & plus) + u64(plus))
        same = (~same & match) << 1 & before | carried ^ plus | match | minus
        up, down = minus | ~(same | plus), same & plus
        distance += ((up >> size - 1) & 1) - ((down >> size - 1) & 1)
        up, least = up << 1 | 1, min(least, distance)
        plus, minus, before = down << 1 | ~(same | up), same & up, match
    return distance, least
