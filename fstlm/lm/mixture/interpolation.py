"""Linear interpolation of models: P(w | h) = sum over i of weight(i) P_i(w | h).

The vocabulary is the union of theirs. The words that a model lacks share its `<unk>` mass evenly
with `<unk>` itself, and stand as `<unk>` in its histories.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fstlm import progress
from fstlm.errors import FstlmError, warn
from fstlm.jit import Array, frozen, kernel, prefetch
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.backoff.normalization import normalize, power
from fstlm.lm.mixture.model import Member, Mixture
from fstlm.lm.model import LanguageModel, read_tokens
from fstlm.lm.trie.ngrams import Ngrams
from fstlm.lm.trie.operations import joint_vocabulary, union
from fstlm.lm.trie.table import Columns
from fstlm.parallel import for_slices
from fstlm.text.corpus import Text
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import BOS, Vocabulary

_MOST_ROUNDS, _SETTLED = 1000, 1e-6


def shared_tokenizer(models: Sequence[LanguageModel]) -> Tokenizer:
    """White space gives way to another tokeniser, since it is what an imported model falls to."""
    by_name = {model.tokenizer.name: model.tokenizer for model in models}
    if len(by_name) > 1:
        names = " and ".join(by_name)
        by_name.pop(Tokenizer.name, None)
        if len(by_name) > 1:
            raise FstlmError(f"cannot mix models of {names} tokens; train them the same way")
        warn(f"the models have {names} tokens; the mixture has {next(iter(by_name))}")
    return next(iter(by_name.values()))


def fit_weights(members: Sequence[Member], tokens: Array) -> Array:
    """The weights that make `<s> ... </s>` sentences likeliest, by expectation maximisation."""
    logp = np.stack([member.score_tokens(tokens) for member in members])
    logp = logp[:, (tokens != BOS) & np.isfinite(logp).any(axis=0)].astype(np.float64)
    if not logp.size:
        raise FstlmError("every model gives the held-out text probability 0; give other text")
    p, weights = 10 ** (logp - logp.max(axis=0)), np.full(len(members), 1 / len(members))
    for _ in range(_MOST_ROUNDS):
        before, weights = weights, weights * (p @ (1 / (weights @ p))) / p.shape[1]
        if np.abs(weights - before).max() < _SETTLED:
            break
    return weights


def checked_weights(weights: Sequence[float], models: int) -> Array:
    """Given weights, scaled to sum to 1."""
    given = np.asarray(weights, np.float64)
    if given.shape != (models,) or given.min() < 0 or not 0 < given.sum() < math.inf:
        raise FstlmError(
            f"bad weights {given.tolist()}: give one for each of the {models} models, "
            "none below 0 and not all 0"
        )
    return given / given.sum()


class _Lookup(NamedTuple):
    """For each n-gram of one order of the union, where a member's value comes from."""

    at: Array
    """Its index in the member, or -1."""
    words: Array
    contexts: Array
    suffixes: Array


class _Values(NamedTuple):
    """A member's log10 values."""

    listed: Array
    log_share: Array
    backoff: Array
    """Of the union's contexts."""
    lower: Array
    """Of the union's order below."""


@kernel
def _evaluate(where: _Lookup, values: _Values, weight: float, logp: Array, total: Array) -> None:
    for i in range(len(logp)):
        prefetch(values.lower, 4 * where.suffixes[min(i + 24, len(logp) - 1)])
        if where.at[i] >= 0:
            logp[i] = values.listed[where.at[i]] + values.log_share[where.words[i]]
        else:
            logp[i] = values.backoff[where.contexts[i]] + values.lower[where.suffixes[i]]
        total[i] += weight * power(logp[i])


def _evaluate_order(where: _Lookup, values: _Values, weight: float, total: Array) -> Array:
    logp, values = np.empty(len(total), np.float32), _Values(*map(frozen, values))

    def work(part: slice) -> None:
        piece = _Lookup(*(frozen(array[part]) for array in where))
        _evaluate(piece, values, weight, logp[part], total[part])

    for_slices(work, len(total))
    return logp


