"""The context network: how well a word fits among its neighbours, judged by their embeddings.

G knows the word sequences that it has seen. This generalises to words that are used alike, and
looks further on each side. Its opinion is a feature of an arc, never a cost on its own.
"""

from dataclasses import dataclass

import numpy as np

from fstlm.jit import Array
from fstlm.spelling.model.weights import Network
from fstlm.store import Part, expect
from fstlm.text.vocabulary import BOS, EOS, UNK


@dataclass(frozen=True, eq=False)
class Neighbours:
    """ln P(word | neighbours) / P(word) is about `network(embeddings) · targets[word]`.

    Attributes:
        rows: The row of each of G's labels in both tables; rare ones have that of `<unk>`.
        embeddings: int8, of each word as a neighbour.
        targets: int8, of each word as the one in the middle.
        network: From the neighbours' embeddings, nearest first, left then right, to a vector.
    """

    rows: Array
    embeddings: Array
    targets: Array
    network: Network

    @property
    def reach(self) -> int:
        """How many neighbours it reads on each side."""
        return (len(self.network.layers[0]) - 1) // (2 * self.embeddings.shape[1])

    def vectors(self, stream: Array, places: Array) -> Array:
        """For each place in a stream of `<s> ... </s>` sentences, what its neighbours ask for."""
        steps = np.arange(1, self.reach + 1)
        around = stream.take(places[:, None, None] + np.stack([-steps, steps]), mode="clip")
        # Past a sentence's end, every neighbour is that end.
        ended = np.logical_or.accumulate((around == BOS) | (around == EOS), axis=2)
        around = np.where(ended, [[BOS], [EOS]], around)
        embedded = self.embeddings.take(self.rows.take(around), axis=0).astype(np.float32)
        return self.network(embedded.reshape(-1, len(self.network.layers[0]) - 1))

    def fits(self, vectors: Array, labels: Array) -> Array:
        """ln P(word | neighbours) / P(word), for each vector and label."""
        return np.einsum("ij,ij->i", vectors, self.targets[self.rows[labels]].astype(np.float32))

    def relabelled(self, old_labels: Array) -> Neighbours:
        """For a language model whose labels had these numbers in the old one."""
        return Neighbours(self.rows[old_labels], self.embeddings, self.targets, self.network)

    def to_part(self) -> Part:
        arrays = {"rows": self.rows, "embeddings": self.embeddings, "targets": self.targets}
        return Part("neighbours", {}, arrays, {"network": self.network.to_part()})

    @classmethod
    def from_part(cls, part: Part, labels: int) -> Neighbours:
        rows, network = part.array("rows", np.int32), Network.from_part(part.parts["network"])
        embeddings, targets = (part.array(name, np.int8, 2) for name in ("embeddings", "targets"))
        expect(len(rows) == labels and rows.min() >= UNK, "labels are missing")
        expect(rows.max() < min(len(embeddings), len(targets)), "embeddings are missing")
        return cls(rows, embeddings, targets, network)
