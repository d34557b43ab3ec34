"""The neural language model: P(w | h) = softmax(E lstm(h) + b), where E also embeds h's words."""

from functools import cached_property
from typing import Any

import numpy as np

from fstlm.jit import Array
from fstlm.lm.backoff.source import LN10
from fstlm.lm.model import LanguageModel
from fstlm.lm.neural.drawing import draw_together
from fstlm.lm.neural.network import (
    Network,
    Tensor,
    Weights,
    batches_by_length,
    import_torch,
    padded_places,
    shapes,
)
from fstlm.store import Part, expect
from fstlm.text.tokenizers import Tokenizer, tokenizer_from_part
from fstlm.text.vocabulary import BOS, Vocabulary

_LOGITS = 1 << 22
"""How many are held at once."""


def weights_from_part(part: Part, words: int) -> Weights:
    size = part.array("embeddings", np.float32, 2).shape[1]
    weights = {n: part.array(n, np.float32, len(s)) for n, s in shapes(words, size).items()}
    expect(size and {n: a.shape for n, a in weights.items()} == shapes(words, size), "bad shapes")
    expect(all(np.isfinite(array).all() for array in weights.values()), "a weight is no number")
    return weights


class NeuralModel(LanguageModel):
    """A recurrent model. Each sentence starts from the same state, as in an n-gram model.

    Attributes:
        device: PyTorch's name for where it runs. By default a GPU if there is one.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        provenance: dict[str, Any],
        weights: Weights,
        device: str | None = None,
    ) -> None:
        super().__init__(vocabulary, tokenizer, provenance)
        self.weights, self.device = weights, device
        self._rows = min(max(_LOGITS // len(vocabulary), 16), 2048)

    @cached_property
    def _network(self) -> Network:
        return Network(self.weights, self.device)

    def __repr__(self) -> str:
        return f"<NeuralModel of {self.info()['parameters']:,} parameters>"

    def score_tokens(self, tokens: Array) -> Array:
        torch, network = import_torch(), self._network
        logp = np.zeros(len(tokens), np.float32)
        # With no word before it, a token is predicted from an output of zeros.
        logp[:1] = torch.log_softmax(self._logits_after(tokens[:0]), 0).cpu().numpy()[tokens[:1]]
        starts = np.flatnonzero((tokens == BOS) | (np.arange(len(tokens)) == 0))
        lengths = np.diff(starts, append=len(tokens)) - 1
        starts, lengths = starts[lengths > 0], lengths[lengths > 0]
        with torch.no_grad():
            for batch in batches_by_length(lengths, self._rows):
                places, real = padded_places(starts[batch], lengths[batch])
                state = None
                for step in range(0, len(places), self._rows):
                    at, kept = places[step : step + self._rows], real[step : step + self._rows]
                    outputs, state = network.read(tokens[at], state)
                    logits, after = network.logits(outputs[network.tensor(kept)]), at[kept] + 1
                    targets = network.tensor(tokens[after]).long()
                    costs = torch.nn.functional.cross_entropy(logits, targets, reduction="none")
                    logp[after] = -costs.cpu().numpy()
        return np.where(tokens == BOS, 0, logp / LN10)

    def _logits_after(self, history: Array) -> Tensor:
        network = self._network
        with import_torch().no_grad():
            output = network.embeddings[:1] * 0
            if len(history):
                start = np.flatnonzero(history == BOS).max(initial=0)
                output = network.read(history[start:, None])[0][-1]
            return network.logits(output)[0]

    def next_probabilities(self, history: Array) -> Array:
        return self._logits_after(history).cpu().double().softmax(0).numpy()

    def draw_sentences(
        self, opening: Array, n: int, temperature: float, most: int, random: np.random.Generator
    ) -> Array:
        return draw_together(self._network, self._rows, opening, n, temperature, most, random)

    def info(self) -> dict[str, Any]:
        return {
            "kind": "neural model",
            "tokens": self.tokenizer.name,
            "vocabulary": len(self.vocabulary),
            "parameters": sum(array.size for array in self.weights.values()),
            **self.provenance,
        }

    def to_part(self) -> Part:
        parts = {"vocabulary": self.vocabulary.to_part(), "tokenizer": self.tokenizer.to_part()}
        return Part("neural", self.provenance, self.weights, parts)

    @classmethod
    def from_part(cls, part: Part) -> NeuralModel:
        vocabulary = Vocabulary.from_part(part.parts["vocabulary"])
        weights = weights_from_part(part, len(vocabulary))
        return cls(vocabulary, tokenizer_from_part(part.parts["tokenizer"]), part.settings, weights)
