"""Building a corrector from raw prose, a dictionary, word frequencies, or all three."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from fstlm import limits
from fstlm.channel.channel import Channel, ChannelLike, as_channel
from fstlm.channel.edits import EditModel
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.model import LanguageModel
from fstlm.lm.smoothing.estimators import train
from fstlm.spelling.corrector import Corrector
from fstlm.spelling.model.speller import Speller, usable
from fstlm.spelling.model.weights import default_weights
from fstlm.spelling.model.words import (
    COMMON,
    RARE,
    UNSEEN_CAPITAL,
    Word,
    is_correctable,
    words_of_model,
)
from fstlm.spelling.train.catalogue import Catalogue, build_catalogue
from fstlm.spelling.train.corpus_words import misspellings, surveyed_words
from fstlm.spelling.train.language import language_of, speller_of, with_corpus
from fstlm.spelling.train.language_channel import dictionary_weights
from fstlm.spelling.train.language_pairs import fitted, taught
from fstlm.spelling.train.language_words import NAME, UNSEEN, Language
from fstlm.spelling.train.survey import Survey, survey
from fstlm.text.corpus import Text
from fstlm.text.frequencies import Frequencies, language_code, list_frequencies
from fstlm.text.hunspell import affix_file
from fstlm.text.orthography import Orthography
from fstlm.text.prose import fold
from fstlm.text.tables import Pairs, list_pairs
from fstlm.text.word_lists import dictionary_of

_NOTHING = (
    "there are no words to build from; give a text, a lexicon, a language, frequencies or a "
    "language model"
)

_SMALL_CORPUS = 20_000
"""Below this many words there are too few rare ones to stand for `<unk>`."""


def _trained(found: Survey, order: int, excluded: set[str]) -> BackoffModel:
    once = int(found.counts.total() > _SMALL_CORPUS)
    seen = train(found.sentences, 1, "mle").vocabulary
    kept = (w for w in seen if w not in excluded and found.counts.get(w, math.inf) > once)
    return train(found.sentences, order, vocabulary=kept)


def _of_prose(
    found: Survey, lm: LanguageModel | None, channel: Channel, lexicon: Sequence[str], order: int
) -> Speller:
    """With the words of a corpus or a language model."""
    # Lower case last, so that it wins where a list has both `Bill` and `bill`.
    listed = {fold(word): word for word in sorted(lexicon, key=str.islower)}
    words = surveyed_words(found)
    typos = misspellings(found, words) - listed.keys()
    words = [word for word in words if word.token not in typos]
    if lm is not None:
        words = [*words_of_model(lm), *words]
    elif words:
        lm = _trained(found, order, typos)
        words += [Word(token, 0.0, token, word_class=RARE) for token in lm.vocabulary]
    else:
        raise FstlmError(_NOTHING)
    shares = {fold(word.text): math.exp(-word.prior) for word in words if word.prior}
    orthography = found.orthography if found.counts else Orthography.of(shares)
    if lexicon:
        unseen = max((w.prior for w in words if w.word_class == COMMON), default=0) + UNSEEN
        words += [
            Word(
                text,
                unseen,
                capital=UNSEEN_CAPITAL if text.islower() else NAME,
                word_class=COMMON if fits else RARE,
            )
            for text, fits in zip(listed.values(), is_correctable(list(listed)), strict=True)
        ]
        words = [w if fold(w.text) in listed else w._replace(word_class=RARE) for w in words]
    provenance = {"words_read": found.counts.total(), "dropped_as_misspelled": len(typos)}
    return replace(Speller.of(lm, channel, words), provenance=provenance, orthography=orthography)


def _of_language(
    language: Language,
    code: str | None,
    text: Text | None,
    lm: LanguageModel | None,
    channel: Channel | None,
    order: int,
    encoding: str,
) -> Speller:
    """With the words of a dictionary or a frequency list."""
    found = Survey()
    if text is not None:
        is_known = language.shares or language.clitics
        found = survey(text, encoding, language.orthography() if is_known else None)
        if not found.counts:
            raise FstlmError("the text has no words; give running prose, or leave it out")
        language, lm = with_corpus(language, found), lm or _trained(found, order, set())
    provenance = {"words_read": found.counts.total(), "language": code}
    return replace(speller_of(language, code, lm, channel, found), provenance=provenance)


def build(
    text: Text | None = None,
    *,
    language: str | None = None,
    lexicon: StrPath | Iterable[str] | None = None,
    frequencies: Frequencies | None = None,
    lm: LanguageModel | None = None,
    pairs: Pairs | None = None,
    channel: ChannelLike | None = None,
    catalogue: Catalogue | None = None,
    order: int = 3,
    encoding: str = "utf-8",
) -> Corrector:
    """Build a corrector for any language that puts spaces between words. One source is enough.

    Args:
        text: Files or strings of running text, for context. It may hold some misspellings.
        language: A code such as `ru`, which picks the keyboard, and `wordfreq`'s frequencies.
        lexicon: The right words: a list, a file, or a Hunspell .dic beside its .aff. Only these
            are suggested.
        frequencies: A count for each word, or a file of them, in place of `wordfreq`'s.
        lm: A language model, to use in place of one trained on the text.
        pairs: (typed, intended) words or sentences, to learn the channel and the weights from.
        channel: A ready channel, in place of `pairs`.
        catalogue: In place of words and text: names, each one whole string, for `suggest` and
            `complete`. A file, a list, or a mapping from names to counts.
    """
    if pairs is not None and channel is not None:
        raise FstlmError("give pairs or a channel, not both")
    has_words = any(source is not None for source in (text, language, lexicon, frequencies, lm))
    if catalogue is not None:
        if has_words:
            raise FstlmError("a catalogue goes with pairs or a channel only; leave out the rest")
        if pairs is not None:
            channel = EditModel.learn(pairs, encoding=encoding, ignore_case=True)
        typing = EditModel.uniform() if channel is None else as_channel(channel)
        return build_catalogue(catalogue, typing, encoding)
    if not has_words:
        raise FstlmError(_NOTHING)
    limits.check_count("the order", order, 1, limits.ORDER)
    noise, lm = None if channel is None else as_channel(channel), None if lm is None else usable(lm)
    listed = [] if pairs is None else list_pairs(pairs, encoding)
    if pairs is not None and all(fold(a).split() == fold(b).split() for a, b in listed):
        raise FstlmError("no pair holds a mistake; give (typed, intended) pairs that differ")
    code = None if language is None else language_code(language)
    shares = None if frequencies is None else list_frequencies(frequencies, encoding)
    dictionary = None if lexicon is None else dictionary_of(lexicon, encoding)

    is_hunspell = isinstance(lexicon, str | os.PathLike) and affix_file(lexicon)
    if code or shares or is_hunspell or (text is None and lm is None):
        known = language_of(code, dictionary, shares)
        speller = _of_language(known, code, text, lm, noise, order, encoding)
        del known, dictionary, shares  # They are as large as all that is still to be made.
        weights = dictionary_weights(speller, real_words=bool(listed))
    else:
        found, noise = (
            Survey() if text is None else survey(text, encoding),
            noise or EditModel.uniform(),
        )
        speller = _of_prose(found, lm, noise, dictionary.words if dictionary else (), order)
        is_open = lexicon is None and found.counts.total() > _SMALL_CORPUS
        weights = default_weights(noise, open_vocabulary=is_open)
    if listed:
        speller, weights = taught(speller, listed), fitted(speller, listed, weights)
    return Corrector.of(speller.with_stored(), weights)
