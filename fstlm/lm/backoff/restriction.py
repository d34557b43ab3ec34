"""Restricting a back-off model to some of its words.

    P'(w | h) = P(w | h) / Z(h),  where Z(h) is what h gives to the words that stay

That is again a back-off model, with backoff'(h) = backoff(h) Z(h') / Z(h), where h' is h without
its first word. So the odds between any two remaining words are unchanged in every context.
"""

import numpy as np

from fstlm.errors import FstlmError
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.backoff.normalization import masses
from fstlm.lm.model import LanguageModel
from fstlm.lm.trie.ngrams import Ngrams, gathered, word_array
from fstlm.lm.trie.operations import subset
from fstlm.lm.trie.table import Columns
from fstlm.text.vocabulary import EOS, UNK, Vocabulary
from fstlm.text.word_lists import Words, list_words


def known_numbers(vocabulary: Vocabulary, words: list[str], what: str) -> Array:
    """The number of each word, or -1. It is an error if the model has none of them."""
    numbers = vocabulary.numbers(words, missing=-1)
    if not (numbers > EOS).any():
        alike = {*map(str.casefold, words)} & {*map(str.casefold, vocabulary.words[EOS + 1 :])}
        remedy = "write them in the model's case" if alike else "check that the two belong together"
        raise FstlmError(f"the model has none of the words of {what}; {remedy}")
    return numbers


def _thinned(old: Columns, usable: Array) -> Columns:
    """The n-grams whose words are all usable, renumbered. `<unk>` stays a unigram in any case."""
    wanted = [usable]
    for k in range(2, old.ngrams.order + 1):
        wanted.append(wanted[-1].take(old.ngrams.contexts(k)) & usable.take(old.ngrams.words[k]))
    wide, kept = subset(old.ngrams, wanted[1:])
    kept[1] = np.union1d([UNK], np.flatnonzero(usable))
    numbers = np.zeros(len(usable), np.int32)
    numbers[kept[1]] = np.arange(len(kept[1]))
    ngrams = Ngrams(len(kept[1]))
    for k in range(2, wide.order + 1):
        first = wide.first[k - 1] if k > 2 else wide.first[1][np.append(kept[1], len(usable))]
        ngrams.append(first, gathered(numbers, wide.words[k], word_array(wide.sizes[k])))
    logp = [gathered(old.logp[k], at) for k, at in enumerate(kept)]
    if not usable[UNK]:
        logp[1][UNK] = -np.inf
    return Columns(ngrams, logp, [gathered(old.backoff[k], at) for k, at in enumerate(kept[:-1])])


def _renormalize(columns: Columns) -> None:
    """Divide by Z(h), in place. A context that has nothing left becomes the same as its suffix."""
    ngrams, logp, backoff = columns
    with np.errstate(divide="ignore"):
        log_totals = [np.log10(found.total) for found in masses(columns)]
    if log_totals[0][0] == -np.inf:
        raise FstlmError("the model gives all these words probability 0; keep more of its words")
    for k, log_total in enumerate(log_totals):
        empty, contexts = log_total == -np.inf, ngrams.contexts(k + 1)
        divisor = np.where(empty, 0, log_total)
        logp[k + 1][:] = np.minimum(logp[k + 1] - divisor.take(contexts), 0)
        if k:
            orphans = np.flatnonzero(empty.take(contexts))
            logp[k + 1][orphans] = logp[k].take(ngrams.suffixes(k + 1)[orphans])
            backoff[k] += log_totals[k - 1].take(ngrams.suffixes(k)) - divisor
            backoff[k][empty | (np.diff(ngrams.first[k]) == 0)] = 0


def restrict(model: LanguageModel, words: Words, *, unknown: bool = True) -> BackoffModel:
    """Keep only these words and `</s>`, and renormalise so that every context sums to 1.

    Words that the model lacks are not added.

    Args:
        words: A list, or a file with one on each line.
        unknown: Keep `<unk>` too, so that other words can be scored. Otherwise it gets 0.
    """
    if not isinstance(model, BackoffModel):
        raise FstlmError("only a back-off model can be restricted; distil this one first")
    numbers = known_numbers(model.vocabulary, list_words(words), "the vocabulary")
    usable = np.arange(len(model.vocabulary)) <= EOS
    usable[numbers[numbers >= 0]] = True
    usable[UNK] = unknown
    _renormalize(columns := _thinned(model.columns, usable))
    provenance = {**model.provenance, "restricted": {"from_ngrams": model.sizes}}
    for outdated in ("quantized_bits", "normalized"):
        provenance.pop(outdated, None)
    vocabulary = model.vocabulary.select(np.flatnonzero(usable))
    return BackoffModel(vocabulary, model.tokenizer, provenance, columns)


def restrict_to_table(model: LanguageModel, symbols: list[str]) -> BackoffModel:
    """`restrict` to the words of a symbol table or a lexicon, which says whether `<unk>` stays."""
    return restrict(model, symbols, unknown=not {"<unk>", "<UNK>"}.isdisjoint(symbols))
