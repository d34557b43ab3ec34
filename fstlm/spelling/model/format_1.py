"""A corrector that was saved in format 1, as today's parts."""

from dataclasses import replace

import numpy as np

from fstlm.channel.edits import SOUND
from fstlm.decode.lexicon import Lexicon
from fstlm.spelling.lookup.candidates import NO_CANDIDATES
from fstlm.spelling.lookup.spellings import Sounds
from fstlm.spelling.model.languages import NO_LANGUAGES
from fstlm.spelling.model.weights import AS_GIVEN, Network
from fstlm.spelling.model.words import COMMON, RARE
from fstlm.store import Part

_RENAMED = {"label": "labels", "prior": "priors", "share": "shares", "capital": "capitals"}

_UNSAVED = {"case": 1.0, "acronym": 10.0, "hyphenated": 3.0, "beside_code": 2.0}
"""Weights that format 1 implies without saving them. It has no doubled words either."""


def upgraded(old: Part) -> Part:
    """The same part, if it is of a later format. Candidates are left to be searched for."""
    if "lexicon" not in old.parts:
        return old
    parts, words = old.parts, old.parts["words"]
    arrays = {new: words.arrays[name] for new, name in _RENAMED.items()}
    size = len(arrays["label"])
    classes = np.full(size, RARE, np.uint8)
    classes[3 : words.settings["suggested"]] = COMMON
    arrays |= dict.fromkeys(("meant", "foreign", "flags"), np.zeros(size, np.uint8))
    arrays |= {"word_class": classes, "cased": words.arrays["cased"]}

    spoken: dict[int, list[str]] = {}
    for entry, spelling in Lexicon.from_part(parts["lexicon"], np.zeros(size)).spellings():
        if spelling.startswith(SOUND):
            spoken.setdefault(entry, []).append(spelling[1:-1])
    new = {
        "lm": parts["lm"],
        "channel": parts.get("edits", parts["channel"]),
        "words": replace(words, arrays=arrays),
        "unknown": parts["unknown"],
        "sounds": Sounds.of(spoken).to_part(),
        "languages": NO_LANGUAGES.to_part(),
        "stored": NO_CANDIDATES.to_part(),
        "network": Network().to_part(),
    }
    settings = old.settings | {"weights": _weights(old.settings["weights"])}
    return replace(old, parts=new, settings=settings, origin=None)


def _weights(old: dict[str, float]) -> dict[str, float]:
    """The twelve weights of format 1, with the others that they went with."""
    implied = {"strangeness": old["strangeness"] - 1, "severity": old["habit"]}
    return old | _UNSAVED | implied | {"doubled": AS_GIVEN.doubled}
