"""Completion: the entries of L that begin with something like a typed form.

Each spelling's beginning is compared with the form, and the likeliest few are priced through the
channel, at whichever length is cheapest.
"""

from typing import Any

import numpy as np

from fstlm import limits
from fstlm.jit import Array, kernel, scratch
from fstlm.spelling.lookup.distance import distances
from fstlm.spelling.lookup.pricing import ROOM, SIDES, TYPED, price, sides_at

_LETTERS_AN_EDIT, _MOST_EDITS = 3, 3
_MISTAKE = 3.0
"""What it costs to make any mistake. The channel says only which one is made."""

_EDIT, _PRICED = 5.0, 200
"""A guess at the cost of an edit picks this many spellings to price, beyond those wanted."""

_TYPED_SIDES = ROOM * SIDES


@kernel
def _guess(spellings: Array, looks: Array, look: Array, allowed: int, out: Array) -> None:
    """Write each spelling's prior plus a guess at its edits; infinity if those are too many."""
    matches, size = scratch(256, np.int64), len(look)
    for byte in range(256):
        matches[byte] = 0
    for at in range(size):
        matches[look[at]] |= 1 << at
    for number in range(len(spellings)):
        spelling, edits = spellings[number], allowed + 1
        if not spelling.by_ear and spelling.stop - spelling.start >= size - allowed:
            stop = min(spelling.stop, spelling.start + size + allowed)
            edits = distances(matches, size, looks[spelling.start : stop])[1]
        guess = spelling.prior + _EDIT * edits + _MISTAKE * (edits > 0)
        out[number] = guess if edits <= allowed else np.inf


@kernel
def _price(
    rules: Any, spellings: Array, symbols: Array, typed: Array, allowed: int, out: Array
) -> None:
    """Write the cost of typing the cheapest beginning of each spelling as the form."""
    sides, word, size = scratch(_TYPED_SIDES, np.int32), scratch(ROOM, np.uint16), len(typed) - 2
    for at in range(size + 2):
        sides_at(rules.trie, TYPED, typed, at, size + 2, sides[at * SIDES :])
    word[0] = typed[0]
    for number in range(len(spellings)):
        spelling, best = spellings[number], np.inf
        longest = min(spelling.stop - spelling.start, size + allowed, limits.WORD_CHARS)
        for cut in range(1, longest + 1):
            word[cut], word[cut + 1] = symbols[spelling.start + cut - 1], typed[0]
            if cut >= size - allowed:
                best = min(best, price(rules, word[: cut + 2], typed, sides, False, best))
        out[number] = best


def completions(index: Any, typed: Array, n: int) -> Array:
    """The `n` likeliest entries that begin like a form. Of equally likely ones, the shortest.

    Args:
        index: An `IndexFinder`'s tables.
        typed: The form's symbols, with a space on each side.
    """
    spellings, size = index.spellings, len(typed) - 2
    if not size:
        return spellings["entry"][np.flatnonzero(spellings["by_ear"] == 0)[:n]]
    allowed, guesses = min(size // _LETTERS_AN_EDIT, _MOST_EDITS), np.empty(len(spellings), "f4")
    _guess(spellings, index.looks, index.bare[typed[1:-1]], allowed, guesses)
    found = np.flatnonzero(guesses < np.inf)
    listed = spellings.take(found[np.argsort(guesses[found], kind="stable")[: n + _PRICED]])
    costs = np.empty(len(listed), np.float32)
    _price(index.rules, listed, index.symbols, typed, allowed, costs)
    costs += listed["prior"] + _MISTAKE * (costs > 0)
    order = np.lexsort((listed["stop"] - listed["start"], costs))[:n]
    return listed["entry"][order[costs[order] < np.inf]]
