"""Assembling a corrector's machines: from a language model, from raw prose, or from another's."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fstlm import limits
from fstlm.channel.channel import Channel
from fstlm.channel.edits import EditModel, Pairs
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.lm.backoff import BackoffModel
from fstlm.lm.mixing import mix
from fstlm.lm.model import LanguageModel
from fstlm.lm.table import Columns
from fstlm.lm.training import train
from fstlm.spelling.speller import Speller
from fstlm.spelling.survey import Survey, survey
from fstlm.spelling.words import UNSEEN_CAPITAL, Word, is_correctable, words_of_model
from fstlm.text.corpus import Text
from fstlm.text.prose import fold
from fstlm.text.tables import read_word_list
from fstlm.text.vocabulary import UNK

STORED_WORDS = 30_000
"""How many of the commonest words are searched when a corrector is built."""

_IMPOSSIBLE = -12.0
"""The log10 that stands in for probability 0, so that every text has a reading."""

_TYPO_COUNT, _TYPO_RATIO = 3, 100
"""A word seen this seldom, beside a neighbour this much commoner, is taken for a misspelling."""

_UNSEEN = 2.0
"""What a listed word costs more than one that was seen once."""

SMALL_CORPUS = 20_000
"""Below this many words there are too few rare ones to stand for `<unk>`."""


def _usable(lm: LanguageModel) -> LanguageModel:
    if not isinstance(lm, LanguageModel):
        raise FstlmError(f"expected a language model, not {type(lm).__name__}; see fstlm.load")
    if lm.tokenizer.name not in ("whitespace", "words"):
        raise FstlmError(
            f"a corrector needs a model of words, and this one's tokens are {lm.tokenizer.name}; "
            "use fstlm.decode for that"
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
    lm = _usable(lm)
    return Speller.of(lm, channel, words_of_model(lm)).with_stored(0)


def _surveyed_words(found: Survey) -> list[Word]:
    """Commonest first."""
    total, ranked = found.counts.total(), found.counts.most_common()
    unusual = {
        fold(text): text
        for text, count in found.spellings.items()
        if 2 * count > found.counts[fold(text)]
    }
    return [
        Word(unusual.get(key, key), math.log(total / count), key, found.capital(key, 0.05), fits)
        for (key, count), fits in zip(
            ranked, is_correctable([key for key, _ in ranked]), strict=True
        )
    ]


def _misspellings(found: Survey, words: list[Word]) -> set[str]:
    """The rare words that are one edit from a far commoner one."""
    counts = found.counts
    common = [word for word in counts if counts[word] >= _TYPO_RATIO and len(word) > 2]
    near: dict[str, int] = {}
    for word in common:
        for shorter in _with_one_dropped(word):
            near[shorter] = max(near.get(shorter, 0), counts[word])
    rare = (
        fold(word.text) for word in words if word.capital < 0.5 or not found.telling[word.token]
    )
    return {
        word
        for word in rare
        if counts[word] <= _TYPO_COUNT
        and any(near.get(key, 0) >= _TYPO_RATIO * counts[word] for key in _with_one_dropped(word))
    }


def _with_one_dropped(word: str) -> set[str]:
    """Two words that are one edit apart have one of these in common."""
    return {word, *(word[:i] + word[i + 1 :] for i in range(len(word)))}


def _trained(found: Survey, order: int, excluded: set[str]) -> BackoffModel:
    once = int(found.counts.total() > SMALL_CORPUS)
    seen = train(found.sentences, 1, "mle").vocabulary
    kept = (w for w in seen if w not in excluded and found.counts.get(w, math.inf) > once)
    return train(found.sentences, order, vocabulary=kept)


def build(
    text: Text | None,
    lm: LanguageModel | None,
    channel: Channel,
    lexicon: StrPath | Iterable[str] | None,
    order: int,
    encoding: str,
) -> Speller:
    limits.check_range("the order", order, 1, limits.ORDER)
    if isinstance(lexicon, str | os.PathLike):
        lexicon = read_word_list(lexicon, encoding, pairs=False)[0]
    # Lower case last, so that it wins where a list has both `Bill` and `bill`.
    listed = {fold(word): word for word in sorted(lexicon or (), key=str.islower)}
    found = Survey() if text is None else survey(text, encoding)
    words = _surveyed_words(found)
    typos = _misspellings(found, words) - listed.keys()
    words = [word for word in words if word.token not in typos]
    if lm is not None:
        lm = _usable(lm)
        words = [*words_of_model(lm), *words]
    elif words:
        lm = _trained(found, order, typos)
        words += [Word(token, 0.0, token, suggested=False) for token in lm.vocabulary]
    else:
        raise FstlmError("there are no words to build from; give a text, or a language model")
    if lexicon is not None:
        unseen = max((word.prior for word in words if word.suggested), default=0) + _UNSEEN
        words += [
            Word(text, unseen, capital=UNSEEN_CAPITAL if text.islower() else 0.95, suggested=fits)
            for text, fits in zip(listed.values(), is_correctable(list(listed)), strict=True)
            if len(text.split()) == 1
        ]
        words = [w._replace(suggested=w.suggested and fold(w.text) in listed) for w in words]
    provenance = {"words_read": found.counts.total(), "dropped_as_misspelled": len(typos)}
    return replace(Speller.of(lm, channel, words), provenance=provenance).with_stored(STORED_WORDS)


def _adapted_words(speller: Speller, found: Survey, weight: float) -> tuple[list[Word], set[str]]:
    """The old words and the text's, with mixed priors, and those of the text to leave out."""
    words = {fold(word.text): word for word in speller.words.listed(speller.lm)}
    surveyed = _surveyed_words(found)
    # A new word that is seen once is as likely a slip as a term.
    doubtful = {w.token for w in surveyed if found.counts[w.token] == 1} | _misspellings(
        found, surveyed
    )
    doubtful = {key for key in doubtful if key not in words or not words[key].suggested}
    for new in surveyed:
        if new.token not in doubtful:
            old = words.get(new.token, new._replace(prior=math.inf))
            prior = -math.log(weight * math.exp(-new.prior) + (1 - weight) * math.exp(-old.prior))
            capital = found.capital(new.token, old.capital, 3.0)
            kept = old if old.token != "<unk>" else new
            words[new.token] = kept._replace(prior=prior, capital=capital, suggested=new.suggested)
    return list(words.values()), doubtful


