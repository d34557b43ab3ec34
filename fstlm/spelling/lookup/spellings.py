"""L: how the words that may be suggested are spelled, in letters and in phonemes."""

import string
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fstlm.channel.edits import SOUND
from fstlm.decode.lexicon import Lexicon, narrowed, widened
from fstlm.fst.labels import labels_of
from fstlm.jit import Array
from fstlm.spelling.model.words import Words
from fstlm.store import Part, expect
from fstlm.text.orthography import VOWELS
from fstlm.text.scanning import NEWLINE

_KEYBOARDS = (
    string.ascii_lowercase,
    "абвгдежзийклмнопрстуфхцчшщъыьэюя",
    "αβγδεζηθικλμνξοπρςστυφχψω",
)
"""Whoever writes some of these letters can hit the rest, even if a small lexicon lacks them."""


class Sounds(NamedTuple):
    """What is known of how words sound.

    Attributes:
        entries: The entry of each pronunciation, in order.
        phonemes: The code points of each, as the channel has them, followed by a line feed.
        alike: Groups of letters that may stand for one sound. The first is of the vowels, and of
            other letters that a weak speller often leaves out.
    """

    entries: Array = np.empty(0, np.int32)
    phonemes: Array = np.empty(0, np.int32)
    alike: Sequence[str] = (VOWELS + "'",)

    @classmethod
    def of(cls, spoken: Mapping[int, Sequence[str]]) -> Sounds:
        """From each entry's pronunciations, a character for each phoneme."""
        listed = [(entry, said) for entry in sorted(spoken) for said in spoken[entry]]
        phonemes = labels_of("".join(f"{said}\n" for _, said in listed))
        return cls(np.array([entry for entry, _ in listed], np.int32), phonemes)

    def to_part(self) -> Part:
        arrays = {"entries": narrowed(self.entries), "phonemes": narrowed(self.phonemes)}
        return Part("sounds", {"alike": list(self.alike)}, arrays)

    @classmethod
    def from_part(cls, part: Part, size: int) -> Sounds:
        entries, phonemes = widened(part, "entries", size), widened(part, "phonemes", 0x110000)
        expect(np.count_nonzero(phonemes == NEWLINE) == len(entries), "sounds are missing")
        expect((np.diff(entries) >= 0).all(), "sounds are out of order")
        return cls(entries, phonemes, list(map(str, part.settings["alike"])))


def alphabet(codes: Array) -> list[str]:
    """The letters among these code points, commonest first, then others that could be typed."""
    counts = np.bincount(codes)
    used = np.flatnonzero(counts)
    letters = [chr(code) for code in used[np.argsort(-counts[used], kind="stable")].tolist()]
    letters += "".join(keys for keys in _KEYBOARDS if not set(keys).isdisjoint(letters))
    return [letter for letter in dict.fromkeys(letters) if letter != "\n"]


def trie(words: Words, entries: Array, sounds: Sounds) -> tuple[Lexicon, list[str]]:
    """L for these entries, whose spellings end in a space, and its `alphabet`."""
    lines = words.lines(entries).decode()
    spellings = [f"{key} " for key in lines.split("\n")[:-1]]
    wanted = np.isin(sounds.entries, entries)
    spoken = str(sounds.phonemes.data, "utf-32-le").split("\n")
    spellings += [f"{SOUND}{spoken[i]} " for i in np.flatnonzero(wanted).tolist()]
    owners = np.append(entries, sounds.entries[wanted]).astype(np.int64)
    lexicon = Lexicon.of(spellings, words.entries["prior"], owners, opaque=SOUND)
    return lexicon, alphabet(labels_of(lines))
