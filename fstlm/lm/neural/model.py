"""The neural language model: P(w | h) = softmax(E lstm(h) + b), where E also embeds h's words."""

from functools import cached_property
from typing import Any

import numpy as np

from fstlm.jit import Array
from fstlm.lm.model import LanguageModel
from fstlm.lm.neural.network import (
    Network,
    Tensor,
    Weights,
    batches_by_length,
    import_torch,
    padded_places,
    shapes,
)
from fstlm.lm.stepping import LN10
from fstlm.store import Part, expect
from fstlm.text.tokenizers import Tokenizer, tokenizer_from_part
from fstlm.text.vocabulary import BOS, EOS, Vocabulary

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
        """Many sentences advance together, and a new one takes the place of each that ends."""
        network, owners = self._network, np.arange(min(n, self._rows))
        lengths, begun = np.zeros(len(owners), np.int64), len(owners)
        drawn, sentences = [], []
        with import_torch().no_grad(), network.quick_arithmetic():
            first = network.read(opening[:, None])[1]
            state = [part.repeat(1, len(owners), 1) for part in first]
            while len(owners):
                logits = network.logits(state[0][0])
                words = self._choose(logits if temperature == 1 else logits / temperature, random)
                words[lengths == most] = EOS
                drawn.append(words)
                sentences.append(owners.copy())
                state, lengths = list(network.read(words[None], state)[1]), lengths + 1
                ended = np.flatnonzero(words == EOS)
                renewed, idle = ended[: n - begun], ended[n - begun :]
                owners[renewed], lengths[renewed] = begun + np.arange(len(renewed)), 0
                begun += len(renewed)
                for part, start in zip(state, first, strict=True):
                    part[:, network.tensor(renewed)] = start
                busy = np.delete(np.arange(len(owners)), idle)
                owners, lengths = owners[busy], lengths[busy]
                state = [part[:, network.tensor(busy)] for part in state]
        return np.concatenate(drawn)[np.argsort(np.concatenate(sentences), kind="stable")]

    def _choose(self, logits: Tensor, random: np.random.Generator) -> Array:
        """A word for each row: first a block of words, then one in it, which saves long sums."""
        torch, (rows, words) = import_torch(), logits.shape
        width = int(words**0.5) + 1
        p = torch.nn.functional.pad(logits.softmax(1), (0, -words % width)).view(rows, -1, width)

        def pick(shares: Tensor) -> Array:
            sums = shares.float().cpu().numpy().cumsum(axis=1, dtype=np.float64)
            return (sums <= random.random((rows, 1)) * sums[:, -1:]).sum(axis=1)

        block = pick(p.sum(2))
        within = pick(p[self._network.tensor(np.arange(rows)), self._network.tensor(block)])
        return (block * width + within).astype(np.int32)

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
    def from_part(cls, part: Part) -> "NeuralModel":
        vocabulary = Vocabulary.from_part(part.parts["vocabulary"])
        weights = weights_from_part(part, len(vocabulary))
        return cls(vocabulary, tokenizer_from_part(part.parts["tokenizer"]), part.settings, weights)
