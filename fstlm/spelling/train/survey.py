"""Reading raw prose for training: its sentences as the corrector will see them, and its words."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np

from fstlm import progress
from fstlm.files import read_blocks
from fstlm.markup import Passage
from fstlm.markup.plain import Splitter
from fstlm.spelling.batches import batched, size_of
from fstlm.text import prose
from fstlm.text.corpus import Text
from fstlm.text.orthography import Orthography
from fstlm.text.vocabulary import intern

_DROPPED_MARKS = frozenset(".!?…。！？*\"“”‘’'«»„<>[]")
"""A sentence end stands for the first few. The rest say little about the words around them."""


@dataclass
class Survey:
    """Counts are of folded words.

    Attributes:
        sentences: Folded tokens with spaces between them.
        telling: How often a word stood where a capital would have meant something.
        capitals: How often it had one there.
        spellings: How often each unusual spelling, such as McLeod, was seen.
    """

    sentences: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    telling: Counter[str] = field(default_factory=Counter)
    capitals: Counter[str] = field(default_factory=Counter)
    spellings: Counter[str] = field(default_factory=Counter)
    orthography: Orthography = field(default_factory=Orthography)

    def capital(self, word: str, expected: float, strength: float = 0.3) -> float:
        """P(capital | word), with a prior worth `strength` sightings."""
        return (self.capitals[word] + strength * expected) / (self.telling[word] + strength)


def _passages(text: Text, encoding: str) -> Iterator[Passage]:
    splitter = Splitter()
    for item in [text] if isinstance(text, os.PathLike) else text:
        if isinstance(item, os.PathLike):
            for block in read_blocks(item, encoding):
                yield from splitter.feed(block.text())
            yield from splitter.finish()
        else:
            yield from splitter.finish(item if isinstance(item, str) else " ".join(item))


def _tally(counter: Counter[str], names: list[str], numbers: Iterable[int]) -> None:
    counts = np.bincount(np.asarray(numbers))
    counter.update({names[i]: int(counts[i]) for i in np.flatnonzero(counts).tolist()})


def _orthography(texts: list[str]) -> Orthography:
    scanned = prose.scan(texts, orthography=Orthography())
    is_word = scanned.tokens["kind"] <= prose.FIXED
    counts = Counter(compress(scanned.folded.split("\n"), is_word))
    capitals = np.count_nonzero(scanned.tokens["shape"][is_word] == prose.CAPITAL)
    return Orthography.of(counts, capitals / max(counts.total(), 1))


def survey(text: Text, encoding: str = "utf-8", orthography: Orthography | None = None) -> Survey:
    """A file is one document of running text, and so is each string of an iterable.

    Args:
        orthography: By default, what the first pages show.
    """
    found = Survey()
    source = [Path(text)] if isinstance(text, str) else text
    with progress.task("Finding words") as advance:
        for batch in batched(_passages(source, encoding), size_of):
            texts = [passage.text for passage in batch]
            found.orthography = orthography = orthography or _orthography(texts)
            scanned = prose.scan(texts, orthography=orthography._replace(capital_nouns=False))
            interned, tokens = intern(scanned.folded.encode()), scanned.tokens
            numbers, names = interned.numbers[::2], interned.words.decode().split("\n")
            is_word, shapes = tokens["kind"] <= prose.FIXED, tokens["shape"]
            _tally(found.counts, names, numbers[is_word])
            _tally(found.telling, names, numbers[is_word & (shapes != prose.INITIAL)])
            _tally(found.capitals, names, numbers[is_word & (shapes >= prose.CAPITAL)])
            odd = tokens[is_word & ((shapes == prose.UPPER) | (tokens["kind"] == prose.FIXED))]
            found.spellings.update(scanned.text[start:end] for start, end, *_ in odd.tolist())
            spoken = ["" if name in _DROPPED_MARKS else f"{name} " for name in names]
            line = "".join(map(spoken.__getitem__, numbers.tolist()))
            found.sentences += line.split("</s> ")[:-1]
            advance(len(tokens))
    return found
