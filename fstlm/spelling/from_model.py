"""A corrector's machines from a language model alone."""

import numpy as np

from fstlm.channel.channel import Channel
from fstlm.errors import FstlmError
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.model import LanguageModel
from fstlm.lm.trie.table import Columns
from fstlm.spelling.speller import Speller
from fstlm.spelling.words import words_of_model
from fstlm.text.vocabulary import UNK

_IMPOSSIBLE = -12.0
"""The log10 that stands in for probability 0, so that every text has a reading."""


def usable(lm: LanguageModel) -> LanguageModel:
    if not isinstance(lm, LanguageModel):
        raise FstlmError(f"expected a language model, not {type(lm).__name__}; see fstlm.load")
    if lm.tokenizer.name not in ("whitespace", "words"):
        raise FstlmError(
            f"a corrector needs a model of words, and this one's tokens are {lm.tokenizer.name}; "
            "train one on words, or use fstlm.Decoder"
        )
    if isinstance(lm, BackoffModel):
        ngrams, logp, backoff = lm.columns
        if (
            min(values.min(initial=0) for values in [logp[1][[UNK]], *logp[2:], *backoff])
            < _IMPOSSIBLE
        ):
            logp, backoff = ([np.maximum(v, _IMPOSSIBLE) for v in side] for side in (logp, backoff))
            return BackoffModel(
                lm.vocabulary, lm.tokenizer, lm.provenance, Columns(ngrams, logp, backoff)
            )
    lm.source()
    return lm


def speller_of_model(lm: LanguageModel, channel: Channel) -> Speller:
    lm = usable(lm)
    return Speller.of(lm, channel, words_of_model(lm)).with_stored(0)
