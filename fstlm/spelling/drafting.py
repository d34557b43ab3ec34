"""Searching running text, with the effort spent where the doubt is.

A common word has its readings stored. Any other is scouted with a narrow beam, and the best guess
is scored in its context. Only if that leaves doubt is the token searched again, and the more doubt,
the wider the beam. This depends on a token and its neighbours alone, never on the batch.
"""

import numpy as np

from fstlm.decode.readings import NO_READINGS, Readings
from fstlm.jit import Array, kernel
from fstlm.lm.backoff.source import LN10
from fstlm.spelling.speller import Speller
from fstlm.spelling.weighing import COMMON, FORM, RARE, UNKNOWN, Draft
from fstlm.text.prose import MARK, WORD, Prose
from fstlm.text.scanning import NEWLINE, padded
from fstlm.text.vocabulary import BOS, EOS, SPECIALS, UNK, intern

_WORST_FIT, _BEST_FIT = -3.0, 10.0
_WEIGHED = 4.0
"""Added to a token's margin once the weights are known, since they count more than the search."""

_LETTER, _LONG = 1.5, 9
"""Taken off the doubt for each letter up to so many: the longer a word, the fewer are near it."""
_BY_SHAPE = np.array([0.0, 5.0, 9.0, 9.0])
"""Taken off for a capital, since keeping a name is cheap."""
_DOUBT_A_HALVING, _SETTLED = 2.0, 4
"""A token whose beam would be halved this many times has had enough from the scout."""


def _forms(speller: Speller, lines: bytes) -> tuple[Array, Array]:
    """Of distinct folded tokens, and their spellings. An unknown one lacks its prior as yet."""
    words, spellings = speller.words, padded(b"\n" + lines)
    entries = words.vocabulary.look_up(lines)[::2]
    forms = np.empty(len(entries), FORM)
    forms["entry"], forms["prior"] = entries, words.entries.priors.take(entries, mode="clip")
    forms["standing"] = np.where(entries < words.suggested, COMMON, RARE)
    forms["standing"][entries < 0] = UNKNOWN
    forms["offset"] = np.flatnonzero(spellings == NEWLINE)[: len(entries)] + 1
    return forms, spellings


def _read(
    speller: Speller, names: list[str], chosen: Array, known: Array, halvings: Array | None = None
) -> Readings:
    """Some of the forms, with the scout's beam, or with the whole one halved so many times."""
    if not len(chosen):
        return NO_READINGS
    effort, search = speller.effort, speller.search
    tokens = search.tokens("".join([names[i] + "\n" for i in chosen.tolist()]))
    beam, halvings = (effort.scout, 0 * chosen) if halvings is None else (effort.beam, halvings)
    return search.read_once(tokens, known, beam, effort.margin, effort.carried, halvings)


@kernel
def _guess(scouted: Readings, forms: Array, entries: Array) -> None:
    """Where the scout found better than a form itself, give it the first entry of that."""
    for i in range(len(forms)):
        for span in scouted.spans[scouted.first_span[i] : scouted.first_span[i + 1]]:
            if span.start == 0 and span.excess < 1e-3:
                entries[forms[i]] = span.entry


def _fits(speller: Speller, labels: Array, kinds: Array) -> Array:
    """For each token, how many nats G gives it and the next beyond their unigrams."""
    heard = np.flatnonzero((kinds != MARK) | (labels != UNK))
    stream = np.append(np.int32(BOS), labels[heard])
    stream[stream == EOS] = BOS
    gains = (speller.unigrams[stream] + LN10 * speller.lm.score_tokens(stream)) * (stream != BOS)
    gains[:-1] += gains[1:]
    fits = np.zeros(len(labels))
    fits[heard] = np.minimum(np.maximum(gains[1:], _WORST_FIT), _BEST_FIT)
    return fits


@kernel
def _halvings(tokens: Array, places: Array, costs: Array, full_doubt: float, out: Array) -> None:
    """Of the beam for some tokens, given the cost in context of the best guess for each."""
    for i in range(len(places)):
        token = tokens[places[i]]
        doubt = costs[i] - _LETTER * min(token.end - token.start, _LONG) - _BY_SHAPE[token.shape]
        out[i] = min(max(np.ceil((full_doubt - doubt) / _DOUBT_A_HALVING), 0.0), _SETTLED)


def _distinct(keys: Array, bound: int) -> tuple[Array, Array]:
    """`np.unique` with its inverse, which for keys below a small bound need not sort."""
    present = np.zeros(bound, bool)
    present[keys] = True
    distinct = np.flatnonzero(present)
    return distinct, distinct.searchsorted(keys)


def draft(speller: Speller, prose: Prose) -> tuple[Draft, list[str]]:
    """Search a text. Also returns its forms."""
    effort, tokens, stored = speller.effort, prose.tokens, len(speller.stored.best)
    interned = intern(prose.folded.encode())
    numbers, names = interned.numbers[::2].copy(), interned.words.decode().split("\n")[:-1]
    forms, spellings = _forms(speller, interned.words)
    entries, is_word = forms["entry"].copy(), tokens["kind"] == WORD
    picks = np.where(is_word, entries[numbers] - len(SPECIALS), -1)

    places = np.flatnonzero(is_word & ((picks < 0) | (picks >= stored)))
    fresh, owners = _distinct(numbers[places], len(names))
    if len(new := fresh[entries[fresh] < 0]):
        unknown = [names[i] for i in new.tolist()]
        forms["prior"][new] = speller.unknown.priors(unknown, speller.words)
    scouted = _read(speller, names, fresh, forms["prior"][fresh] - np.float64(speller.head_start))
    picks[places] = stored + owners

    _guess(scouted, fresh, entries)
    labels = speller.words.entries.labels.take(entries, mode="clip")[numbers]
    fits, halvings = _fits(speller, labels, tokens["kind"]), np.empty_like(owners)
    _halvings(tokens, places, scouted.best[owners] - fits[places], effort.doubt, halvings)
    again = halvings < _SETTLED
    jobs, numbered = _distinct((owners * _SETTLED + halvings)[again], len(fresh) * _SETTLED)
    doubted, halvings = np.divmod(jobs, _SETTLED)
    searched = _read(speller, names, fresh[doubted], scouted.best[doubted], halvings)
    picks[places[again]] = stored + len(fresh) + numbered

    search, stores = speller.search, (speller.stored, scouted, searched)
    text, margins = search.tokens(prose.folded), effort.margin - effort.fit * fits
    spans = search.spans(text, stores, picks, tokens["joined"].copy(), margins, effort)
    slack, home = margins + _WEIGHED, search.channel.start
    return Draft(tokens, numbers, forms, spellings, text.starts, spans, slack, home), names
