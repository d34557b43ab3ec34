"""Words that the source lacks: what one costs, and the machine that prices its letters."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fstlm.decode.letter_model import LetterModel
from fstlm.decode.lexicon import Lexicon, Trie, child_of
from fstlm.decode.sources import UNKNOWN, Grammar
from fstlm.fst.compose import EPSILON
from fstlm.fst.labels import labels_of
from fstlm.fst.source import implements_step
from fstlm.jit import Array, i64
from fstlm.lm.backoff.source import LN10, BackoffSource, advance
from fstlm.text.vocabulary import EOS

OPENER = "\U0010ffff"
"""Leads to the branch of L that spells unknown words. No channel has it, as it is no character."""

CLOSE = 0
"""The label that ends an unknown word's letters."""

_COMMONEST, _NEVER, _WITHOUT_CONTEXT = math.log(20), 40.0, 8.0


class Unknown(NamedTuple):
    """An unknown word costs what G charges for `label`, plus `cost`, plus its letters'."""

    label: int
    cost: float
    prior: float
    """A guess at the first two together."""
    letters: LetterModel | None
    """None if spellings are free, or if the source's tokens are themselves letters."""

    @classmethod
    def of(cls, grammar: Grammar, spellings: Sequence[str], *, letters: bool = True) -> Unknown:
        """For a source that has `<unk>`, and words with these spellings.

        Unless it was trained on text with `<unk>`, a model gives that the probability of one
        unseen word. Here it stands for all of them, so it is multiplied by the vocabulary's size,
        up to one word in twenty. A model that never expects `<unk>` steps over the word.
        """
        size = 0 if grammar.of_letters else len(spellings)
        model = LetterModel.learn(spellings) if size and letters else None
        if (prior := grammar.priors[UNKNOWN]) > _NEVER:
            return cls(EPSILON, _WITHOUT_CONTEXT, _WITHOUT_CONTEXT, model)
        gain = min(math.log(max(size, 1)), max(prior - _COMMONEST, 0.0))
        return cls(grammar.tokens[UNKNOWN], -gain, prior - gain, model)


class SpellingSource(NamedTuple):
    """The letter model over L's letters, less the spellings that L has.

    A state is 1 more than a node of the trie, or 0 once off it, then 32 bits for the model's.
    """

    start: int
    model: BackoffSource
    labels: Array
    """The model's label for each letter."""
    trie: Trie
    between: Array
    """The letters that end each spelling in the trie."""

    @classmethod
    def of(cls, letters: LetterModel, lexicon: Lexicon, between: str) -> SpellingSource:
        labels = letters.labels.take(lexicon.alphabet.labels, mode="clip")
        labels[CLOSE] = EOS
        ending = lexicon.alphabet.letters(labels_of(between)).astype(np.int32)
        return cls(1 << 32 | letters.source.start, letters.source, labels, lexicon.trie, ending)


@implements_step(SpellingSource)
def _step(source: SpellingSource, state: int, word: int, choice: int) -> tuple[float, int, int]:
    node = (state >> 32) - 1
    logp, inner, _ = advance(source.model, state & 0xFFFFFFFF, i64(source.labels[word]))
    for i in range(len(source.between) if word == CLOSE else 1):
        if node >= 0:
            node = child_of(source.trie, node, source.between[i] if word == CLOSE else word)
    if word != CLOSE:
        return -LN10 * logp, (node + 1) << 32 | inner, 0
    return np.inf if node > 0 and source.trie.nodes[node].ends else -LN10 * logp, source.start, 0
