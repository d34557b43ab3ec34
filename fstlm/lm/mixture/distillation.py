"""Any model as a back-off model: sample text from it, and train on that."""

import math

import numpy as np

from fstlm import limits, progress
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.counts.counts import Counts
from fstlm.lm.mixture.interpolation import merge
from fstlm.lm.mixture.model import Mixture
from fstlm.lm.model import LanguageModel
from fstlm.lm.smoothing.estimators import estimate
from fstlm.text.corpus import Corpus
from fstlm.text.vocabulary import BOS, EOS

_FIRST_SENTENCES, _LONGEST = 100, 1000


def _sampled(model: LanguageModel, words: int, seed: int) -> Array:
    """`<s> ... </s>` sentences, of at least so many tokens without their `<s>`."""
    random, streams = np.random.default_rng(seed), []
    wanted, sentences, drawn = _FIRST_SENTENCES, 0, 0
    with progress.task("Sampling", words) as advance:
        while drawn < words:
            batches = model.sample_tokens(
                wanted, seed=int(random.integers(1 << 62)), max_tokens=_LONGEST
            )
            for tokens in batches:
                starts = np.append(0, np.flatnonzero(tokens[:-1] == EOS) + 1)
                streams.append(np.insert(tokens, starts, BOS))
                sentences, drawn = sentences + len(starts), drawn + len(tokens)
                advance(len(tokens))
            # The mean length is trusted only so far beyond the sentences that it comes from.
            wanted = min(math.ceil((words - drawn) * sentences / drawn), 50 * sentences)
    return np.concatenate(streams)


def distil(
    model: LanguageModel, order: int = 3, *, words: int = 10_000_000, seed: int = 0
) -> BackoffModel:
    """A Kneser-Ney model of text sampled from `model`, over the same vocabulary.

    A mixture is distilled part by part. Its back-off parts stay as they are, whatever their order,
    and all are mixed into one with the same weights.

    Args:
        words: About how many to sample. More make a larger model that is closer to the original.
    """
    limits.check_count("the order", order, 1, limits.ORDER)
    limits.check_range("the number of words to sample", words, 1, limits.NGRAMS // 2)
    limits.check_count("the seed", seed, 0, math.inf)
    if isinstance(model, Mixture):
        parts = [
            part if isinstance(part, BackoffModel) else distil(part, order, words=words, seed=seed)
            for part in model.models
        ]
        return merge(parts, np.array(model.weights), model.vocabulary, model.tokenizer)
    corpus = Corpus(_sampled(model, words, seed), model.vocabulary, model.tokenizer)
    distilled = estimate(Counts.of(corpus, order))
    distilled.provenance["distilled_from"] = model.info()
    return distilled
