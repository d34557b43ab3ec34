"""Dense numbers for symbols, so that a set of them fits in one machine word.

Letter 0 is epsilon. The rest are numbered commonest first, and each of the first 62 has a bit of
its own. All others share the last bit, and are told apart by binary search.
"""

import numpy as np

from fstlm.fst.labels import symbol_of
from fstlm.jit import Array, frozen, inline, popcount

SHARED = 63


class Alphabet:
    """A numbering of labels.

    Attributes:
        labels: The label of each letter.
    """

    def __init__(self, labels: Array) -> None:
        """Number these labels from 1 in order, ignoring repeats and epsilon."""
        distinct, places = np.unique(np.append(0, labels), return_index=True)
        self.labels = frozen(distinct[np.argsort(places)].astype(np.int32))
        self._letters = np.full(distinct[-1] + 2, len(distinct), np.int32)
        self._letters[self.labels[1:]] = np.arange(1, len(distinct))

    @classmethod
    def by_frequency(cls, labels: Array) -> Alphabet:
        distinct, counts = np.unique(labels, return_counts=True)
        return cls(distinct[np.argsort(-counts, kind="stable")])

    def __len__(self) -> int:
        return len(self.labels)

    def extended(self, labels: Array) -> Alphabet:
        """The same numbers, and new ones for these labels."""
        return Alphabet(np.concatenate([self.labels, labels]))

    def letters(self, labels: Array) -> Array:
        """The number of each label. Epsilon and unknown labels get one that no arc has."""
        return self._letters.take(labels, mode="clip")

    def symbols(self) -> list[str]:
        return [symbol_of(label) for label in self.labels[1:].tolist()]


@inline
def bit(letter: int) -> int:
    return 1 << min(letter, SHARED)


@inline
def place_of(letter: int, present: int, letters: Array, start: int, stop: int) -> int:
    """Where a letter is in the sorted `letters[start:stop]`, whose bits are `present`, or -1."""
    if not present & bit(letter):
        return -1
    start += popcount(present & (bit(letter) - 1))
    if letter < SHARED:
        return start
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half * (letters[start + half] <= letter)
        size -= half
    return start if letters[start] == letter else -1
