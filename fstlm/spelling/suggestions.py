"""Ranking what one word, without any context, could have been meant as."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.decode.agenda import Beam
from fstlm.decode.tokens import Effort
from fstlm.jit import Array
from fstlm.lm.backoff.source import LN10
from fstlm.parallel import ordered_map, slices
from fstlm.spelling.personal import PRIOR, Personal
from fstlm.spelling.speller import Speller
from fstlm.text.prose import fold, styled
from fstlm.text.vocabulary import UNK

_WIDE = Effort(Beam(4, 8.0, 2.0), Beam(256, 20.0, 2.0), 16.0, 0, Beam(0, 0.0), 0.0, 0.0)
"""The same however many suggestions are wanted, so that a short list starts every longer one."""

_BATCH = 128
_NAME = 3.0


class _Ranked(NamedTuple):
    score: float
    text: str


def _splits(speller: Speller, spans: Array, end: int) -> list[_Ranked]:
    """Readings as two words, the second scored after the first."""
    heads = spans[(spans["start"] == 0) & (spans["end"] < end)]
    tails = spans[(spans["start"] > 0) & (spans["end"] == end)]
    meet = (heads["end"][:, None] == tails["start"]) & (heads["after"][:, None] == tails["before"])
    first, second = (side[at] for side, at in zip((heads, tails), meet.nonzero(), strict=True))
    if not len(first):
        return []
    entries = speller.words.entries
    labels = entries.labels[second["entry"]]
    stream = np.stack([np.full_like(labels, UNK), entries.labels[first["entry"]], labels], axis=1)
    in_context = -LN10 * speller.lm.score_tokens(stream.ravel())[2::3] - speller.unigrams[labels]
    priors = entries.priors[first["entry"]] + entries.priors[second["entry"]] + in_context
    scores = (first["cost"] + second["cost"]) + priors
    written = speller.words.written
    return [
        _Ranked(scores[i], f"{written(first['entry'][i])} {written(second['entry'][i])}")
        for i in np.argsort(scores, kind="stable")[:5]
    ]


def _whole(speller: Speller, spans: Array, typed: str, n: int) -> list[_Ranked]:
    entries, found = speller.words.entries, spans["entry"]
    scores = spans["cost"] + entries.priors[found]
    scores += _NAME * entries.capitals[found] * typed.islower()
    best = np.argsort(scores, kind="stable")[: n + 1]
    return [_Ranked(scores[i], speller.words.written(found[i])) for i in best.tolist()]


def _suggest(personal: Personal, words: list[str], n: int) -> list[list[str]]:
    speller, search, lists = personal.speller, personal.speller.search, []
    batch = [" ".join(word.split()) for word in words]
    keys = [fold(word) if len(word) <= limits.WORD_CHARS else "" for word in batch]
    known = np.array([np.inf if key else -np.inf for key in keys])
    tokens = search.tokens("".join(f"{key}\n" for key in keys))
    readings = search.read(tokens, known, _WIDE)
    offers = personal.offers(keys, readings.best)
    for i, (word, key) in enumerate(zip(batch, keys, strict=True)):
        spans, end = readings.spans[slice(*readings.first_span[i : i + 2])], len(key) + 1
        spans = spans[(spans["end"] < end) | (spans["after"] == search.channel.start)]
        whole = spans[(spans["start"] == 0) & (spans["end"] == end)]
        ranked = _whole(speller, whole, word, n) + _splits(speller, spans, end)
        ranked += [_Ranked(c + PRIOR, t) for t, c in offers[i]]
        ranked += [_Ranked(-np.inf, personal.pairs[key])] if key in personal.pairs else []
        distinct: dict[str, str] = {}
        for _, text in sorted(ranked, key=lambda item: item.score):
            distinct.setdefault(fold(text), styled(text, word))
        distinct.pop(key, None)
        lists.append(list(distinct.values())[:n])
    return lists


def suggest(personal: Personal, words: list[str], n: int) -> list[list[str]]:
    """Up to `n` suggestions for each word, best first. Ties go to the commoner word."""
    limits.check_count("the number of suggestions", n, 1, limits.NBEST)
    done = ordered_map(lambda at: _suggest(personal, words[at], n), slices(len(words), _BATCH))
    return list(chain.from_iterable(done))
