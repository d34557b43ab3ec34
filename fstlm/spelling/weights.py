"""The few scalars that balance a corrector's machines."""

from typing import NamedTuple

from fstlm.channel.channel import Channel
from fstlm.channel.edits import EditModel


class Weights(NamedTuple):
    """What `tune` fits. Costs are in nats; a higher one makes its case rarer.

    Attributes:
        channel: Multiplies the channel's costs.
        error: The cost of correcting any word.
        real_word: Added when the typed word is a common one itself.
        inflection: Added when only an ending changes, which is grammar more often than spelling.
        other_name: Added when a capitalised word in mid-sentence becomes a name.
        rare_word: The cost of keeping a word that is known, but never suggested.
        unknown: The cost of keeping an unknown word in lower case.
        name: The same with a capital in mid-sentence.
        strangeness: Multiplies what an unknown word costs more than the likeliest ones.
        repeated_name: Taken off a rare or unknown name when its passage has it again.
        repeated_word: The same for a word in lower case, for each factor of e in its count.
        habit: How far a passage's other mistakes make one more likely. Bayes' rule gives 1.
    """

    channel: float = 1.05
    error: float = 3.0
    real_word: float = 1.0
    inflection: float = 4.0
    other_name: float = 3.5
    rare_word: float = 2.0
    unknown: float = 2.5
    name: float = 0.0
    strangeness: float = 0.8
    repeated_name: float = 6.0
    repeated_word: float = 1.5
    habit: float = 1.15


AS_GIVEN = Weights(channel=1.0, error=0.0, real_word=0.0, inflection=0.0, other_name=0.0, habit=0.0)
"""For a channel whose costs are all of P(typed | intended), as a user's transducer's are."""

OPEN_VOCABULARY = Weights(unknown=-1.5, name=-3.0)
"""For a corrector whose words all come from a real corpus, which lacks many right ones. Set on
French with sampled typos."""


def default_weights(channel: Channel, *, open_vocabulary: bool = False) -> Weights:
    if not isinstance(channel, EditModel):
        return AS_GIVEN
    return OPEN_VOCABULARY if open_vocabulary else Weights()
