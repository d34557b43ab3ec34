"""Building a corrector from raw prose."""

import math
from collections.abc import Iterable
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
from fstlm.spelling.train.survey import Survey, survey
from fstlm.text.corpus import Text
from fstlm.text.prose import fold
from fstlm.text.tables import Pairs
from fstlm.text.word_lists import list_words

_UNSEEN = 2.0
"""What a listed word costs more than one that was seen once."""

_SMALL_CORPUS = 20_000
"""Below this many words there are too few rare ones to stand for `<unk>`."""


def _trained(found: Survey, order: int, excluded: set[str]) -> BackoffModel:
    once = int(found.counts.total() > _SMALL_CORPUS)
    seen = train(found.sentences, 1, "mle").vocabulary
    kept = (w for w in seen if w not in excluded and found.counts.get(w, math.inf) > once)
    return train(found.sentences, order, vocabulary=kept)


def _speller(
    text: Text | None,
    lm: LanguageModel | None,
    channel: Channel,
    lexicon: StrPath | Iterable[str] | None,
    order: int,
    encoding: str,
) -> Speller:
    limits.check_count("the order", order, 1, limits.ORDER)
    if lexicon is not None:
        lexicon = list_words(lexicon, encoding)
    # Lower case last, so that it wins where a list has both `Bill` and `bill`.
    listed = {fold(word): word for word in sorted(lexicon or (), key=str.islower)}
    found = Survey() if text is None else survey(text, encoding)
    words = surveyed_words(found)
    typos = misspellings(found, words) - listed.keys()
    words = [word for word in words if word.token not in typos]
    if lm is not None:
        lm = usable(lm)
        words = [*words_of_model(lm), *words]
    elif words:
        lm = _trained(found, order, typos)
        words += [Word(token, 0.0, token, word_class=RARE) for token in lm.vocabulary]
    else:
        raise FstlmError("there are no words to build from; give a text, or a language model")
    if lexicon is not None:
        unseen = (
            max((word.prior for word in words if word.word_class == COMMON), default=0) + _UNSEEN
        )
        words += [
            Word(
                text,
                unseen,
                capital=UNSEEN_CAPITAL if text.islower() else 0.95,
                word_class=COMMON if fits else RARE,
            )
            for text, fits in zip(listed.values(), is_correctable(list(listed)), strict=True)
            if len(text.split()) == 1
        ]
        words = [w if fold(w.text) in listed else w._replace(word_class=RARE) for w in words]
    provenance = {"words_read": found.counts.total(), "dropped_as_misspelled": len(typos)}
    return replace(Speller.of(lm, channel, words), provenance=provenance).with_stored()


def build(
    text: Text | None = None,
    *,
    lm: LanguageModel | None = None,
    pairs: Pairs | None = None,
    channel: ChannelLike | None = None,
    lexicon: StrPath | Iterable[str] | None = None,
    catalogue: Catalogue | None = None,
    order: int = 3,
    encoding: str = "utf-8",
) -> Corrector:
    """Build a corrector from raw prose in any alphabet that puts spaces between words.

    Args:
        text: Files or strings of running text. It may hold some misspellings.
        lm: A language model, to use in place of one trained on the text.
        pairs: Misspellings to learn the channel from. Without them, all edits are alike.
        channel: A ready channel, in place of `pairs`.
        lexicon: The right words, as a list or a file. Only these are suggested.
        catalogue: In place of words and text: names, each one whole string, for `suggest` and
            `complete`. A file, a list, or a mapping from names to counts.
    """
    if pairs is not None and channel is not None:
        raise FstlmError("give pairs or a channel, not both")
    noise = EditModel.uniform() if channel is None else as_channel(channel)
    if pairs is not None:
        noise = EditModel.learn(pairs, encoding=encoding, ignore_case=True)
    if catalogue is not None:
        if any(source is not None for source in (text, lm, lexicon)):
            raise FstlmError("a catalogue goes with pairs or a channel only; leave out the rest")
        return build_catalogue(catalogue, noise, encoding)
    speller = _speller(text, lm, noise, lexicon, order, encoding)
    is_open = lexicon is None and speller.provenance["words_read"] > _SMALL_CORPUS
    return Corrector.of(speller, default_weights(noise, open_vocabulary=is_open))
