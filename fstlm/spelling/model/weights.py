"""The features of a correction, by name, and the learned weights that make them a cost."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from fstlm.channel.channel import Channel
from fstlm.channel.edits import EditModel
from fstlm.jit import Array, frozen
from fstlm.store import Part, expect


class Weights(NamedTuple):
    """What one unit of each feature adds to the cost of a correction, in nats.

    A feature compares a correction with keeping what was typed. Those marked (-) count against
    keeping, so a higher weight makes the corrector bolder; for the rest it makes it more careful.
    """

    channel: float = 1.0
    """The mistake's cost through the channel."""
    error: float = 0.0
    """1 for every correction."""
    real_word: float = 0.0
    """The typed word is a common one itself."""
    inflection: float = 0.0
    """Only an ending changes, which is grammar more often than spelling."""
    other_name: float = 0.0
    """A capitalised word in mid-sentence becomes a name."""
    rare_word: float = 0.0
    """(-) The typed word is in lower case, and known but never suggested."""
    unknown: float = 0.0
    """(-) It is in lower case, and unknown."""
    name: float = 0.0
    """(-) It is capitalised in mid-sentence, and unknown."""
    strangeness: float = 0.0
    """(-) What an unknown word costs more than the likeliest ones."""
    repeated_name: float = 0.0
    """The passage has the rare or unknown name again."""
    repeated_word: float = 0.0
    """ln of how often the passage has the rare or unknown word."""
    habit: float = 0.0
    """How much more careful than usual the rest of the passage is: ln of a ratio of error rates."""
    severity: float = 0.0
    """`habit`, times what the mistake costs more than a usual one."""
    case: float = 0.0
    """-ln P(the typed capitals | the word), less that for the typed word."""
    acronym: float = 0.0
    """The typed word is short and in capitals, among words that are not."""
    hyphenated: float = 0.0
    beside_code: float = 0.0
    """A common word stands before code, which G takes for any unknown word."""
    doubled: float = 0.0
    """A word typed twice becomes one."""
    split: float = 0.0
    join: float = 0.0
    listed: float = 0.0
    """The typed word is a well-known misspelling of this one."""
    confusion: float = 0.0
    """The channel has a rule for the whole word."""
    by_ear: float = 0.0
    """The channel's best path spells the word's sound."""
    distance: float = 0.0
    """Single edits between the two."""
    length: float = 0.0
    """ln of the typed word's."""
    longer: float = 0.0
    """Letters that the correction adds."""
    same_start: float = 0.0
    same_end: float = 0.0
    apostrophe: float = 0.0
    """Apostrophes that the correction adds."""
    prior: float = 0.0
    """-ln P(word) without context."""
    typed_prior: float = 0.0
    letters: float = 0.0
    """What the letter model charges for each letter of an unknown word."""
    misspelling: float = 0.0
    """The typed word is a well-known misspelling of any word."""
    language: float = 0.0
    """G's cost for the word and the next two, less that for the typed word."""
    fit_before: float = 0.0
    """What the word costs after its history, less what it costs without."""
    fit_after: float = 0.0
    """The same for the next two words."""
    typed_fit_before: float = 0.0
    typed_fit_after: float = 0.0
    outside_model: float = 0.0
    """G has the word only as `<unk>`."""
    typed_outside_model: float = 0.0
    behind: float = 0.0
    """How far behind the best rival correction it is, by the channel and G; negative if ahead."""
    initial: float = 0.0
    """The typed word has the capital of a sentence's start."""
    capital: float = 0.0
    upper: float = 0.0
    first_name: float = 0.0
    """It starts the sentence, is no common word, and stands before a name."""
    proper: float = 0.0
    """How often the word is capitalised."""
    typed_proper: float = 0.0
    capitals_beside: float = 0.0
    """Neighbours with a telling capital."""
    unknown_beside: float = 0.0
    """Neighbours that are not common words."""
    marks_beside: float = 0.0
    """Neighbours that are punctuation, or the sentence's ends."""
    code_beside: float = 0.0
    """Neighbours that are code or numbers."""
    in_passage: float = 0.0
    """ln of 1 + how often the passage has the word."""
    typed_in_passage: float = 0.0
    technical: float = 0.0
    """The word is a technical term."""
    typed_technical: float = 0.0
    attested: float = 0.0
    """The typed word is rare, but a dictionary or edited prose has it."""
    passage_length: float = 0.0
    """ln of its words."""
    passage_code: float = 0.0
    """The square root of its share of code and technical terms."""
    passage_informal: float = 0.0
    """Its share of sentences that start in lower case."""
    foreign: float = 0.0
    """How near the typed word came to being read as another language, from 0 to 1."""
    alone: float = 0.0
    """The word has no context."""
    neighbours: float = 0.0
    """What the context network charges for the word, less that for the typed word."""
    neighbours_fit: float = 0.0
    """The same as `fit_before`, by the context network."""


ROW = np.dtype([(name, "f4") for name in Weights._fields])
"""The features of one correction."""

AS_GIVEN = Weights(doubled=50.0)
"""For a user's transducer, whose costs are all of P(typed | intended). It allows no other edit."""


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with rectified hidden layers, from a row of features to one more cost.

    Attributes:
        layers: Each is a float32 matrix whose last row is the bias.
    """

    layers: Sequence[Array] = ()

    def __call__(self, rows: Array) -> Array:
        for depth, layer in enumerate(self.layers):
            rows = (np.maximum(rows, 0) if depth else rows) @ layer[:-1]
            rows += layer[-1]
        return rows

    def to_part(self) -> Part:
        return Part("network", arrays={str(n): layer for n, layer in enumerate(self.layers)})

    @classmethod
    def from_part(cls, part: Part) -> Network:
        layers = [part.array(str(n), np.float32, 2) for n in range(len(part.arrays))]
        for before, after in itertools.pairwise(layers):
            expect(before.shape[1] + 1 == len(after), "a network's layers do not fit")
        return cls(layers)


@lru_cache(maxsize=16)
def _vector(weights: Weights) -> Array:
    return frozen(np.array(weights, np.float32))


class Costing(NamedTuple):
    """From rows of features to arc costs: a weighted sum, plus what a network adds, if any."""

    weights: Weights
    network: Network = Network()

    def __call__(self, rows: Array) -> Array:
        costs = rows[:, : len(self.weights)] @ _vector(self.weights)
        return costs + self.network(rows)[:, 0] if self.network.layers else costs


def default_weights(channel: Channel, *, open_vocabulary: bool = False) -> Weights:
    """For a new corrector.

    Args:
        open_vocabulary: Its words all come from a real corpus, which lacks many right ones.
    """
    if not isinstance(channel, EditModel):
        return AS_GIVEN
    return Weights(**_learned()["open" if open_vocabulary else "closed"])


@cache
def _learned() -> dict[str, dict[str, float]]:
    return json.loads((resources.files("fstlm") / "data" / "weights.json").read_bytes())
