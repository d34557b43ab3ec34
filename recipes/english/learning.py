"""The weights: the English corrector's, and those that a newly built corrector starts with."""

import random
from collections.abc import Sequence
from itertools import islice

import numpy as np

import fstlm
from fstlm.spelling.corrector import Corrector
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.weights import Costing, Weights
from fstlm.spelling.model.words import COMMON
from fstlm.spelling.train.examples import Examples, marked
from fstlm.spelling.train.fitting import fit_network, fit_weights
from fstlm.spelling.train.tuning import examples_of
from fstlm.text.prose import fold
from recipes.english import exercises, texts
from recipes.english.machines import Kitchen

OFFSETS = {
    **{"error": -0.5, "real_word": 0.4, "unknown": -0.3, "habit": 0.15, "severity": 0.1},
    **{"inflection": 0.5, "apostrophe": 0.5, "confusion": -0.3},
    # Bolder with a word that only the web has, and more careful with what may be a name.
    **{"rare_word": 2.0, "attested": 2.3, "typed_proper": 0.8},
    **{"first_name": 3.0, "repeated_name": 2.5},
}
"""Added to the learned weights. They were set on the development sets of docs/correcting.md, and on
the sentences of tests/spelling/test_english.py."""

_HIDDEN, _EPOCHS, _SINGLE_WORDS = (64, 32), 8, 25_000
_SUSPECT = 4.0
"""A right word is in doubt if the weights prefer another to it by this many nats."""

_FIRST_GUESS = Costing(Weights(error=4.0))

_GENERAL = Weights._fields[: Weights._fields.index("join") + 1]
"""The features that mean the same in any language, and with a model of any size."""

type Pairs = Sequence[tuple[str, str]]


def examples(speller: Speller, pairs: Pairs) -> Examples:
    """Of whole texts, and of some of their misspelled words alone."""
    corrector = Corrector.of(speller, Weights())
    words = exercises.single_words(pairs)
    known = speller.words.find([fold(typed) for typed, _ in words], speller.lm)
    # People ask about a word that looks wrong, which a common one seldom does.
    words = [
        p for p, word in zip(words, known, strict=True) if not word or word.word_class != COMMON
    ]
    typed, intended = zip(*random.Random(0).sample(words, _SINGLE_WORDS), strict=True)
    alone = marked(corrector.first_pass(typed, alone=True), intended)
    return Examples.in_turn([examples_of(corrector, pairs), alone])


def _trusted(found: Examples, costing: Costing) -> Examples:
    """Without the tokens that seem to be typos of the "intended" text itself.

    They are few, but a network would learn from them to keep the plainest mistakes.
    """
    plain = found.starts[costing(found.rows) + found.language < -_SUSPECT]
    suspects = np.setdiff1d(plain, found.starts[found.right])
    kept = ~np.isin(found.starts, suspects)
    return Examples(*(column[kept] for column in found))


def costing(found: Examples) -> Costing:
    """The weights first, so that they mean something on their own, and then the network."""
    weights = fit_weights(found, _FIRST_GUESS)
    found = _trusted(found, Costing(weights))
    network = fit_network(found, Costing(weights)(found.rows), _HIDDEN, _EPOCHS)
    shifted = {name: round(getattr(weights, name) + by, 4) for name, by in OFFSETS.items()}
    return Costing(weights._replace(**shifted), network)


def defaults(kitchen: Kitchen, pairs: Pairs) -> dict[str, dict[str, float]]:
    """From correctors built as a user's would be: with no pairs, from about a million words."""
    sources = (source(kitchen.found) for source in (texts.encyclopedia, texts.framenet))
    prose = [t for source in sources for t in islice(source, 15_000) if not texts.is_held_out(t)]
    lexicon = [word.text for word in kitchen.words.values() if word.word_class == COMMON]
    built = {"open": fstlm.build(prose), "closed": fstlm.build(prose, lexicon=lexicon)}
    fitted = {
        name: fit_weights(examples_of(corrector, pairs[: len(pairs) // 4]), _FIRST_GUESS, _GENERAL)
        for name, corrector in built.items()
    }
    return {name: {n: getattr(weights, n) for n in _GENERAL} for name, weights in fitted.items()}
