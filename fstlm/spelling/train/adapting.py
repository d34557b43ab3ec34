"""Teaching a corrector's machines a user's own text, words or mistakes."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fstlm import limits
from fstlm.channel.edits import EditModel
from fstlm.errors import FstlmError, FstlmWarning
from fstlm.lm.mixture.interpolation import mix
from fstlm.lm.model import LanguageModel
from fstlm.lm.smoothing.estimators import train
from fstlm.spelling.lookup.candidates import NO_CANDIDATES
from fstlm.spelling.model.speller import Speller, usable
from fstlm.spelling.model.words import (
    COMMON,
    RARE,
    UNKNOWN,
    UNSEEN_CAPITAL,
    Word,
    is_correctable,
    words_of_model,
)
from fstlm.spelling.train.corpus_words import misspellings, surveyed_words
from fstlm.spelling.train.survey import survey
from fstlm.text.corpus import Text
from fstlm.text.prose import fold
from fstlm.text.tables import Pairs

_UNSEEN = 2.0
"""What a listed word costs more than the rarest one that was seen."""


def _with_text(speller: Speller, text: Text, weight: float, encoding: str) -> Speller:
    found = survey(text, encoding)
    surveyed = surveyed_words(found)
    known = speller.words.find([word.token for word in surveyed], speller.lm)
    typos, words, tokens = misspellings(found, surveyed), [], {}
    for new, old in zip(surveyed, known, strict=True):
        # A new word that is seen once is as likely a slip as a term.
        doubtful = found.counts[new.token] == 1 or new.token in typos
        if doubtful and (old is None or old.word_class != COMMON):
            tokens[new.token] = old.token if old else "<unk>"
            continue
        old = old or new._replace(prior=math.inf)
        prior = -math.log(weight * math.exp(-new.prior) + (1 - weight) * math.exp(-old.prior))
        kept = old if old.token != "<unk>" else new
        capital = found.capital(new.token, old.capital, 3.0)
        words.append(kept._replace(prior=prior, capital=capital, word_class=new.word_class))
        # Dialects and capitalised forms share a token, and the text has to use the same one.
        tokens[new.token] = kept.token
    sentences = [[tokens.get(word, word) for word in line.split()] for line in found.sentences]
    # A page is too short to estimate discounts from, which is no fault of the user's.
    with warnings.catch_warnings(action="ignore", category=FstlmWarning):
        own = train(sentences)
    mixed = speller.with_lm(mix([speller.lm, own], [1 - weight, weight]))
    return replace(mixed, words=mixed.words.updated(words, mixed.lm))


def adapt(
    speller: Speller, text: Text | None, pairs: Pairs | None, weight: float, encoding: str
) -> Speller:
    if text is None and pairs is None:
        raise FstlmError("there is nothing to adapt to; give a text, pairs or both")
    if text is not None and speller.is_catalogue:
        raise FstlmError("a catalogue learns from no running text; give pairs, or build it again")
    limits.check_range("the text's weight", weight, 0.01, 0.99)
    adapted = replace(speller, provenance={**speller.provenance, "adapted": True})
    if pairs is not None:
        if not isinstance(speller.channel, EditModel):
            raise FstlmError(
                "only an edit model can learn from pairs; this channel is a transducer"
            )
        rules = EditModel.learn(pairs, encoding=encoding, ignore_case=True).rules
        adapted = replace(adapted, channel=speller.channel.with_rules(rules)).with_stored()
    return adapted if text is None else _with_text(adapted, text, weight, encoding)


def with_model(speller: Speller, lm: LanguageModel) -> Speller:
    """With another G, whose words are added if they are new."""
    swapped, listed = speller.with_lm(usable(lm)), words_of_model(lm)[::-1]
    entries = speller.words.vocabulary.numbers([fold(word.text) for word in listed], missing=-1)
    new = [word for word, entry in zip(listed, entries.tolist(), strict=True) if entry < 0]
    return replace(swapped, words=swapped.words.updated(new, swapped.lm))


def with_lexicon(speller: Speller, lexicon: Iterable[str]) -> Speller:
    """Suggest these words and no others. The rest are still known, and so may be kept."""
    # Lower case last, so that it wins where a list has both `Bill` and `bill`.
    listed = {fold(w): w for w in sorted(lexicon, key=str.islower) if len(w.split()) == 1}
    entries = speller.words.entries.copy()
    unseen = float(entries["prior"][speller.words.suggested].max()) + _UNSEEN
    entries["word_class"] = np.where(entries["word_class"] == UNKNOWN, UNKNOWN, RARE)
    known = speller.words.find(list(listed), speller.lm)
    words = []
    for text, old, fits in zip(listed.values(), known, is_correctable(list(listed)), strict=True):
        word = old or Word(text, unseen, capital=UNSEEN_CAPITAL if text.islower() else 0.95)
        words.append(word._replace(word_class=COMMON if fits else RARE))
    updated = replace(speller.words, entries=entries).updated(words, speller.lm)
    if not len(updated.suggested):
        raise FstlmError("the lexicon has no word to correct to; a word is made of letters")
    return replace(speller, words=updated, stored=NO_CANDIDATES)
