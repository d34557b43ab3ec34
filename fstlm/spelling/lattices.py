"""A text's word lattice: every reading that the search found, with its weight."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fstlm.decode.linking import link
from fstlm.decode.readings import join
from fstlm.fst.compose import Lattice, Product, compose
from fstlm.jit import Array
from fstlm.markup import Passage
from fstlm.spelling import drafting
from fstlm.spelling.personal import PRIOR, Personal
from fstlm.spelling.speller import Speller
from fstlm.spelling.weighing import COMMON, KEPT, Draft, weigh
from fstlm.spelling.weights import Weights
from fstlm.text import prose


class Change(NamedTuple):
    """Tokens `first` to `last`, both included, are read as these spans."""

    first: int
    last: int
    spans: list[int]


@dataclass(frozen=True, eq=False)
class TextLattice:
    """The lattice of some passages, with what is needed to read text out of it.

    Attributes:
        spans: Span i keeps token i. An entry below KEPT stands for `given[KEPT - 1 - entry]`.
        origins: Where in `text` each passage's own text starts.
    """

    speller: Speller
    text: str
    origins: list[int]
    draft: Draft
    forms: list[str]
    spans: Array
    labels: Array
    given: list[str]
    lattice: Lattice

    def compose(self, *, keep_steps: bool = False) -> Product:
        source, beam = self.speller.lm.source(), self.speller.effort.context
        return compose(self.lattice, source, beam=beam, keep_steps=keep_steps)

    def changes(self, arcs: Array) -> list[Change]:
        """The stretches of a path, given by its arcs, that do not keep their tokens."""
        tags = self.lattice.arcs["tag"][arcs]
        tags = tags[tags >= len(self.draft.tokens)]
        starts, ends = self.spans["start"][tags], self.spans["end"][tags]
        firsts = self.draft.starts.searchsorted(starts, "right") - 1
        lasts = self.draft.starts.searchsorted(ends) - 1
        changes: list[Change] = []
        for tag, first, last in zip(tags.tolist(), firsts.tolist(), lasts.tolist(), strict=True):
            if changes and changes[-1].last == first:
                changes[-1] = Change(changes[-1].first, last, [*changes[-1].spans, tag])
            else:
                changes.append(Change(first, last, [tag]))
        return changes

    def word(self, span: int) -> str:
        """What a span that does not keep its token reads, as written in mid-sentence."""
        entry = int(self.spans["entry"][span])
        return self.speller.words.written(entry) if entry >= 0 else self.given[KEPT - 1 - entry]

    def extent(self, change: Change) -> tuple[int, int]:
        """Where in `text` the tokens are."""
        tokens = self.draft.tokens
        return int(tokens["start"][change.first]), int(tokens["end"][change.last])

    def replacement(self, change: Change) -> str:
        start, end = self.extent(change)
        typed = self.text[start:end]
        if change.spans[0] < len(self.draft.tokens):
            return typed
        words = " ".join(map(self.word, change.spans))
        if prose.fold(words) == prose.fold(typed) and self.spans["entry"][change.spans[0]] >= 0:
            return typed
        return prose.styled(words, typed, "'" in words and self._is_curly(change))

    def _is_curly(self, change: Change) -> bool:
        """Whether the nearest apostrophes in the passage are typographic."""
        passage, (start, end) = int(self.draft.tokens["passage"][change.first]), self.extent(change)
        low = max(start - 1000, self.origins[passage])
        high = min([end + 1000, *self.origins[passage + 1 : passage + 2]])
        return self.text.count("’", low, high) > self.text.count("'", low, high)


class Search(NamedTuple):
    """A searched text. Weights can be tried on it without searching again."""

    personal: Personal
    text: str
    origins: list[int]
    draft: Draft
    forms: list[str]

    @classmethod
    def of(cls, personal: Personal, passages: Sequence[Passage]) -> Search:
        scanned = prose.scan([passage.text for passage in passages])
        if personal:
            words = scanned.folded.split("\n")[:-1]
            settled = np.fromiter(map(personal.settles, words), bool, len(words))
            scanned.tokens["kind"][settled & (scanned.tokens["kind"] == prose.WORD)] = prose.FIXED
        origins, place = [], 1
        for passage in passages:
            origins.append(place)
            place += len(passage.text) + 1
        return cls(personal, scanned.text, origins, *drafting.draft(personal.speller, scanned))

    def weighed(self, weights: Weights) -> TextLattice:
        speller, draft = self.personal.speller, self.draft
        spans, labels = weigh(draft, speller.knowledge, weights)
        given: list[str] = []
        if self.personal and (rows := list(self._personal_arcs(weights))):
            tokens, texts, costs = zip(*rows, strict=True)
            given, added = list(texts), spans[list(tokens)]
            added["entry"], added["cost"] = KEPT - 1 - np.arange(len(given)), costs
            fixed = [
                token for token in tokens if self.forms[draft.numbers[token]] in self.personal.pairs
            ]
            spans["cost"][fixed] = np.inf
            entries = speller.words.vocabulary.numbers(map(prose.fold, given))
            new_labels = speller.words.entries.labels[entries]
            added["cost"] += PRIOR - speller.unigrams[new_labels]
            spans, labels = join(spans, added), np.append(labels, new_labels)
        lattice = link(spans, labels, draft.home, int(draft.starts[-1]) + 1)
        return TextLattice(
            speller, self.text, self.origins, draft, self.forms, spans, labels, given, lattice
        )

    def _personal_arcs(self, weights: Weights) -> Iterable[tuple[int, str, float]]:
        """(token, replacement, cost before its prior) for personal words and fixed pairs."""
        draft, personal = self.draft, self.personal
        kinds, forms = draft.tokens["kind"], draft.forms
        doubtful = np.unique(draft.numbers[kinds == prose.WORD])
        doubtful = doubtful[forms["standing"][doubtful] != COMMON]
        known = forms["prior"][doubtful].astype(np.float64)
        found = personal.offers([self.forms[number] for number in doubtful], known)
        offers = {
            number: [(text, weights.error + weights.channel * cost) for text, cost in listed]
            for number, listed in zip(doubtful.tolist(), found, strict=True)
        }
        for token, (number, kind) in enumerate(
            zip(draft.numbers.tolist(), kinds.tolist(), strict=True)
        ):
            if kind == prose.FIXED and self.forms[number] in personal.pairs:
                yield token, personal.pairs[self.forms[number]], 0.0
            elif kind == prose.WORD:
                yield from ((token, text, cost) for text, cost in offers.get(number, ()))
