"""T, L, G and the hotwords' acceptor, built once for any number of utterances."""

from typing import NamedTuple

from fstlm.decode.spellings import Entry
from fstlm.decode.words import SILENT, STOP, Scales, Words
from fstlm.speech.alignment import Spelled
from fstlm.speech.hotwords import Hotwords, Phrases
from fstlm.speech.labels import Labels
from fstlm.speech.topology import END, Topology
from fstlm.speech.vocabulary import Vocabulary


class Machines(NamedTuple):
    topology: Topology
    words: Words
    hotwords: Hotwords | None
    spelled: Spelled
    joiner: str
    """What stands between the words of a transcript."""
    has_model: bool

    @classmethod
    def of(
        cls, labels: Labels, vocabulary: Vocabulary, phrases: Phrases, scales: Scales
    ) -> Machines:
        grammar, entries, letters = vocabulary.grammar, vocabulary.words, vocabulary.letters
        if phrases and not grammar.of_letters:
            known = {entry.text.lower() for entry in entries}
            new = {word.lower(): word for p in phrases for word in p if word.lower() not in known}
            entries = entries + list(map(vocabulary.new_word, new.values()))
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
        ).scaled(scales)

    def scaled(self, scales: Scales) -> Machines:
        favours = self.hotwords.favours if self.hotwords else 0.0
        return self._replace(words=self.words.scaled(scales, favours))
