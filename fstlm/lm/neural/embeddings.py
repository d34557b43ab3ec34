"""What a neural model has learnt about words: neighbours, classes, a map, and word2vec's format."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.files import StrPath, write_compressed
from fstlm.jit import Array
from fstlm.lm.eval.plots import plot_words
from fstlm.lm.model import LanguageModel
from fstlm.lm.neural.model import NeuralModel
from fstlm.parallel import slices
from fstlm.text.vocabulary import SPECIALS

_ROUNDS, _WORDS_A_PRODUCT = 50, 4096


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


class Embeddings:
    """A neural model's word vectors. Nothing here needs PyTorch.

    Attributes:
        words: The vocabulary without `<unk>`, `<s>` and `</s>`, commonest first.
        vectors: float32, a row for each word.
    """

    def __init__(self, model: LanguageModel) -> None:
        if not isinstance(model, NeuralModel):
            raise FstlmError("only a neural model has embeddings; make one with train-neural")
        self._model = model
        self.words: list[str] = model.vocabulary[len(SPECIALS) :]
        self.vectors = model.weights["embeddings"][len(SPECIALS) :]
        if not self.words:
            raise FstlmError("the model has no words but <unk>; train it with a lower --min-count")

    @cached_property
    def _directions(self) -> Array:
        """Without the mean, which the softmax ignores and which would make all words look alike."""
        return _unit(self.vectors - self.vectors.mean(axis=0))

    def _rows(self, words: Sequence[str]) -> Array:
        rows = self._model.history(list(words)) - len(SPECIALS)
        if rows.min() < 0:
            raise FstlmError(
                f"the model has no embedding for {words[int(rows.argmin())]!r}; "
                "choose a word of its training text, in the same case"
            )
        return rows

    def nearest(self, word: str, n: int = 10) -> list[tuple[str, float]]:
        """The other words with the highest cosine, and those cosines, best first."""
        limits.check_count("the number of neighbours", n, 1, limits.NBEST)
        row = self._rows([word])[0]
        cosines = self._directions @ self._directions[row]
        ranked = np.argsort(-cosines, kind="stable")
        return [(self.words[i], float(cosines[i])) for i in ranked[ranked != row][:n]]

    def classes(self, n: int) -> dict[str, int]:
        """At most `n` classes for `train_classes`, by k-means from the commonest words."""
        limits.check_count("the number of classes", n, 1, limits.CLASSES)
        points = self._directions
        centres, classes = points[:n], np.full(len(points), -1)
        for _ in range(_ROUNDS):
            parts = slices(len(points), _WORDS_A_PRODUCT)
            nearest = np.concatenate([(points[at] @ centres.T).argmax(axis=1) for at in parts])
            if np.array_equal(nearest, classes):
                break
            classes, sums = nearest, np.zeros_like(centres)
            np.add.at(sums, classes, points)
            centres = _unit(sums)
        return dict(zip(self.words, classes.tolist(), strict=True))

    def plot(self, path: StrPath, words: Sequence[str] | None = None) -> None:
        """Draw words, by default the 100 commonest, on their first two principal components."""
        chosen = list(dict.fromkeys(words or self.words[:100]))
        limits.check_count("the number of words to draw", len(chosen), 2, limits.DRAWN_WORDS)
        points = self._directions[self._rows(chosen)]
        left, spread, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
        plot_words(chosen, np.pad(left * spread, ((0, 0), (0, 1)))[:, :2], path)

    def save(self, path: StrPath) -> None:
        """Write word2vec's text format atomically, compressed if the name says so."""
        numbers = " %.6g" * self.vectors.shape[1]
        with write_compressed(path) as stream:
            stream.write("{} {}\n".format(*self.vectors.shape).encode())
            for word, vector in zip(self.words, self.vectors, strict=True):
                stream.write(f"{word}{numbers % tuple(vector.tolist())}\n".encode())
