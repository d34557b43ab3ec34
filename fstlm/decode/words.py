"""L and G for a decoder: from an observation to a lattice of words, and from a path to its text."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.decode import typed
from fstlm.decode.agenda import Beam
from fstlm.decode.inverse import Inverse
from fstlm.decode.lexicon import Lexicon
from fstlm.decode.linking import link
from fstlm.decode.search import CLOSED, OpenBranch, search, starting_at
from fstlm.decode.sources import UNKNOWN, Grammar
from fstlm.decode.spellings import Entry
from fstlm.decode.unknown import CLOSE, OPENER, SpellingSource, Unknown
from fstlm.decode.word_lattice import WordLattice
from fstlm.fst.compose import EPSILON, Lattice, Product, compose
from fstlm.fst.labels import labels_of
from fstlm.fst.paths import Path, excesses
from fstlm.jit import Array

STOP, SILENT = "</s>", ""
"""The tokens of entries that end the input, and of those that G does not read."""

_LETTER_PRIOR, _LEAST_WEIGHT, _SMALL_PENALTY = 2.3, 1e-6, 2.0


class Scales(NamedTuple):
    weight: float
    """What the source's costs are multiplied by. Above 0, so that what G forbids stays so."""
    bonus: float
    """Nats taken off for each word."""
    unknown: float = 0.0
    """What an unknown word costs more, before the weight."""

    @classmethod
    def checked(cls, weight: float, bonus: float, unknown: float = 0.0) -> Scales:
        limits.check_range("the weight", weight, 0, 1000)
        limits.check_range("the word bonus", bonus, -1000, 1000)
        limits.check_range("the cost of an unknown word", unknown, -1000, 1000)
        return cls(max(float(weight), _LEAST_WEIGHT), float(bonus), float(unknown))

    def widened(self, beam: float) -> float:
        """A beam that keeps as much, if these make words dearer."""
        return beam * max(self.weight, 1.0) + max(-self.bonus - _SMALL_PENALTY, 0)


class Observation(NamedTuple):
    """An acyclic lattice of letters. Positions are in topological order, and arcs by source."""

    positions: int
    sources: Array
    letters: Array
    costs: Array
    targets: Array

    def doubled(self, dearest: float) -> Observation:
        """With a copy for unknown words, as `OpenBranch` needs, less arcs dearer than this."""
        cheap = np.flatnonzero(self.costs <= dearest)
        arcs = np.concatenate([np.arange(len(self.costs)), cheap])
        sources = np.concatenate([2 * self.sources, 2 * self.sources[cheap] + 1])
        order = sources.argsort(kind="stable")
        arcs, sources = arcs[order], sources[order]
        targets = 2 * self.targets[arcs] + (sources & 1)
        return Observation(
            2 * self.positions, sources, self.letters[arcs], self.costs[arcs], targets
        )


class Reading(NamedTuple):
    text: str
    tokens: tuple[str, ...]
    channel_cost: float
    source_cost: float
    scaled: float
    """The source's cost times its weight, less the words' bonuses."""