def adapt(
    speller: Speller, text: Text | None, pairs: Pairs | None, weight: float, encoding: str
) -> Speller:
    if text is None and pairs is None:
        raise FstlmError("there is nothing to adapt to; give a text, pairs or both")
    limits.check_range("the text's weight", weight, 0.01, 0.99)
    channel = speller.channel
    if pairs is not None:
        if not isinstance(channel, EditModel):
            raise FstlmError(
                "only an edit model can learn from pairs; this channel is a transducer"
            )
        channel = channel.with_rules(EditModel.learn(pairs, encoding=encoding).rules)
    adapted = replace(speller, channel=channel)
    if text is not None:
        found = survey(text, encoding)
        words, doubtful = _adapted_words(speller, found, weight)
        # Dialects and capitalised forms share a token, and the text has to use the same one.
        tokens = {fold(word.text): word.token for word in words if fold(word.text) in found.counts}
        sentences = [
            [tokens.get(w, "<unk>" if w in doubtful else w) for w in s.split()]
            for s in found.sentences
        ]
        lm = mix([speller.lm, train(sentences)], [1 - weight, weight])
        adapted = Speller.of(
            lm, channel, words, unknown=speller.unknown, pronunciations=speller.pronunciations()
        )
    provenance = {**speller.provenance, "adapted": True}
    return replace(adapted, provenance=provenance).with_stored(STORED_WORDS)
