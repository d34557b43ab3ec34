"""Training examples: the arcs of typed texts, marked where they lead to what was intended."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from fstlm.jit import Array
from fstlm.spelling.lattice import WordLattice
from fstlm.text import prose
from fstlm.text.scanning import NEWLINE


class Examples(NamedTuple):
    """Each array has an item for each correction. Tokens are numbered through all the texts."""

    rows: Array
    language: Array
    """What G and the words' shares add to the correction's cost."""
    starts: Array
    """Its first token, and the one after its last."""
    stops: Array
    right: Array
    """Whether it is on the path that comes nearest to what was intended."""

    @classmethod
    def in_turn(cls, parts: Iterable[Examples]) -> Examples:
        listed, done = [], 0
        for part in parts:
            listed.append(part._replace(starts=part.starts + done, stops=part.stops + done))
            done += int(part.stops.max(initial=0))
        return cls(*map(np.concatenate, zip(*listed, strict=True)))


def _by_passage(text: str, tokens: Array, lines: str, count: int) -> list[tuple[int, list[str]]]:
    """Each passage's first token and folded tokens. One that follows a hyphen starts with it."""
    words = lines.split("\n")
    for i in np.flatnonzero(tokens["hyphenated"]).tolist():
        words[i] = "-" * (text[tokens["start"][i] - 1] == "-") + words[i]
    bounds = tokens["passage"].searchsorted(np.arange(count + 1)).tolist()
    return [(low, words[low:high]) for low, high in itertools.pairwise(bounds)]


def _mistakes(typed: list[str], intended: list[str]) -> list[list[int]]:
    """The stretches that differ, with a token more on each side: [start, stop] in both lists."""
    found: list[list[int]] = []
    for step in Levenshtein.opcodes(typed, intended):
        if step.tag != "equal":
            low, high, start, stop = step.src_start, step.src_end, step.dest_start, step.dest_end
            before = min(1, low, start)
            if found and found[-1][1] > low - before:
                found[-1][1], found[-1][3] = high + 1, stop + 1
            else:
                found.append([low - before, high + 1, start - before, stop + 1])
    return found


def marked(lattice: WordLattice, intended: Sequence[str]) -> Examples:
    """The lattice's corrections, given what each of its passages should read."""
    arcs, tokens, key = lattice.arcs, lattice.tokens, lattice.speller.words.key
    starts, right = arcs["token"].astype(np.int64), np.zeros(len(arcs), bool)
    orthography, count = lattice.speller.orthography, len(intended)
    scanned = prose.scan(intended, lattice.speller.digits, orthography)
    between = re.compile(" |(?<=[^ ])(?=-)" + "|'" * orthography.elides)
    lines = tokens.folded.tobytes().rstrip(bytes([NEWLINE])).decode()
    for (first, typed), (_, meant) in zip(
        _by_passage(tokens.text, tokens.places, lines, count),
        _by_passage(scanned.text, scanned.tokens, scanned.folded, count),
        strict=True,
    ):
        for low, high, start, stop in _mistakes(typed, meant) if typed != meant else ():
            wrong, target, gains = typed[low:high], meant[start:stop], []
            distance = Levenshtein.distance(wrong, target)
            for index in range(*starts.searchsorted([first + low, first + high])):
                token, size, *entries = arcs[index].item()[:5]
                at, written = token - first - low, " ".join(map(key, filter(None, entries)))
                words = between.split("-" * wrong[at].startswith("-") + written)
                gain = distance - Levenshtein.distance(
                    [*wrong[:at], *words, *wrong[at + size :]], target
                )
                if gain > 0 and set(words) <= set(target):
                    gains.append((-gain, index, set(range(at, at + size))))
            taken = set[int]()
            for _, index, covered in sorted(gains):
                if taken.isdisjoint(covered):
                    right[index], taken = True, taken | covered
    return Examples(lattice.rows, arcs["language"].copy(), starts, starts + arcs["tokens"], right)
