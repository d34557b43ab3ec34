"""Making a back-off model smaller, by relative entropy (Stolcke, 1998) or by count."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fstlm import limits, workspace
from fstlm.errors import FstlmError
from fstlm.jit import Array, frozen, kernel, prefetch
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.backoff.normalization import Masses, masses, normalize, power
from fstlm.lm.backoff.restriction import restrict
from fstlm.lm.backoff.source import LN10
from fstlm.lm.counts.counts import Counts, cutoffs_by_order
from fstlm.lm.model import LanguageModel
from fstlm.lm.trie.ngrams import for_contexts, gathered
from fstlm.lm.trie.operations import subset
from fstlm.lm.trie.table import Columns
from fstlm.text.vocabulary import BOS, EOS
from fstlm.text.word_lists import Words

_STEPS = 8


class _Order(NamedTuple):
    logp: Array
    suffixes: Array
    lower: Array


def _word_frequencies(columns: Columns) -> Array:
    """How often the model's bigrams would produce each word.

    The unigrams will not do: Kneser-Ney's say how many contexts a word has, not how common it is.
    """
    unigrams, bigrams, backoff = (
        np.exp(LN10 * values.astype(np.float64))
        for values in (*columns.logp[1:3], columns.backoff[1])
    )
    contexts, words = columns.ngrams.contexts(2), columns.ngrams.words[2].astype(np.intp)
    bigrams -= backoff.take(contexts) * unigrams.take(words)
    followers, share = np.diff(columns.ngrams.first[1]), unigrams.copy()
    for step in range(_STEPS + 1):
        share[BOS], share[EOS] = share[EOS], 0
        share /= share.sum() or 1
        if step < _STEPS:
            listed = np.bincount(words, share.repeat(followers) * bigrams, len(share))
            # Half stays put, or else a chain that goes round in a cycle would never settle.
            moved = np.maximum(listed + (share * backoff).sum() * unigrams, 0)
            share[EOS] = share[BOS]
            share += moved
    return share


@kernel
def _losses(
    first: Array, order: _Order, backoff: Array, masses: Masses, history: Array, loss: Array
) -> None:
    """What removing each n-gram alone adds to the cross entropy, in nats:

    P(h) [p ln(p / (alpha' q)) + left(h) ln(alpha / alpha')],  alpha' = (left + p) / (unlisted + q)

    where p = P(w | h), q = P(w | h'), and left(h) is the mass that h already hands down.
    """
    suffixes, lower = order.suffixes, order.lower
    for context in range(len(backoff)):
        left = masses.total[context] - masses.listed[context]
        before = left * LN10 * backoff[context] if left > 0 else 0.0
        for i in range(first[context], first[context + 1]):
            prefetch(lower, 4 * suffixes[min(i + 16, len(suffixes) - 1)])
            logp, logq = order.logp[i], lower[suffixes[i]]
            p = power(logp)
            after = (left + p) * math.log((left + p) / (masses.unlisted[context] + power(logq)))
            own = p * LN10 * (logp - logq) if p else 0.0
            change = history[context] * (own + before - after)
            # NaN comes from zero probabilities, which back-off could not reproduce.
            loss[i] = max(change, 0.0) if change == change else np.inf


@kernel
def _pass_down(links: Array, loss: Array, lower: Array) -> None:
    for i in range(len(links)):
        prefetch(lower, 4 * links[min(i + 32, len(links) - 1)])
        lower[links[i]] = max(lower[links[i]], loss[i])


def _order_losses(columns: Columns, k: int, found: Masses, history: Array) -> Array:
    order = _Order(frozen(columns.logp[k]), columns.ngrams.suffixes(k), frozen(columns.logp[k - 1]))
    backoff, loss = frozen(columns.backoff[k - 1]), np.empty(len(order.logp), np.float32)

    def work(first: Array, at: slice) -> None:
        _losses(first, order, backoff[at], Masses(*(a[at] for a in found)), history[at], loss)

    for_contexts(columns.ngrams.first[k - 1], work)
    return loss


def _worth(columns: Columns, found: Sequence[Masses]) -> list[Array]:
    """By order from 2, the greatest loss of each n-gram or of a longer one that needs it."""
    ngrams, losses = columns.ngrams, []
    for k in range(2, ngrams.order + 1):
        if k == 2:
            history = _word_frequencies(columns).astype(np.float32)
        else:
            history = history.take(ngrams.contexts(k - 1)) * np.exp(LN10 * columns.logp[k - 1])
        losses.append(_order_losses(columns, k, found[k - 1], history))
    for k in range(ngrams.order, 2, -1):
        for links in (ngrams.contexts(k), ngrams.suffixes(k)):
            _pass_down(links, losses[k - 2], losses[k - 3])
    return losses


def _best(worth: list[Array], room: int) -> list[Array]:
    """Masks of the `room` best n-grams. Ties go to shorter ones, which longer ones may need."""
    every = np.concatenate([np.empty(0, np.float32), *worth])
    if room >= len(every):
        return [np.ones(len(values), bool) for values in worth]
    every.partition(len(every) - room - 1)
    bar = every[len(every) - room - 1]
    masks = [values > bar for values in worth]
    room -= sum(map(np.count_nonzero, masks))
    for mask, values in zip(masks, worth, strict=True):
        tied = np.flatnonzero(values == bar)[:room]
        mask[tied] = True
        room -= len(tied)
    return masks


def _frequent(model: BackoffModel, counts: Counts, cutoffs: Sequence[int]) -> list[Array]:
    """Masks, by order from 2, of the model's n-grams whose counts are above the cut-offs."""
    highest, counts = cutoffs_by_order(cutoffs, model.order), counts.truncated(model.order)
    ngrams, masks = model.columns.ngrams, []
    if ngrams.words[-1] is counts.ngrams.words[-1]:
        return [
            np.greater(counts.values[k], highest[k], out=workspace.zeros(ngrams.sizes[k], bool))
            for k in range(2, model.order + 1)
        ]
    at = numbers = counts.vocabulary.numbers(model.vocabulary)
    for k in range(2, model.order + 1):
        at = counts.ngrams.find(k, at.take(ngrams.contexts(k)), numbers.take(ngrams.words[k]))
        masks.append(np.append(counts.values[k] > highest[k], False)[at])
    return masks


def prune(
    model: LanguageModel,
    *,
    max_ngrams: int | None = None,
    threshold: float | None = None,
    cutoffs: Sequence[int] | None = None,
    counts: Counts | None = None,
    vocabulary: Words | None = None,
) -> BackoffModel:
    """Remove n-grams by one criterion, and give their mass to the back-offs.

    Unigrams stay, as do the prefixes and suffixes of what stays. Each context that still lists a
    word keeps its sum, whether or not that was 1.

    Args:
        max_ngrams: Keep this many, unigrams included: those whose loss would cost most.
        threshold: Remove those whose loss alone would raise perplexity by less than this fraction,
            as SRILM's `-prune` does.
        cutoffs: Remove those whose count in `counts` is at most this, by order from 1. The last
            one repeats.
        vocabulary: First keep only these words, as `restrict` does. It needs no other criterion.
    """
    if not isinstance(model, BackoffModel):
        raise FstlmError("only a back-off model can be pruned; distil this one first")
    given = {"max_ngrams": max_ngrams, "threshold": threshold, "cutoffs": cutoffs}
    criterion: dict[str, Any] = {
        name: np.asarray(value).tolist() for name, value in given.items() if value is not None
    }
    if vocabulary is not None:
        model = restrict(model, vocabulary)
        if not criterion and counts is None:
            return model
    if len(criterion) != 1 or (cutoffs is None) != (counts is None):
        raise FstlmError(
            "prune by one of --max-ngrams, --threshold, and --cutoffs with --counts, "
            "or to a --vocabulary"
        )
    if max_ngrams is not None and max_ngrams < model.sizes[0]:
        raise FstlmError(
            f"cannot prune to {max_ngrams:,} n-grams: the {model.sizes[0]:,} unigrams all stay; "
            "ask for more, or train with a higher --min-count"
        )
    limits.check_range("the threshold", threshold or 0, 0, 1)
    old = model.columns
    found = list(masses(old))
    if cutoffs is not None and counts is not None:
        wanted = _frequent(model, counts, cutoffs)
    elif max_ngrams is not None:
        wanted = _best(_worth(old, found), int(max_ngrams) - model.sizes[0])
    else:
        wanted = [worth >= math.log1p(threshold or 0) for worth in _worth(old, found)]
    ngrams, kept = subset(old.ngrams, wanted)
    logp = [gathered(old.logp[k], at) for k, at in enumerate(kept)]
    backoff = [gathered(old.backoff[k], at) for k, at in enumerate(kept[:-1])]
    totals = [gathered(found[k].total, at) for k, at in enumerate(kept[:-1])]
    provenance = {**model.provenance, "pruned": {**criterion, "from_ngrams": model.sizes}}
    provenance.pop("quantized_bits", None)
    columns = normalize(Columns(ngrams, logp, backoff), totals)
    return BackoffModel(model.vocabulary, model.tokenizer, provenance, columns)
