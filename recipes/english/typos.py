"""Made-up mistakes in right text, for learning the weights on.

Each document has a writer, who has an error rate and favours some kinds of mistake.
"""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from fstlm.channel.edits import EditModel
from fstlm.channel.ready import keyboard
from fstlm.channel.rule_trees import Rules
from fstlm.spelling.lookup.pricing import is_whole_word
from fstlm.spelling.model.words import COMMON, Word
from fstlm.text import prose

_LETTERS = list("etaoinshrdlcumwfgypbvkjxqz")
_TRIES = 6
_HEAT = 1.4
"""Divides the channel's costs. Real writers surprise it more often than it would itself."""

_CARELESS = 0.02
_NO_APOSTROPHES = 0.2
"""The share who use none, of the writers who do not start with a capital."""
_OF_WEAK_SPELLERS = ("two edits", "by ear", "other word")


class Kind(NamedTuple):
    share: float
    """Of all mistakes, for an average writer."""
    proneness: Callable[[str], float]
    """How prone a folded word is to it, against other words."""
    typed: Callable[[str], str]


class _Sampler:
    """Draws typed sides of rules, each as likely as its cost says."""

    def __init__(self, rules: Rules, rng: random.Random, heat: float = 1.0) -> None:
        listed: dict[str, list[tuple[str, float]]] = defaultdict(list)
        for (intended, typed), cost in rules.items():
            listed[intended].append((typed, math.exp(-cost / heat)))
        self._rng = rng
        self._options = {
            intended: ([typed for typed, _ in options], list(accumulate(p for _, p in options)))
            for intended, options in listed.items()
        }

    def mass(self, intended: str) -> float:
        return self._options[intended][1][-1] if intended in self._options else 0.0

    def typed(self, intended: str) -> str:
        options, sums = self._options.get(intended, ([intended], [1.0]))
        return self._rng.choices(options, cum_weights=sums)[0]

    def edited(self, word: str) -> str:
        """With one rule applied somewhere. Writers take more care over the first letter."""
        text = f" {word} "
        spans = [
            (i, j) for i in range(len(text)) for j in range(max(i, 1), min(i + 3, len(text)) + 1)
        ]
        weights = [self.mass(text[i:j]) * (0.25 if i == 1 else 1) for i, j in spans]
        i, j = self._rng.choices(spans, weights)[0]
        return (text[:i] + self.typed(text[i:j]) + text[j:]).strip()


