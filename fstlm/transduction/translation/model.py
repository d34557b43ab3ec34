"""The translator: a phrase table, G over the target language, and the weights that join them."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.store import Part, expect
from fstlm.text.vocabulary import Vocabulary
from fstlm.transduction.transducer import Transducer, Transduction
from fstlm.transduction.translation.features import Features
from fstlm.transduction.translation.phrase_table import PhraseTable
from fstlm.transduction.translation.sentence import Sentence, split_words

_BEAM = 6.0


class Phrase(NamedTuple):
    """A source phrase and one translation of it."""

    source: str
    target: str
    probability: float
    """P(target | source), as the phrase table has it; 1 for an unknown word that is copied."""


class Translator(Transducer):
    """A phrase-based translation model. `fstlm.train_translation` makes one.

    Attributes:
        lm: G, the n-gram model of the target language. Its tokeniser splits the input too.
        weights: What each feature costs, beside G's cost at weight 1.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        table: PhraseTable,
        lm: BackoffModel,
        weights: Features,
        provenance: dict[str, Any],
    ) -> None:
        self._vocabulary, self._table, self._provenance = vocabulary, table, provenance
        self.lm, self.weights = lm, weights

    def __repr__(self) -> str:
        return f"<Translator of {len(self._table.targets):,} phrase pairs>"

    def _sentence(self, text: str) -> Sentence:
        if not isinstance(text, str):
            raise FstlmError(f"the input must be a string, not {type(text).__name__}")
        words = split_words(text, self.lm.tokenizer)
        if len(words) > limits.TRANSLATED_WORDS:
            raise FstlmError(
                f"the line that starts {text[:40]!r} has {len(words):,} words, and the limit is "
                f"{limits.TRANSLATED_WORDS:,}; put each sentence on a line of its own"
            )
        return Sentence(words, self._vocabulary, self._table, self.lm)

    def search(self, lines: Sequence[str], n: int) -> list[list[Transduction]]:
        return [self._best(self._sentence(line), n) for line in lines]

    def _best(self, sentence: Sentence, n: int) -> list[Transduction]:
        if n == 1:
            options, cost = sentence.best_options(sentence.search(self.weights, _BEAM))
            return [Transduction(sentence.spelled(sentence.options.targets[options]), cost)]
        for beam in (_BEAM, 2 * _BEAM, 4 * _BEAM):
            searched = sentence.search(self.weights, beam, keep_steps=True)
            if len(found := list(islice(sentence.outputs(searched), n))) == n:
                break
        return found

    def explain(self, text: str) -> list[Phrase]:
        """The phrase pairs that make the best translation, in the order of the output."""
        sentence = self._sentence(text)
        return _phrases(
            sentence, sentence.best_options(sentence.search(self.weights, _BEAM))[0][:-1]
        )

    def look_up(self, phrase: str) -> list[Phrase]:
        """The phrase table's translations of a source phrase, likeliest first."""
        sentence = self._sentence(phrase)
        start, end, _, features, _ = sentence.options
        listed = features[:, Features._fields.index("rarity")] > 0
        whole = np.flatnonzero(listed & (start == 0) & (end == len(sentence.words)))
        return sorted(_phrases(sentence, whole), key=lambda found: -found.probability)

    def info(self) -> dict[str, Any]:
        return {
            "kind": "phrase-based translator",
            "tokens": self.lm.tokenizer.name,
            "order": self.lm.order,
            "ngrams": self.lm.sizes,
            "source_phrases": len(self._table.keys),
            "phrase_pairs": len(self._table.targets),
            **self._provenance,
            "weights": self.weights._asdict(),
        }

    def to_part(self) -> Part:
        parts = {
            "vocabulary": self._vocabulary.to_part(),
            "table": self._table.to_part(),
            "lm": self.lm.to_part(),
        }
        settings = {"weights": self.weights._asdict(), "provenance": self._provenance}
        return Part("translator", settings, parts=parts)

    @classmethod
    def from_part(cls, part: Part) -> Self:
        lm = BackoffModel.from_part(part.parts["lm"])
        lm.source()  # It checks the n-grams' suffixes.
        weights = Features(**part.settings["weights"])
        expect(all(map(math.isfinite, weights)), "a bad weight")
        table = PhraseTable.from_part(part.parts["table"], len(lm.vocabulary))
        vocabulary = Vocabulary.from_part(part.parts["vocabulary"])
        return cls(vocabulary, table, lm, weights, dict(part.settings["provenance"]))


def _phrases(sentence: Sentence, rows: Array) -> list[Phrase]:
    start, end, targets, features, _ = sentence.options
    return [
        Phrase(
            " ".join(sentence.words[start[row] : end[row]]),
            sentence.spelled(targets[row]),
            math.exp(-Features(*features[row]).direct),
        )
        for row in rows
    ]
