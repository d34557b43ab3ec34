"""Drawing sentences from the network, many at a time."""

import math

import numpy as np

from fstlm.jit import Array
from fstlm.lm.neural.network import NEVER, Network, Tensor, import_torch
from fstlm.text.vocabulary import BOS, EOS


class _Chooser:
    """Draws a block of words and then a word in it, which saves long running sums.

    The vocabulary is padded to whole blocks. The large arrays are made once, since the system
    takes longer to hand over fresh ones than the processor takes to fill them.
    """

    def __init__(self, network: Network, rows: int, temperature: float) -> None:
        torch, words = import_torch(), len(network.bias)
        self._network, self._width = network, 32 * math.ceil(words**0.5 / 32)
        extra, pad = -words % self._width, torch.nn.functional.pad
        dtype = torch.bfloat16 if network.has_bfloat16 and temperature == 1 else torch.float32
        self._table = pad(network.embeddings / temperature, (0, 0, 0, extra)).T.to(dtype)
        self._bias = pad(network.bias / temperature, (0, extra), value=NEVER).to(dtype)
        self._bias[BOS] = NEVER
        self._logits, self._p = self._table.new_empty((2, rows, words + extra))

    def choose(self, outputs: Tensor, random: np.random.Generator) -> Array:
        torch, rows, tensor = import_torch(), len(outputs), self._network.tensor

        def pick(shares: Tensor) -> Array:
            sums = shares.float().cpu().numpy().cumsum(axis=1, dtype=np.float64)
            return (sums <= random.random((rows, 1)) * sums[:, -1:]).sum(axis=1)

        torch.addmm(self._bias, outputs.to(self._table), self._table, out=self._logits[:rows])
        p = torch.softmax(self._logits[:rows], 1, out=self._p[:rows]).view(rows, -1, self._width)
        block = pick(p.sum(2))
        within = pick(p[tensor(np.arange(rows)), tensor(block)])
        return (block * self._width + within).astype(np.int32)


def draw_together(
    network: Network,
    rows: int,
    opening: Array,
    n: int,
    temperature: float,
    most: int,
    random: np.random.Generator,
) -> Array:
    """`LanguageModel.draw_sentences`, `rows` at once. A new one replaces each that ends."""
    owners, drawn, sentences = np.arange(min(n, rows)), [], []
    lengths, begun = np.zeros(len(owners), np.int64), len(owners)
    with import_torch().no_grad(), network.quick_arithmetic():
        chooser = _Chooser(network, len(owners), temperature)
        first = network.read(opening[:, None])[1]
        state = [part.repeat(1, len(owners), 1) for part in first]
        while len(owners):
            words = chooser.choose(state[0][0], random)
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
