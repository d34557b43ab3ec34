"""Building a catalogue: a corrector whose L is a list of names, each one whole string.

An entry is searched for as a single word is. Its spaces are letters like any other, G has no
words, and its count gives its prior.
"""

import math
import os
import string
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import permutations
from numbers import Real

import numpy as np

from fstlm import limits
from fstlm.channel.channel import Channel
from fstlm.channel.edits import EditModel
from fstlm.decode.letter_model import LetterModel
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.lm.smoothing.estimators import train
from fstlm.spelling.corrector import Corrector
from fstlm.spelling.lookup.candidates import GAP
from fstlm.spelling.lookup.index import is_indexable
from fstlm.spelling.model.entries import key_lines
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.unknown import UnknownWords
from fstlm.spelling.model.weights import Weights
from fstlm.spelling.model.words import ENTRY, RARE, Words
from fstlm.text.batches import check_no_file_names, strings
from fstlm.text.catalogues import Entries, read_catalogue
from fstlm.text.vocabulary import SPECIALS, UNK, Vocabulary

type Catalogue = StrPath | Iterable[str] | Mapping[str, float]
"""A file of entries, each with an optional count after a tab; or the entries; or their counts."""

_SEPARATORS, _OTHER_SEPARATOR, _LOST_SEPARATOR = GAP + "-_.", 2.5, 4.0
_KEYS = string.ascii_lowercase + string.digits + string.punctuation + "ßàáâãäåæçèéêëìíîïñòóôõöøùúûü"
"""These may be typed even if no entry has them."""

_SAMPLE = 50
"""Entries from which to learn what a name that the catalogue lacks may look like."""

_NEVER = 1000.0


def _listed(catalogue: Catalogue, encoding: str) -> Entries:
    if isinstance(catalogue, str | os.PathLike):
        return read_catalogue(catalogue, encoding)
    names = [name.strip() for name in strings(catalogue, "name")]
    if len(names) == 1:
        check_no_file_names(names)
    counts = list(catalogue.values()) if isinstance(catalogue, Mapping) else [1] * len(names)
    for name, count in zip(names, counts, strict=True):
        if not (type(count) is int or isinstance(count, Real)) or not 0 <= float(count) < math.inf:
            raise FstlmError(
                f"the count of {name!r:.60} is {count!r:.60}; give a number, 0 or more"
            )
    kept = [n for n, name in enumerate(names) if name]
    if not kept:
        raise FstlmError("the catalogue has no entries; give at least one name")
    return Entries([names[n] for n in kept], [counts[n] for n in kept])


def _channel(channel: Channel) -> EditModel:
    """The channel, with a space as one more letter, which is easily confused with a hyphen."""
    if not isinstance(channel, EditModel) or not is_indexable(channel):
        raise FstlmError(
            "a catalogue needs a channel that allows every single edit; give pairs, or a channel "
            "such as uniform or qwerty"
        )
    floors = replace(channel.floors, lost_space=math.inf, extra_space=math.inf)
    rules = dict.fromkeys(permutations(_SEPARATORS, 2), _OTHER_SEPARATOR)
    rules |= {(mark, ""): _LOST_SEPARATOR for mark in _SEPARATORS}
    rules |= {("", key): floors.insertion for key in _KEYS}
    return replace(channel, floors=floors).with_rules(rules)


def _words(names: list[str], counts: list[float]) -> Words:
    """Names that differ only in capitals share an entry, and their counts."""
    lines = key_lines(names)
    vocabulary = Vocabulary(data := lines.encode())
    numbers = vocabulary.look_up(data)[::2]
    if numbers.min() < len(SPECIALS):
        raise FstlmError(f"{names[numbers.argmin()]!r} cannot be in a catalogue; remove it")
    totals = np.bincount(numbers, np.array(counts, float), len(vocabulary))
    totals = np.maximum(totals, totals.min(initial=totals.max() or 1, where=totals > 0) / 2)
    entries = np.zeros(len(vocabulary), ENTRY)
    entries["prior"] = np.log(totals.sum() / totals).astype("f2")  # As they are saved.
    specials = entries[: len(SPECIALS)]
    specials["label"], specials["word_class"], specials["prior"] = range(len(SPECIALS)), RARE, 0

    keys, shared = lines.split("\n"), np.bincount(numbers)[numbers] > 1
    written = {key: name for key, name in zip(keys, names, strict=False) if key != name}
    variants: dict[str, dict[str, float]] = {}
    for n in np.flatnonzero(shared).tolist():
        seen = variants.setdefault(keys[n], {})
        seen[names[n]] = seen.get(names[n], 0) + counts[n]
    for key, seen in variants.items():
        written[key] = "\n".join(sorted(seen, key=seen.__getitem__, reverse=True))
    return Words(vocabulary, entries, written)


def build_catalogue(catalogue: Catalogue, channel: Channel, encoding: str = "utf-8") -> Corrector:
    noise, (names, counts) = _channel(channel), _listed(catalogue, encoding)
    limits.check_count("the number of entries", len(names), 1, limits.LEXICON_WORDS)
    if "\n" in (joined := "".join(names)) or "\0" in joined:
        bad = next(name for name in names if "\n" in name or "\0" in name)
        raise FstlmError(f"{bad!r:.60} cannot be in a catalogue; an entry is one line of text")
    words = _words(names, counts)
    sample = range(len(SPECIALS), len(words.entries), len(words.entries) // _SAMPLE + 1)
    letters = LetterModel.learn(map(words.key, sample), 1)
    no_affixes = np.full((len(SPECIALS), 2), np.inf, np.float32)
    unknown = UnknownWords(letters, Vocabulary(), no_affixes, _NEVER)
    lm = train([[SPECIALS[UNK]]], 1, "mle")
    speller = Speller(lm, noise, words, unknown, provenance={"catalogue": True})
    return Corrector.of(speller, Weights())
