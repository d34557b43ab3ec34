"""Gradient steps on the network: AdamW, dropout, and a softmax over a sample of the words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fstlm.jit import Array
from fstlm.lm.neural.network import (
    NEVER,
    Network,
    Tensor,
    Weights,
    batches_by_length,
    import_torch,
    padded_places,
    shapes,
)
from fstlm.store import Part, expect
from fstlm.text.vocabulary import BOS

_RIVALS = 1024
"""How many words stand for the vocabulary in the softmax of one step."""

_LONGEST_RUN, _BATCH_TOKENS, _LEAST_STEPS = 256, 1024, 50
_WARM_UP, _WEIGHT_DECAY, _CLIP = 0.02, 0.1, 1.0
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class Settings(NamedTuple):
    size: int
    epochs: int
    dropout: float
    learning_rate: float
    seed: int


def first_weights(counts: Array, settings: Settings) -> Weights:
    """Small random values, under biases that make the network a unigram model."""
    random, scale = np.random.default_rng(settings.seed), settings.size**-0.5
    sizes = shapes(len(counts), settings.size)
    weights = {name: random.uniform(-scale, scale, shape) for name, shape in sizes.items()}
    weights["bias"] = np.log(counts + 0.5) - np.log(counts.max())
    return {name: array.astype(np.float32) for name, array in weights.items()}


def inclusion_chances(counts: Array, rivals: int) -> Array:
    """Each word's chance to be a rival: more if common, 0 for `<s>`. The sum is `rivals`."""
    weight = (counts + 1.0) ** 0.75
    weight[BOS], certain = 0, np.zeros(len(counts), bool)
    if rivals >= len(counts) - 1:
        return np.sign(weight)
    while True:
        chances = np.where(certain, 1, weight * (rivals - certain.sum()) / weight[~certain].sum())
        if chances.max() <= 1:
            return chances
        certain |= chances > 1


class Learner:
    """Trains a network on `<s> ... </s>` sentences. An epoch depends only on the state before."""

    def __init__(self, network: Network, tokens: Array, settings: Settings) -> None:
        self.network, self._tokens, self._settings = network, tokens, settings
        self._chances = inclusion_chances(np.bincount(tokens, minlength=len(network.bias)), _RIVALS)
        # The bias is left out of the decay, since it holds how common each word is.
        decayed = [p for p in network.parameters.values() if p.ndim > 1]
        others = [p for p in network.parameters.values() if p.ndim == 1]
        groups = [{"params": decayed}, {"params": others, "weight_decay": 0.0}]
        self._optimizer = import_torch().optim.AdamW(
            groups, betas=(0.9, 0.99), weight_decay=_WEIGHT_DECAY, fused=True
        )
        # A run is a sentence, or a piece of a very long one.
        openings = np.flatnonzero(tokens == BOS)
        ends = np.append(openings[1:], len(tokens)) - 1
        pieces = -((openings - ends) // _LONGEST_RUN)
        within = np.arange(pieces.sum()) - np.repeat(np.cumsum(pieces) - pieces, pieces)
        self._starts = openings.repeat(pieces) + _LONGEST_RUN * within
        self._lengths = np.minimum(ends.repeat(pieces) - self._starts, _LONGEST_RUN)

    def run_epoch(self, epoch: int, advance: Callable[[float], None]) -> None:
        """One pass, counted from 0. The rate rises briefly, then falls to 0 at the last's end."""
        torch, settings = import_torch(), self._settings
        random = np.random.default_rng([settings.seed, epoch])
        shuffled = random.permutation(len(self._starts))
        tokens = min(_BATCH_TOKENS, len(self._tokens) // _LEAST_STEPS)
        batches = list(batches_by_length(self._lengths[shuffled], tokens))
        for step, index in enumerate(random.permutation(len(batches))):
            done = (epoch + (step + 0.5) / len(batches)) / settings.epochs
            for group in self._optimizer.param_groups:
                group["lr"] = settings.learning_rate * min(done / _WARM_UP, 1 - done)
            self._optimizer.zero_grad()
            self._loss(shuffled[batches[index]], random).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters.values(), _CLIP)
            self._optimizer.step()
            advance(1 / len(batches))

    def _loss(self, runs: Array, random: np.random.Generator) -> Tensor:
        """The mean of -ln P, where the softmax's sum is estimated from rivals.

        Each rival's term is divided by its chance of being one, so the estimate is unbiased.
        """
        torch, network, keep = import_torch(), self.network, 1 - self._settings.dropout
        places, real = padded_places(self._starts[runs], self._lengths[runs])
        inputs, targets = self._tokens[places], self._tokens[places + 1].ravel()
        marks = np.floor(np.cumsum(self._chances) + random.random())
        rivals = np.flatnonzero(np.diff(marks, prepend=0))
        # One look-up for all three, since each look-up costs a gradient as large as the table.
        words = network.tensor(np.concatenate([inputs.ravel(), targets, rivals]))
        vectors = torch.nn.functional.embedding(words, network.embeddings)
        read, wanted, others = vectors.split([inputs.size, len(targets), len(rivals)])
        biases = network.bias.index_select(0, words[inputs.size :])
        own_bias, rival_bias = biases.split([len(targets), len(rivals)])
        rival_bias = rival_bias - network.tensor(np.log(self._chances[rivals], dtype=np.float32))
        # A sentence keeps its masks from word to word.
        kept = random.random((2, len(runs), self._settings.size), np.float32) < keep
        masks = network.tensor(kept / np.float32(keep))
        with network.quick_arithmetic():
            outputs = network.lstm(read.view(*inputs.shape, -1) * masks[0])[0]
            outputs = (outputs * masks[1]).flatten(0, 1)
            logits = torch.nn.functional.linear(outputs, others, rival_bias)
        logits = logits.float().masked_fill_(network.tensor(targets[:, None] == rivals), NEVER)
        own = (outputs * wanted).sum(1) + own_bias
        costs = -torch.cat([own[:, None], logits], 1).log_softmax(1)[:, 0]
        return costs[network.tensor(real.ravel())].mean()

    def moments(self) -> Part:
        """What the optimiser remembers."""
        arrays = {
            f"{name}.{key}": self._optimizer.state[parameter][key].cpu().numpy().ravel()
            for name, parameter in self.network.parameters.items()
            for key in _MOMENTS
        }
        return Part("moments", arrays=arrays)

    def restore(self, moments: Part) -> None:
        for name, parameter in self.network.parameters.items():
            for key in _MOMENTS:
                array = moments.array(f"{name}.{key}", np.float32)
                expect(np.isfinite(array).all(), "a moment is no number")
                shape = () if key == "step" else tuple(parameter.shape)
                self._optimizer.state[parameter][key] = self.network.tensor(array.reshape(shape))
