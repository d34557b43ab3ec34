"""A mixture that keeps its parts, and so scores exactly whatever they are."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fstlm.fst.source import Source
from fstlm.jit import Array
from fstlm.lm.backoff.source import LN10
from fstlm.lm.backoff.sums import mapped_terms, sum_source
from fstlm.lm.model import LanguageModel
from fstlm.store import Part, expect
from fstlm.text.tokenizers import Tokenizer, tokenizer_from_part
from fstlm.text.vocabulary import BOS, UNK, Vocabulary


class Member(NamedTuple):
    """A model of any kind, seen through a larger vocabulary."""

    model: LanguageModel
    numbers: Array
    """The model's own number for each word."""
    log_share: Array
    """log10 of each word's share of that number's probability, as float32."""

    @classmethod
    def of(cls, model: LanguageModel, vocabulary: Vocabulary) -> Member:
        numbers = model.vocabulary.numbers(vocabulary)
        lacking = numbers == UNK
        return cls(model, numbers, lacking * np.float32(-math.log10(np.count_nonzero(lacking))))

    def score_tokens(self, tokens: Array) -> Array:
        return self.model.score_tokens(self.numbers[tokens]) + self.log_share[tokens]


class Mixture(LanguageModel):
    """P(w | h) = sum over i of weights[i] P_i(w | h). `fstlm.mix` makes one."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        models: Sequence[LanguageModel],
        weights: Sequence[float],
    ) -> None:
        provenance: dict[str, Any] = {"weights": list(weights)}
        if not all(model.provenance.get("normalized", True) for model in models):
            provenance["normalized"] = False
        super().__init__(vocabulary, tokenizer, provenance)
        self.models, self.weights = list(models), list(weights)
        members = (Member.of(model, vocabulary) for model in models)
        self._weighted = [
            member._replace(log_share=member.log_share + math.log10(weight))
            for member, weight in zip(members, weights, strict=True)
            if weight
        ]

    def __repr__(self) -> str:
        return f"<Mixture of {', '.join(map(repr, self.models))}>"

    def score_tokens(self, tokens: Array) -> Array:
        terms = [LN10 * member.score_tokens(tokens) for member in self._weighted]
        return np.where(tokens == BOS, 0, np.logaddexp.reduce(terms) / LN10)

    def next_probabilities(self, history: Array) -> Array:
        total = np.zeros(len(self.vocabulary))
        for model, numbers, log_share in self._weighted:
            total += model.next_probabilities(numbers[history])[numbers] * np.exp(LN10 * log_share)
        return total

    @cached_property
    def _source(self) -> Source:
        groups = (mapped_terms(model.source(), *view) for model, *view in self._weighted)
        return sum_source([term for group in groups for term in group])

    def source(self) -> Source:
        return self._source

    def info(self) -> dict[str, Any]:
        parts = {f"part {n}": model.info() for n, model in enumerate(self.models, 1)}
        return {"kind": "mixture", "tokens": self.tokenizer.name, **self.provenance, **parts}

    def to_part(self) -> Part:
        parts = {str(index): model.to_part() for index, model in enumerate(self.models)}
        parts |= {"vocabulary": self.vocabulary.to_part(), "tokenizer": self.tokenizer.to_part()}
        return Part("mixture", self.provenance, parts=parts)

    @classmethod
    def from_part(cls, part: Part, read_model: Callable[[Part], LanguageModel]) -> Mixture:
        weights = list(map(float, part.settings["weights"]))
        expect(min(weights) >= 0 and math.isclose(sum(weights), 1), "bad weights")
        models = [read_model(part.parts[str(index)]) for index in range(len(weights))]
        vocabulary = Vocabulary.from_part(part.parts["vocabulary"])
        return cls(vocabulary, tokenizer_from_part(part.parts["tokenizer"]), models, weights)
