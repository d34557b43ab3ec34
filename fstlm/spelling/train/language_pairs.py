"""Teaching a new corrector real mistakes: its channel, its words, and then its weights."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fstlm import limits
from fstlm.channel.edits import EditModel, mistakes_in
from fstlm.spelling.corrector import Corrector
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.weights import Costing, Weights
from fstlm.spelling.model.words import COMMON, HALVED, RARE, UNKNOWN, Word
from fstlm.spelling.train.examples import Examples
from fstlm.spelling.train.fitting import fit_weights
from fstlm.spelling.train.tuning import examples_of
from fstlm.text import prose

type Listed = Sequence[tuple[str, str]]

_FOLDS, _MOST_HELD, _FEWEST_PAIRS, _CAUTION = 4, 2500, 20, 0.5

_LIST_WORTH = 50_000
"""The frequencies that a corrector has count as much as so many words of intended text."""

_RANKING = ("channel", "distance", "longer", "same_start", "same_end", "listed", "confusion")
"""What single words can teach. They do not show when to leave a word alone."""


def _written_words(texts: Sequence[str], speller: Speller) -> list[list[str]]:
    """The folded words of each text, with their hyphens."""
    scanned = prose.scan(texts, speller.digits, speller.orthography)
    found, last = [list[str]() for _ in texts], -2
    for key, (start, end, passage, kind, *_) in zip(
        scanned.folded.split("\n"), scanned.tokens.tolist(), strict=False
    ):
        if kind <= prose.FIXED:
            if last + 1 == start and scanned.text[last] in "-'’":
                key = found[passage].pop() + prose.fold(scanned.text[last]) + key
            found[passage].append(key)
            last = end
    return found


def taught(speller: Speller, pairs: Listed) -> Speller:
    """With the pairs' rules, their intended words, and each mistake remembered whole."""
    assert isinstance(speller.channel, EditModel)
    typed, intended = (_written_words([pair[side] for pair in pairs], speller) for side in (0, 1))
    plain = [(" ".join(a), " ".join(b)) for a, b in zip(typed, intended, strict=True)]
    mistakes = Counter(mistake for pair in plain for mistake in mistakes_in(*pair))
    if not mistakes:
        return speller
    learned, wronged = EditModel.learn(plain), Counter(meant for _, meant in mistakes.elements())
    whole = {
        (f" {meant} ", f" {wrong} "): math.log((wronged[meant] + 1) / count)
        for (wrong, meant), count in mistakes.items()
        if wrong.count(" ") <= 1 and meant.count(" ") <= 2
    }
    channel = learned.with_rules(speller.channel.rules).with_rules(whole)

    counts = Counter(word for words in intended for word in words if len(word) <= limits.WORD_CHARS)
    running, words = sum(len(words) for words in intended if len(words) > 1), dict[str, Word]()
    for key, old in zip(counts, speller.words.find(list(counts), speller.lm), strict=True):
        share = (counts[key] + (_LIST_WORTH * math.exp(-old.prior) if old else 0)) / (
            _LIST_WORTH + running
        )
        if "-" in key and running:  # No frequency list has it.
            share = max(share, (counts[key] - 0.5) / running)
        old = old or Word(key, -math.log(share))
        prior = -math.log(share) if running else old.prior
        is_clitic = len(key) == 1 and old.word_class == RARE
        if not is_clitic:
            words[key] = old._replace(
                prior=prior, share=old.share + prior - old.prior, word_class=COMMON
            )
    listed = {wrong: meant for (wrong, meant), _ in reversed(mistakes.most_common())}
    listed |= {key.replace("-", " "): key for key in words if key.count("-") == 1}
    listed = {wrong: meant for wrong, meant in listed.items() if meant in words}
    keys = [wrong.replace(" ", "") for wrong in listed]
    for key, wrong, old in zip(keys, listed, speller.words.find(keys, speller.lm), strict=True):
        word = words.get(key) or old or Word(key, 0.0, word_class=UNKNOWN)
        if word.word_class != COMMON:
            words[key] = word._replace(
                meant=listed[wrong], flags=word.flags | HALVED * (key != wrong)
            )
    return replace(
        speller, channel=channel, words=speller.words.updated(words.values(), speller.lm)
    )


def fitted(speller: Speller, pairs: Listed, start: Weights) -> Weights:
    """The weights for `taught(speller, pairs)`.

    Each example comes from a corrector that was taught the other pairs, since one that knew the
    answer would learn to trust its memory too far.
    """
    if len(pairs) < _FEWEST_PAIRS:
        return start
    folds = []
    for fold in range(min(_FOLDS, -(-_FOLDS * _MOST_HELD // len(pairs)))):
        others = [pair for n, pair in enumerate(pairs) if n % _FOLDS != fold]
        pupil = Corrector.of(taught(speller, others), start)
        folds.append(examples_of(pupil, pairs[fold::_FOLDS][: _FOLDS * _MOST_HELD]))
    examples = Examples.in_turn(folds)
    if 2 * sum(len(typed.split()) > 2 for typed, _ in pairs) > len(pairs):
        return fit_weights(examples, Costing(start), caution=_CAUTION)
    # Every word is wrong, so only the order of its corrections is fitted, and not their level.
    weights = fit_weights(examples, Costing(start), ("error", *_RANKING), _CAUTION)
    right = examples.rows[examples.right]
    drift = np.sum(Costing(weights)(right) - Costing(start)(right)) / max(len(right), 1)
    return weights._replace(error=round(weights.error - float(drift), 4))
