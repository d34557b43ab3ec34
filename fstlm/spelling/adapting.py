"""Teaching a corrector's machines a user's own text or mistakes."""

import math
from dataclasses import replace

from fstlm import limits
from fstlm.channel.edits import EditModel, Pairs
from fstlm.errors import FstlmError
from fstlm.lm.mixture.interpolation import mix
from fstlm.lm.smoothing.estimators import train
from fstlm.spelling.corpus_words import misspellings, surveyed_words
from fstlm.spelling.speller import STORED_WORDS, Speller
from fstlm.spelling.survey import Survey, survey
from fstlm.spelling.words import Word
from fstlm.text.corpus import Text
from fstlm.text.prose import fold


def _adapted_words(speller: Speller, found: Survey, weight: float) -> tuple[list[Word], set[str]]:
    """The old words and the text's, with mixed priors, and those of the text to leave out."""
    words = {fold(word.text): word for word in speller.words.listed(speller.lm)}
    surveyed = surveyed_words(found)
    # A new word that is seen once is as likely a slip as a term.
    doubtful = {w.token for w in surveyed if found.counts[w.token] == 1} | misspellings(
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
