"""The class model: P(w | h) = P(class of w | classes of h) P(w | its class)."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fstlm.fst import bridge
from fstlm.fst.machine import Machine
from fstlm.fst.source import Source
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.backoff.source import LN10
from fstlm.lm.backoff.sums import mapped_terms
from fstlm.lm.formats.acceptor import NO_LABEL
from fstlm.lm.formats.fst_writer import own_labels, own_symbols
from fstlm.lm.model import LanguageModel
from fstlm.store import Part, expect
from fstlm.text.tokenizers import Tokenizer, tokenizer_from_part
from fstlm.text.vocabulary import BOS, EOS, Vocabulary

if TYPE_CHECKING:
    import pynini


class ClassModel(LanguageModel):
    """Each word is in one class. `<s>` and `</s>` are alone in theirs.

    Attributes:
        class_model: The n-gram model whose words are the classes.
        classes: The int32 number in `class_model` of each word's class.
        membership: log10 P(word | its class), as float32.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        class_model: BackoffModel,
        classes: Array,
        membership: Array,
    ) -> None:
        super().__init__(vocabulary, tokenizer, class_model.provenance)
        self.class_model, self.classes, self.membership = class_model, classes, membership

    def __repr__(self) -> str:
        order, classes = self.class_model.order, self.info()["classes"]
        return f"<ClassModel of order {order}, {classes:,} classes>"

    def word_classes(self) -> dict[str, str]:
        """The name of each word's class, without `<unk>`, `<s>` and `</s>`."""
        names = self.class_model.vocabulary.words
        pairs = zip(self.vocabulary[EOS + 1 :], self.classes[EOS + 1 :].tolist(), strict=True)
        return {word: names[number].removeprefix("class:") for word, number in pairs}

    def score_tokens(self, tokens: Array) -> Array:
        return self.score_tokens_with_orders(tokens)[0]

    def score_tokens_with_orders(self, tokens: Array) -> tuple[Array, Array]:
        logp, orders = self.class_model.score_tokens_with_orders(self.classes[tokens])
        return logp + self.membership[tokens], orders

    @cached_property
    def _shares(self) -> Array:
        return 10 ** self.membership.astype(np.float64)

    def next_probabilities(self, history: Array) -> Array:
        p = self.class_model.next_probabilities(self.classes[history])
        return p[self.classes] * self._shares

    def draw_sentences(
        self, opening: Array, n: int, temperature: float, most: int, random: np.random.Generator
    ) -> Array:
        """Sentences of classes, and then a word of each."""
        if temperature != 1:
            return super().draw_sentences(opening, n, temperature, most, random)
        drawn = self.class_model.draw_sentences(self.classes[opening], n, 1, most, random)
        words = np.argsort(self.classes, kind="stable").astype(np.int32)
        first = np.concatenate(([0], np.cumsum(np.bincount(self.classes))))
        # Each class's shares sum to 1, so class c takes up the stretch from c to c + 1.
        at = np.cumsum(self._shares[words]).searchsorted(drawn + random.random(len(drawn)))
        return words[at.clip(first[drawn], first[drawn + 1] - 1)]

    @cached_property
    def _source(self) -> Source:
        return mapped_terms(self.class_model.source(), self.classes, self.membership)[0]

    def source(self) -> Source:
        return self._source

    def members_fst(self) -> pynini.Fst:
        """A transducer of one state from classes to words, with weights -ln P(word | class)."""
        labels, names = own_labels(self.vocabulary), self.class_model.vocabulary
        words = np.flatnonzero(labels != NO_LABEL)
        inputs, zeros = own_labels(names)[self.classes[words]], np.zeros(len(words), np.int32)
        costs = 0.0 - LN10 * self.membership[words]
        machine = Machine.from_arcs(0, np.zeros(1), zeros, inputs, labels[words], costs, zeros)
        return bridge.to_pynini(machine, own_symbols(names), own_symbols(self.vocabulary)).arcsort()

    def to_fst(self, *, expand: bool = False) -> pynini.Fst:
        """The class acceptor composed with `members_fst`: a transducer from classes to words.

        Every arc of the acceptor becomes one for each word of its class, so this suits small
        models. Back-off arcs and `expand` are as in `BackoffModel.to_fst`.
        """
        acceptor = self.class_model.to_fst(expand=expand)
        return bridge.import_pynini().compose(acceptor, self.members_fst())

    def info(self) -> dict[str, Any]:
        return {
            **self.class_model.info(),
            "kind": "class model",
            "tokens": self.tokenizer.name,
            "classes": len(self.class_model.vocabulary) - EOS - 1,
            "vocabulary": len(self.vocabulary),
        }

    def to_part(self) -> Part:
        parts = {
            "vocabulary": self.vocabulary.to_part(),
            "tokenizer": self.tokenizer.to_part(),
            "class_model": self.class_model.to_part(),
        }
        arrays = {"classes": self.classes, "membership": self.membership}
        return Part("classes", arrays=arrays, parts=parts)

    @classmethod
    def from_part(cls, part: Part) -> ClassModel:
        vocabulary = Vocabulary.from_part(part.parts["vocabulary"])
        class_model = BackoffModel.from_part(part.parts["class_model"])
        classes, membership = part.array("classes", np.int32), part.array("membership", np.float32)
        expect(len(classes) == len(membership) == len(vocabulary), "a word has no class")
        used = np.arange(len(class_model.vocabulary))
        expect(np.array_equal(np.unique(classes), used), "a class is empty or out of range")
        markers = (np.flatnonzero(classes == marker).tolist() for marker in (BOS, EOS))
        expect(list(markers) == [[BOS], [EOS]], "a sentence marker is not alone in its class")
        expect(np.isfinite(membership).all(), "a word's share of its class is no number")
        tokenizer = tokenizer_from_part(part.parts["tokenizer"])
        return cls(vocabulary, tokenizer, class_model, classes, membership)
