"""T, L, G and the hotwords' acceptor, built once for any number of utterances."""

from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.decode.spellings import Entry
from fstlm.decode.words import SILENT, STOP, Scales, Words
from fstlm.jit import Array
from fstlm.speech.alignment import Spelled
from fstlm.speech.hotwords import Hotwords, Phrases
from fstlm.speech.labels import Labels
from fstlm.speech.topology import END, Topology
from fstlm.speech.vocabulary import Vocabulary


class Weights(NamedTuple):
    """See `CtcDecoder`."""

    lm_weight: float
    word_bonus: float
    unknown_cost: float
    letter_bonus: float


class Machines(NamedTuple):
    topology: Topology
    words: Words
    hotwords: Hotwords | None
    spelled: Spelled
    joiner: str
    """What stands between the words of a transcript."""
    has_model: bool
    weights: Weights
    bonuses: Array
    """For each label, the nats taken off each frame of it."""

    @classmethod
    def of(
        cls, labels: Labels, vocabulary: Vocabulary, phrases: Phrases, weights: Weights
    ) -> Machines:
        grammar, entries, letters = vocabulary.grammar, vocabulary.words, vocabulary.letters
        if phrases and not grammar.of_letters:
            known = {entry.text.lower() for entry in entries}
            new = {word.lower(): word for p in phrases for word in p if word.lower() not in known}
            entries = entries + list(map(vocabulary.new_word, new.values()))
        scales = Scales.checked(*weights[:3])
        between = "" if grammar.of_letters else " "
        fillers = [Entry(END, "", STOP, 0.0)] + [Entry(" ", "", SILENT, 0.0)] * len(between)
        words = Words(grammar, entries, between, fillers, vocabulary.unknown, letters or (), scales)

        # Where no label ends a word, any label may, and so may the end of the frames.
        spaceless = bool(between) and (letters is None or not labels.has_boundaries)
        ways = [
            [text, f"{text} "] if spaceless and text.strip() else [text]
            for text in vocabulary.texts
        ]
        end = [END if spaceless else between + END]
        return cls(
            Topology.of([*ways, end], labels.blank, words.lexicon.alphabet),
            words,
            Hotwords.of(phrases, words) if phrases else None,
            Spelled.of(vocabulary.texts, spaceless),
            " " if between or labels.has_boundaries else "",
            vocabulary.has_model,
            weights,
            np.empty(0),
        ).weighted(weights, labels)

    def weighted(self, weights: Weights, labels: Labels) -> Machines:
        limits.check_range("the letter bonus", weights.letter_bonus, 0, 20)
        bonuses = np.array([float(weights.letter_bonus) * bool(s.strip()) for s in labels.texts])
        favours = self.hotwords.favours if self.hotwords else 0.0
        words = self.words.scaled(Scales.checked(*weights[:3]), favours)
        return self._replace(words=words, weights=weights, bonuses=bonuses)
