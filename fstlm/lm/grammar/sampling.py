"""Drawing sentences from a grammar top-down, many at once."""

import numpy as np

from fstlm.jit import Array
from fstlm.lm.grammar.network import ROOT, Network
from fstlm.text.vocabulary import EOS


class Sampler:
    """Rewrites every symbol of every sentence in each round, until only words are left."""

    def __init__(self, network: Network) -> None:
        parent, left, right, p = network.rules()
        self._words, self._empty = network.categories + len(network.owner), network.empty
        self._first = parent.searchsorted(np.arange(self._words + 1))
        self._sides, self._cumulative = np.stack([left, right], axis=1), np.cumsum(p)

    def _rewritten(self, symbols: Array, random: np.random.Generator) -> Array:
        # Each symbol's rules sum to 1, so symbol s takes up the stretch from s to s + 1.
        rules = self._cumulative.searchsorted(symbols + random.random(len(symbols)))
        return self._sides[rules.clip(self._first[symbols], self._first[symbols + 1] - 1)]

    def draw(self, n: int, most: int, random: np.random.Generator) -> Array:
        """The int32 words of `n` sentences, each cut off after `most` and closed by `</s>`."""
        sentence = np.flatnonzero(random.random(n) >= self._empty)
        symbols = np.full(len(sentence), ROOT)
        owners, words = [np.arange(n)], [np.full(n, EOS)]
        while len(symbols):
            sides = np.stack([symbols, np.full(len(symbols), -1)], axis=1)
            pending = symbols < self._words
            sides[pending] = self._rewritten(symbols[pending], random)
            symbols, sentence = sides[sides >= 0], sentence.repeat(1 + (sides[:, 1] >= 0))
            # No symbol is empty, so one past the first `most` cannot reach the output.
            sizes = np.bincount(sentence, minlength=n)
            kept = np.arange(len(symbols)) - (sizes.cumsum() - sizes)[sentence] < most
            busy = np.bincount(sentence[kept & (symbols < self._words)], minlength=n)[sentence] > 0
            owners.append(sentence[kept & ~busy])
            words.append(symbols[kept & ~busy] - self._words)
            symbols, sentence = symbols[kept & busy], sentence[kept & busy]
        order = np.argsort(np.concatenate(owners[::-1]), kind="stable")
        return np.concatenate(words[::-1])[order].astype(np.int32)