def _add_member(member: Member, own: Columns, weight: float, sums: Columns) -> None:
    """Add a member's weighted probabilities and back-offs, not their logarithms, to `sums`."""
    ngrams = sums.ngrams
    at: Array = np.zeros(1, np.int32)
    logp = np.zeros(1, np.float32)
    for k in range(1, ngrams.order + 1):
        words, contexts = ngrams.words[k], ngrams.contexts(k)
        if k <= own.ngrams.order:
            listed, backoff = own.logp[k], np.append(own.backoff[k - 1], np.float32(0))[at]
            at = own.ngrams.find(k, at.take(contexts), member.numbers.take(words))
        else:
            listed, backoff = logp, np.zeros(len(logp), np.float32)
            at = np.full(len(words), -1, np.int32)
        where = _Lookup(at, words, contexts, ngrams.suffixes(k))
        values = _Values(listed, member.log_share, backoff, logp)
        logp = _evaluate_order(where, values, weight, sums.logp[k])
        sums.backoff[k - 1] += weight * 10 ** np.minimum(backoff, 30)


def _merge(
    models: Sequence[BackoffModel], members: Sequence[Member], ngrams: Ngrams, weights: Array
) -> Columns:
    """The mean of the members' back-offs stands only where `normalize` cannot do better."""
    sums = Columns(
        ngrams,
        [np.ones(1), *map(np.zeros, ngrams.sizes[1:])],
        [np.zeros(size, np.float32) for size in ngrams.sizes[:-1]],
    )
    with progress.task("Mixing", len(models)) as advance:
        for model, member, weight in zip(models, members, weights.tolist(), strict=True):
            _add_member(member, model.columns, weight, sums)
            advance(1)
    with np.errstate(divide="ignore"):
        logp = [np.log10(np.minimum(p, 1, out=p), out=p).astype(np.float32) for p in sums.logp]
        backoff = [np.zeros(1, np.float32), *map(np.log10, sums.backoff[1:])]
    return normalize(Columns(ngrams, logp, backoff))


def merge(
    models: Sequence[BackoffModel], weights: Array, vocabulary: Vocabulary, tokenizer: Tokenizer
) -> BackoffModel:
    """One back-off model, given weights that sum to 1 and a vocabulary that holds all of theirs."""
    members = [Member.of(model, vocabulary) for model in models]
    numberings = [vocabulary.numbers(model.vocabulary) for model in models]
    ngrams, _ = union(len(vocabulary), [model.columns.ngrams for model in models], numberings)
    provenance = {"weights": weights.tolist(), "mixed_from": [model.info() for model in models]}
    return BackoffModel(vocabulary, tokenizer, provenance, _merge(models, members, ngrams, weights))


def mix(
    models: Sequence[LanguageModel],
    weights: Sequence[float] | None = None,
    *,
    held_out: Text | None = None,
    encoding: str = "utf-8",
) -> LanguageModel:
    """Mix models of any kind.

    Back-off models become one back-off model that lists all their n-grams. It is exact on those,
    if the models are normalised, and is normalised even if they are not. With any other kind among
    them the result is a `Mixture`, which keeps the models and is exact everywhere.

    Args:
        weights: One for each model. They are scaled to sum to 1.
        held_out: Text to fit the weights on, in place of `weights`.
    """
    if not models or (weights is None) == (held_out is None):
        raise FstlmError("mixing needs models, and either --weights or --held-out text to fit on")
    tokenizer = shared_tokenizer(models)
    vocabulary = joint_vocabulary(
        [model.vocabulary for model in models], [model.distribution() for model in models]
    )
    if held_out is None:
        shares = checked_weights(weights if weights is not None else [], len(models))
    else:
        members = [Member.of(model, vocabulary) for model in models]
        shares = fit_weights(members, read_tokens(held_out, tokenizer, vocabulary, encoding))
    merged = [model for model in models if isinstance(model, BackoffModel)]
    if len(merged) < len(models):
        return Mixture(vocabulary, tokenizer, models, shares.tolist())
    return merge(merged, shares, vocabulary, tokenizer)
