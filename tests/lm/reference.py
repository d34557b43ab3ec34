"""Slow, plain versions of what the kernels compute, and random corpora to try them on."""

import itertools
import math
import random
from collections import Counter

import numpy as np
from hypothesis import strategies as st

from fstlm.lm.model import LanguageModel
from fstlm.lm.smoothing.estimators import ESTIMATORS

NORMALIZED = [name for name in ESTIMATORS if name != "stupid-backoff"]


def corpora(words=("a", "b", "c", "d", "<unk>")):
    sentences = st.lists(st.sampled_from(words), min_size=1, max_size=7).map(" ".join)
    return st.lists(sentences, min_size=1, max_size=25)


def zipf_corpus(seed, sentences=300, size=60, longest=12):
    """Words fall off in frequency, and depend on the word before."""
    rng, lines = random.Random(seed), []
    weights = [1 / (rank + 1) ** 1.4 for rank in range(size)]
    for _ in range(sentences):
        ranks = rng.choices(range(size), weights, k=rng.randint(1, longest))
        pairs = itertools.pairwise([0, *ranks])
        lines.append(" ".join(f"w{(rank + before % 3) % size}" for before, rank in pairs))
    return lines


def count(lines, order):
    found = Counter()
    for words in (["<s>", *line.split(), "</s>"] for line in lines if line.split()):
        for n in range(1, order + 1):
            found.update(tuple(words[i : i + n]) for i in range(len(words) - n + 1))
    return found


def spelled(vocabulary, ngrams, values):
    """{n-gram: value} for values listed by order from 0."""
    return {
        tuple(vocabulary[word] for word in words): value
        for order in range(1, len(values))
        for words, value in zip(ngrams.spell(order).T, values[order].tolist(), strict=True)
    }


def counted(counts):
    return {k: v for k, v in spelled(counts.vocabulary, counts.ngrams, counts.values).items() if v}


def listed(model):
    """Log probabilities and log back-offs, by n-gram."""
    ngrams, logp, backoff = model.columns
    return spelled(model.vocabulary, ngrams, logp), spelled(model.vocabulary, ngrams, backoff)


def back_off(tables, ngram):
    """The log10 probability of the last word, and the order that gave it."""
    logp, backoff = tables
    if ngram in logp:
        return logp[ngram], len(ngram)
    lower, order = back_off(tables, ngram[1:])
    return lower + backoff.get(ngram[:-1], 0), order


def contexts(model):
    """Every history up to the model's length, seen or not."""
    words = [word for word in model.vocabulary if word not in ("<s>", "</s>")]
    for length in range(model.order):
        yield from itertools.product(words, repeat=length)
        if length:
            yield from itertools.product(["<s>"], *[words] * (length - 1))


def worst_sum(model):
    return max(abs(model.distribution(context).sum() - 1) for context in contexts(model))


def followers(counts, context):
    found = {k[-1]: v for k, v in counts.items() if k[:-1] == context and k[-1] != "<s>"}
    return {word: c for word, c in found.items() if c}


def continuation_counts(counts, order):
    left = Counter(ngram[1:] for ngram in counts)
    return {k: c if len(k) == order or k[0] == "<s>" else left[k] for k, c in counts.items()}


def recursive(counts, words, context, step):
    """P(. | context), where `step(order, followers, lower distribution)` makes each order's."""
    if context:
        lower = recursive(counts, words, context[1:], step)
    else:
        lower = dict.fromkeys(words, 1 / len(words))
    seen = followers(counts, context)
    return step(len(context) + 1, seen, lower) if seen else lower


def discounting(discount, blend):
    """A step that takes `discount(order, count)` from each count."""

    def step(order, seen, lower):
        freed = sum(discount(order, c) for c in seen.values())
        total = sum(seen.values()) + (freed == 0)
        kept = {word: (c - discount(order, c)) / total for word, c in seen.items()}
        left = 1 - sum(kept.values())
        if blend or order == 1:
            return {word: kept.get(word, 0) + left * q for word, q in lower.items()}
        alpha = left / sum(q for word, q in lower.items() if word not in seen)
        return {word: kept.get(word, alpha * q) for word, q in lower.items()}

    return step


class Repeater(LanguageModel):
    """Not an n-gram model: a word is twice as likely for each time that the sentence has had it."""

    def __init__(self, like):
        super().__init__(like.vocabulary, like.tokenizer, {})

    def next_probabilities(self, history):
        history = history[max(np.flatnonzero(history == 1), default=0) :]
        weights = 2.0 ** np.bincount(history, minlength=len(self.vocabulary))
        weights[1] = 0
        return weights / weights.sum()

    def score_tokens(self, tokens):
        p = [self.next_probabilities(tokens[:i])[word] or 1 for i, word in enumerate(tokens)]
        return np.array([math.log10(value) for value in p])

    def to_part(self):
        raise AssertionError("the tests never save it")

    def info(self):
        return {"kind": "repeater"}
