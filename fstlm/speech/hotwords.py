"""Words and phrases to favour: an acceptor that takes a boost off the cost of each."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.decode.words import SILENT, STOP, Words
from fstlm.errors import FstlmError
from fstlm.fst.compose import EPSILON
from fstlm.fst.machine import Machine
from fstlm.fst.source import AcceptorSource, acceptor_source
from fstlm.jit import Array

type HotwordList = Iterable[str] | Mapping[str, float]
"""Words or phrases, or each one's boost in nats."""

type Phrases = dict[tuple[str, ...], float]

BOOST = 8.0
_END, _OTHER = 0, 1


def phrases_of(hotwords: HotwordList, of_letters: bool) -> Phrases:
    """Each one as the tokens of the source, with its boost."""
    if isinstance(hotwords, str) or not isinstance(hotwords, Iterable):
        raise FstlmError(f"hotwords must be a list or a mapping to boosts, not {hotwords!r:.80}")
    listed = hotwords.items() if isinstance(hotwords, Mapping) else ((w, BOOST) for w in hotwords)
    phrases = {}
    for text, boost in listed:
        if not isinstance(text, str) or not text.split():
            raise FstlmError(f"the hotword {text!r} is not a word or a phrase; leave it out")
        limits.check_range(f"the boost of {text!r}", boost, 0, 1e6)
        phrases[tuple(" ".join(text.split()) if of_letters else text.split())] = float(boost)
    return phrases


class Hotwords(NamedTuple):
    """The arrays have an item for each entry of L. Case is ignored."""

    source: AcceptorSource
    labels: Array
    """What the source reads."""
    favours: Array
    """Its greatest share of a boost, to guide the beam."""
    goes_on: Array
    """Whether a phrase may continue after it."""

    @classmethod
    def of(cls, phrases: Phrases, words: Words) -> Hotwords:
        numbers: dict[str, int] = {}
        arcs, states = [(0, _OTHER, 0.0, 0)], 1
        favours, goes_on = np.zeros((2, sum(map(len, phrases)) + 2))
        for phrase, boost in phrases.items():
            source = 0
            for place, token in enumerate(phrase, 1):
                label, last = (
                    numbers.setdefault(token.lower(), len(numbers) + 2),
                    place == len(phrase),
                )
                arcs.append((source, label, -boost * last, 0 if last else states))
                source, states = states, states + (not last)
                favours[label] = max(favours[label], boost / len(phrase))
                goes_on[label] += not last and token != " "
        arcs += [(0, label, 0.0, 0) for label in numbers.values()]
        sources, read, costs, targets = map(np.array, zip(*arcs, strict=True))
        final = np.where(np.arange(states) == 0, 0, np.inf)
        machine = Machine.from_arcs(0, final, sources, read, read, costs, targets)
        special = {STOP: _END, SILENT: EPSILON}
        labels = np.array(
            [special.get(e.token, numbers.get(e.text.lower(), _OTHER)) for e in words.entries],
            np.int32,
        )
        own = np.maximum(labels, 0)
        acceptor = acceptor_source(machine, machine.arcs["ilabel"], _END)
        return cls(acceptor, labels, favours[own], goes_on[own] > 0)
