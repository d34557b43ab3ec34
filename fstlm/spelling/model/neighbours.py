"""The context network: how well a word fits among its neighbours, judged by their embeddings.

G knows the word sequences that it has seen. This generalises to words that are used alike, and
looks further on each side. Its opinion is a feature of an arc, never a cost on its own.
"""

from dataclasses import dataclass

import numpy as np

from fstlm.jit import Array, frozen, kernel, u64
from fstlm.spelling.model.weights import Network
from fstlm.store import Part, expect
from fstlm.text.vocabulary import BOS, EOS, UNK


@kernel
def _embed(stream: Array, places: Array, rows: Array, embeddings: Array, out: Array) -> None:
    size = embeddings.shape[1]
    reach = out.shape[1] // (2 * size)
    for i in range(len(places)):
        for side in range(2):
            ended = False
            for step in range(reach):
                at = min(max(places[i] + (2 * side - 1) * (step + 1), 0), len(stream) - 1)
                # Past a sentence's end, every neighbour is that end.
                ended |= stream[at] == BOS or stream[at] == EOS
                row = rows[(EOS if side else BOS) if ended else stream[at]]
                source, target = embeddings[row], out[i, (side * reach + step) * size :]
                for k in range(size):
                    target[u64(k)] = source[u64(k)]


@kernel
def _multiply(vectors: Array, asked: Array, rows: Array, targets: Array, out: Array) -> None:
    for i in range(len(asked)):
        if asked[i, 0] >= 0:
            vector, first, second = vectors[asked[i, 0]], np.float32(0), np.float32(0)
            one, other = targets[rows[asked[i, 1]]], targets[rows[asked[i, 2]]]
            for k in range(len(vector)):
                first += vector[u64(k)] * np.float32(one[u64(k)])
                second += vector[u64(k)] * np.float32(other[u64(k)])
            out[i, 0], out[i, 1] = first, second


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

    def fits(self, stream: Array, places: Array, asked: Array) -> Array:
        """ln P(word | neighbours) / P(word), for two words in each row of `asked`.

        Args:
            stream: The labels of `<s> ... </s>` sentences.
            places: In the stream.
            asked: Rows of an index into `places` and two labels. One with index -1 gets zeros.
        """
        around = np.empty((len(places), len(self.network.layers[0]) - 1), np.float32)
        _embed(stream, places, self.rows, self.embeddings, around)
        found = np.zeros((len(asked), 2), np.float32)
        _multiply(self.network(around), asked, self.rows, self.targets, found)
        return found

    def relabelled(self, old_labels: Array) -> Neighbours:
        """For a language model whose labels had these numbers in the old one."""
        return Neighbours(
            frozen(self.rows[old_labels]), self.embeddings, self.targets, self.network
        )

    def to_part(self) -> Part:
        arrays = {"rows": self.rows, "embeddings": self.embeddings, "targets": self.targets}
        return Part("neighbours", {}, arrays, {"network": self.network.to_part()})

    @classmethod
    def from_part(cls, part: Part, labels: int) -> Neighbours:
        rows, network = part.array("rows", np.int32), Network.from_part(part.parts["network"])
        embeddings, targets = (part.array(name, np.int8, 2) for name in ("embeddings", "targets"))
        expect(len(rows) == labels and rows.min() >= UNK, "labels are missing")
        expect(rows.max() < min(len(embeddings), len(targets)), "embeddings are missing")
        expect(bool(network.layers) and embeddings.shape[1] > 0, "the context network is empty")
        spare = (len(network.layers[0]) - 1) % (2 * embeddings.shape[1])
        expect(not spare and network.layers[-1].shape[1] == targets.shape[1], "tables do not fit")
        return cls(rows, embeddings, targets, network)