class Words:
    """The entries of L, with the label and the cost of each.

    Attributes:
        entries: The words, the fillers, and then, if there are unknown words, the entry that
            closes one and an entry for each letter.
        keys: For each entry, a number that it shares with those that give the same text, or -1.
    """

    def __init__(
        self,
        grammar: Grammar,
        words: list[Entry],
        between: str,
        fillers: list[Entry],
        unknown: Unknown | None,
        letters: Sequence[tuple[str, str]],
        scales: Scales,
    ) -> None:
        """Build L.

        Args:
            between: What is spelled after each word, but not after a filler.
            letters: What unknown words may hold: each letter's spelling, and its text.
        """
        tokens = {**grammar.tokens, STOP: grammar.end, SILENT: EPSILON}
        priors = {**grammar.priors, STOP: 0.0, SILENT: 0.0}
        pieces = []
        if unknown:
            tokens[UNKNOWN], priors[UNKNOWN] = unknown.label, unknown.prior - unknown.cost
            if grammar.of_letters:
                known = {entry.spelling for entry in words if isinstance(entry.spelling, str)}
                words = words + [
                    Entry(*letter, UNKNOWN, unknown.cost)
                    for letter in letters
                    if letter[0] not in known
                ]
            elif letters:
                pieces = [Entry(between, "", UNKNOWN, unknown.cost)] + [
                    Entry(*letter, SILENT, 0.0)
                    for letter in letters
                    if not letter[0].isspace() and letter[0] not in between
                ]
        self.grammar, self.between, self.unknown = grammar, between, unknown
        self.entries, self.first_filler = words + fillers + pieces, len(words)
        self.closer = closer = len(words) + len(fillers)
        names: dict[str, int] = {}
        self.keys = np.arange(len(self.entries))
        self.keys[: len(words)] = [names.setdefault(entry.text, len(names)) for entry in words]
        self.keys[len(words) : closer] = -1
        self._labels = np.array([tokens[entry.token] for entry in self.entries], np.int32)
        self._labels[closer:] = EPSILON
        self._costs = np.array([entry.cost for entry in self.entries])
        self._priors = self._costs + np.array([priors[entry.token] for entry in self.entries])
        self._priors[closer + 1 :] = _LETTER_PRIOR * bool(unknown and unknown.letters)
        self._counts = np.zeros(len(self.entries))
        self._counts[: len(words)] = [e.text.count(" ") + 1 - grammar.of_letters for e in words]
        self._counts[closer : closer + 1] = 1

        spellings = [
            *(s + between if isinstance(s, str) else [*s, *between] for s, *_ in words),
            *(entry.spelling for entry in fillers),
            *(f"{OPENER}{entry.spelling}" for entry in pieces),
        ]
        self.lexicon, self._branch = Lexicon.of(spellings, self._priors), CLOSED
        self._letters = np.full(len(self.entries), EPSILON, np.int32)
        if pieces:
            numbers = self.lexicon.alphabet.letters
            root = np.argmax(self.lexicon.trie.letters == numbers(labels_of(OPENER)))
            self._branch = OpenBranch(int(root), closer)
            spelled = labels_of([str(entry.spelling) for entry in pieces[1:]])
            self._letters[closer:] = [CLOSE, *numbers(spelled)]
        self._scale(scales, 0.0)

    @property
    def copies(self) -> int:
        """How many positions of a span stand for each one of the observation."""
        return 2 if self._branch.root else 1

    def _scale(self, scales: Scales, favours: Array | float) -> None:
        self.scales, self._extras = scales, self._costs.copy()
        self._extras[self.closer : self.closer + 1] += scales.unknown
        self._added = scales.weight * self._extras - scales.bonus * self._counts
        guesses = scales.weight * (self._priors - self._costs) + self._added - favours
        # All unknown words owe the closer's prior, so none must look worse for nearing it.
        closing = np.arange(len(guesses)) == self.closer
        self.lexicon = self.lexicon.with_priors(guesses * ~closing)
        self.lexicon.trie.priors[closing] = np.maximum(guesses[closing], 0)
        self._guesses = self.lexicon.trie.priors - self._added
        self._spelling = None
        if self._branch.root and self.unknown and self.unknown.letters:
            self._spelling = SpellingSource.of(self.unknown.letters, self.lexicon, self.between)
            self._spelled_guesses = self._guesses * (self._letters <= CLOSE)

    def scaled(self, scales: Scales, favours: Array | float = 0.0) -> Words:
        """A copy with other weights. `favours` makes entries likelier to stay in the beam."""
        other = copy.copy(self)
        other._scale(scales, favours)
        return other

    def spans(
        self,
        heard: Observation,
        channel: Inverse,
        state: int,
        beam: Beam,
        dearest: float = np.inf,
        crowd: int = 512,
    ) -> Array:
        """Search from a state of the channel.

        Args:
            dearest: Unknown words take no arc of the observation that costs more.
            crowd: A guess at how many hypotheses are made at each position.
        """
        expected = heard.positions * min(beam.size, crowd)
        if self._branch.root:
            heard = heard.doubled(dearest)
        seeds, trie = starting_at(np.zeros(1), state), self.lexicon.trie
        return search(
            lambda: typed.from_arcs(*heard, -1),
            *(channel, trie, seeds, beam),
            branch=self._branch,
            expected=expected,
        )

    def lattice(self, spans: Array, state: int, margin: float, slack: float) -> WordLattice | None:
        """Link the spans, which are changed, and price unknown words. None if there is no path.

        Args:
            margin: How far behind the best a path may be, by the words' priors, to be kept.
            slack: How far behind a path may be, by the channel alone, to hold an unknown word.
        """
        entries = spans["entry"].copy()
        labels = self._labels[entries]
        if not len(stops := np.flatnonzero(labels == self.grammar.end)):
            return None
        last = int(spans["end"][stops].max()) + self.copies
        spans["end"][stops], spans["after"][stops] = last, state
        if self._branch.root and self.unknown:
            labels[(entries > self.closer) & (spans["start"] & 1 == 0)] = self.unknown.label
        lattice = link(spans, labels, state, max(last, int(spans["end"].max())) + 1)
        arcs = lattice.arcs
        entries = entries[arcs["tag"]]
        costs = arcs["cost"].astype(np.float64)
        if self._branch.root and slack < np.inf:
            costs[(entries >= self.closer) & ~(excesses(lattice, costs) <= slack)] = np.inf
        behind = excesses(lattice, costs + self.lexicon.trie.priors[entries])
        lattice = lattice.only(kept := np.flatnonzero(behind < min(margin, 1e300)))
        lattice.arcs["cost"] += self._added[entries := entries[kept]]
        found = WordLattice(lattice, spans.take(lattice.arcs["tag"]), np.zeros(len(kept)))
        if self._spelling and entries.max(initial=0) >= self.closer:
            weight = self.scales.weight
            found, paid = found.composed(self._spelling, self._letters, margin / 2, weight)
            found = found._replace(spelling=paid / weight).pruned(self._spelled_guesses, margin)
        return found if len(found.spans) else None

    def compose(self, lattice: Lattice, beam: float, start: int | None = None) -> Product:
        """With G, from its state `start`."""
        source, weight = self.grammar.source, self.scales.weight
        return compose(lattice, source, beam=beam, start=start, keep_steps=True, weight=weight)

    def read(self, found: WordLattice, path: Path) -> Reading:
        spans = found.spans.take(path.arcs)
        entries, (weight, bonus, _) = spans["entry"], self.scales
        joiner, texts, tokens = "" if self.grammar.of_letters else " ", [], []
        for number in entries.tolist():
            entry = self.entries[number]
            texts.append(entry.text)
            if entry.token not in (STOP, SILENT):
                texts.append(joiner)
                tokens.append(entry.token)
        own = self._extras[entries] + found.spelling[path.arcs]
        source_cost = float(path.source_costs.sum(dtype=np.float64) / weight + own.sum())
        return Reading(
            "".join(texts).removesuffix(joiner),
            tuple(tokens),
            float(spans["cost"].sum(dtype=np.float64)),
            source_cost,
            weight * source_cost - bonus * float(self._counts[entries].sum()),
        )