class Typist:
    """Makes mistakes in English text.

    Args:
        pairs: Real misspellings, as (typed, intended).
    """

    def __init__(
        self,
        channel: EditModel,
        words: Mapping[str, Word],
        spoken: Mapping[str, list[str]],
        pairs: Iterable[tuple[str, str]],
        rng: random.Random,
    ) -> None:
        self._rng, self._words, self._spoken = rng, words, spoken
        self._real: dict[str, list[str]] = defaultdict(list)
        for typed, intended in pairs:
            if typed.replace("'", "").isalpha():
                self._real[intended].append(typed)
        rules = channel.all_rules(_LETTERS)
        self._spelling = _Sampler(
            {r: c for r, c in rules.items() if not is_whole_word(r)}, rng, _HEAT
        )
        self._confusion = _Sampler({r: c for r, c in rules.items() if is_whole_word(r)}, rng)
        self._slip = _Sampler(keyboard().all_rules(_LETTERS), rng)
        self._sound = _Sampler(channel.sounds, rng)
        hard, edited = self._hardness, self._spelling.edited
        kinds = {
            "real": Kind(
                30, lambda w: hard(w) * (w in self._real), lambda w: rng.choice(self._real[w])
            ),
            "one edit": Kind(20, hard, edited),
            "two edits": Kind(7, lambda w: hard(w) * (len(w) > 4), lambda w: edited(edited(w))),
            "by ear": Kind(8, lambda w: hard(w) * (w in spoken), self._by_ear),
            "slip": Kind(7, lambda w: len(w) - 1, self._slip.edited),
            "other word": Kind(11, lambda w: hard(w) ** 0.5, self._other_word),
            "confusion": Kind(
                10, self._confusable, lambda w: self._confusion.typed(f" {w} ").strip()
            ),
            "apostrophe": Kind(
                9,
                lambda w: ("'" in w) * (0.15 + self._is_contraction(w)),
                lambda w: w.replace("'", ""),
            ),
            "split": Kind(
                10,
                lambda w: bool(self._halves(w)) * (len(w) - 3) * (1 + 5 * (self._prior(w) < 10)),
                lambda w: rng.choice(self._halves(w)),
            ),
            "doubled": Kind(0.3, lambda w: self._prior(w) < 7, lambda w: f"{w} {w}"),
            "joined": Kind(2, lambda w: 1 / len(w), str),
            "compound": Kind(3, lambda w: len(w) > 5 and self._prior(w) < 15, str),
        }
        self._kinds = {n: k._replace(proneness=cache(k.proneness)) for n, k in kinds.items()}

    def _prior(self, key: str) -> float:
        word = self._words.get(key)
        return word.prior if word and word.word_class == COMMON else math.inf

    def _hardness(self, key: str) -> float:
        """Long words and rarer ones are misspelled more, but names are copied with care."""
        prior = self._prior(key)
        if prior == math.inf:
            return 0.0
        return min(len(key) - 1, 8) ** 1.5 * (min(prior, 10) - 2) * (1.1 - self._words[key].capital)

    def _is_contraction(self, key: str) -> bool:
        """Possessives are rarer than any contraction that ends as they do."""
        return "'" in key and self._prior(key) < (9.5 if key.endswith("'s") else 14)

    def _confusable(self, key: str) -> float:
        """A contraction is taken for its homophone far more often than other words are."""
        proneness = math.exp(min(self._prior(key), 9) / 2) * (1 + 9 * self._is_contraction(key))
        return proneness * (self._confusion.mass(f" {key} ") > 0)

    def _by_ear(self, key: str) -> str:
        """The better of two tries, as a writer half remembers the look of a word."""
        said = self._rng.choice(self._spoken[key])
        tries = ("".join(map(self._sound.typed, said)) for _ in range(2))
        return max(tries, key=lambda typed: len(set(typed) & set(key)) - len(set(typed) - set(key)))

    def _other_word(self, key: str) -> str:
        tries = (self._spelling.edited(key) for _ in range(4 * _TRIES))
        # A word that only has another ending is a mistake of grammar.
        words = (t for t in tries if self._prior(t) < 15 and t.rstrip("eds") != key.rstrip("eds"))
        return next(words, key)

    def _halves(self, key: str) -> list[str]:
        cuts = range(1, len(key) - 2) if self._prior(key) < 15 and len(key) > 3 else ()
        return [
            f"{key[:i]} {key[i:]}" for i in cuts if max(map(self._prior, (key[:i], key[i:]))) < 11
        ]

    def mistype(self, text: str, rate: float) -> str:
        """The text as a new writer with this error rate would type it."""
        rng, scanned = self._rng, prose.scan([text])
        keys, places = scanned.folded.split("\n"), scanned.tokens.tolist()
        words = [i for i, place in enumerate(places) if place[3] == prose.WORD]
        pairs = {i: keys[i] + keys[i + 1] if places[i + 1][5] else "" for i in words}
        kinds = list(self._kinds.items())
        # Those who make many mistakes make worse ones.
        shares = [
            kind.share * rng.gammavariate(1, 1) * (1 + 15 * rate * (name in _OF_WEAK_SPELLERS))
            for name, kind in kinds
        ]
        stubborn, made = rng.random() < 0.3 and rate >= _CARELESS, dict[int, str]()
        if text[:1].islower() and rng.random() < _NO_APOSTROPHES:
            made = {i: keys[i].replace("'", "") for i in words if self._is_contraction(keys[i])}
        for name, kind in rng.choices(kinds, shares, k=rng.binomialvariate(len(words), rate)):
            weights = [kind.proneness((pairs if name == "compound" else keys)[i]) for i in words]
            if not any(weights):
                continue
            i = rng.choices(words, weights)[0]
            if name in ("joined", "compound"):
                if pairs[i] and i not in made and i + 1 not in made:
                    made[i], made[i + 1] = pairs[i], ""
            elif (
                i not in made
                and (typed := kind.typed(keys[i])).replace("'", "").replace(" ", "").isalpha()
            ):
                again = (
                    stubborn
                    and name in ("real", "by ear", "apostrophe")
                    and self._prior(keys[i]) > 6.5
                )
                made |= {
                    j: typed
                    for j in (words if again else [i])
                    if keys[j] == keys[i] and j not in made
                }
        return _with(scanned.text, places, made)[1:-2]


def _with(text: str, places: Sequence[tuple[int, ...]], made: Mapping[int, str]) -> str:
    """An empty replacement takes the space before it too."""
    pieces, done = [], 0
    for i in sorted(made):
        start, end = places[i][:2]
        pieces += [
            text[done : start - (not made[i])],
            made[i] and prose.styled(made[i], text[start:end]),
        ]
        done = end
    return "".join([*pieces, text[done:]])
