"""Classes of unknown words, by how they are written."""

import unicodedata
from collections import defaultdict
from itertools import pairwise

import numpy as np

from fstlm.jit import Array

_PRIOR = 3.0
"""How many words the coarser class counts as, within a finer one."""


def shapes_of(word: str) -> tuple[str, str, str]:
    """A word's classes, from the coarsest to the finest.

    The first is its kinds of character, the same for `Paris` and `Émile`. The others add its last
    letter and its last two. Nothing here is particular to one language.
    """
    kinds = list(map(unicodedata.category, word)) or [""]
    outline = kinds[0] + "".join(sorted({kind[0] for kind in kinds[1:]})) + "-" * ("-" in word)
    ending = word[-2:].lower() if word[-2:].isalpha() else ""
    return outline, f"{outline} {ending[-1:]}", f"{outline}  {ending}"


class ShapeModel:
    """What rare words say about the tag of another word of the same shape."""

    def __init__(self, rare: list[tuple[str, int, float]], tags: int) -> None:
        """From (word, number of its tag, count). The shape "" holds every word."""
        self._counts = defaultdict[str, Array](lambda: np.zeros(tags))
        coarser = {}
        for word, tag, count in rare:
            self._counts[""][tag] += count
            for before, shape in pairwise(["", *shapes_of(word)]):
                self._counts[shape][tag] += count
                coarser[shape] = before
        counts = self._counts[""] + 0.01
        self._tags = {"": counts / counts.sum()}
        for shape, before in coarser.items():
            counts = self._counts[shape] + _PRIOR * self._tags[before]
            self._tags[shape] = counts / counts.sum()

    def tags_of(self, word: str) -> Array:
        """P(tag | the finest shape of the word that has been seen)."""
        return self._tags[next(s for s in [*shapes_of(word)[::-1], ""] if s in self._tags)]

    def likelihoods(self) -> dict[str, Array]:
        """For each shape, float32 P(shape | tag) among rare words."""
        expected = self._tags[""] * self._counts[""].sum()
        return {
            shape: np.minimum(p * self._counts[shape].sum() / expected, 1).astype(np.float32)
            for shape, p in self._tags.items()
            if shape
        }
