"""Reading edits out of a text's lattice, with their confidence and their reasons."""

import html
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fstlm.errors import FstlmError
from fstlm.fst.compose import EPSILON, Product
from fstlm.fst.paths import best_states, posteriors
from fstlm.jit import Array
from fstlm.lm.backoff.source import LN10
from fstlm.markup import Passage, Replacement
from fstlm.spelling.lattices import Change, TextLattice
from fstlm.text.vocabulary import BOS, EOS

_ALTERNATIVES, _NEGLIGIBLE, _REACH = 5, 1e-4, 4


class Alternative(NamedTuple):
    text: str
    confidence: float


class Costs(NamedTuple):
    """In nats. Lower is likelier."""

    channel: float
    """The lattice's arcs: the mistake, capitals, and a rare word's share of `<unk>`."""
    language: float
    """What G charges for the words and the four tokens after them."""


@dataclass(frozen=True)
class Edit:
    """Replace `text[start:end]`, which is `typed`, with `replacement`.

    Attributes:
        line: From 1, as is `column`. All positions count characters.
        confidence: The posterior probability of the replacement in the lattice.
        alternatives: The next likeliest replacements.
        costs: Of the replacement.
        typed_costs: Of keeping what was typed instead. None if a fixed pair forbids that.
    """

    start: int
    end: int
    line: int
    column: int
    typed: str
    replacement: str
    confidence: float
    alternatives: tuple[Alternative, ...]
    costs: Costs
    typed_costs: Costs | None

    def _repr_html_(self) -> str:
        typed, replacement = html.escape(self.typed), html.escape(self.replacement)
        place = f"line {self.line}, column {self.column}, confidence {self.confidence:.2f}"
        return f"<del>{typed}</del> → <ins>{replacement}</ins> <small>({place})</small>"


class Edits(list[Edit]):
    """A list of edits that a notebook shows as one."""

    def _repr_html_(self) -> str:
        return "<br>".join(edit._repr_html_() for edit in self) or "No edits."


def best_arcs(product: Product) -> Array:
    states = best_states(product)
    if states is None:  # Every token can be kept, unless its costs are not numbers.
        raise FstlmError(
            "the corrector gives this text no reading; check its weights, or rebuild it"
        )
    return states["arc"]


def located(lattice: TextLattice, arcs: Array) -> Iterator[tuple[int, Change, Replacement]]:
    """Each change that a path makes, with its passage and its place in that."""
    passages = lattice.draft.tokens["passage"]
    for change in lattice.changes(arcs):
        (start, end), text = lattice.extent(change), lattice.replacement(change)
        passage = int(passages[change.first])
        origin = lattice.origins[passage]
        if text != lattice.text[start:end] and start >= origin:
            yield passage, change, Replacement(start - origin, end - origin, text)


def rewritten(passages: list[Passage], lattice: TextLattice, arcs: Array) -> list[str]:
    """Each passage as a path reads it."""
    found: list[list[Replacement]] = [[] for _ in passages]
    for passage, _, replacement in located(lattice, arcs):
        found[passage].append(replacement)
    return [p.corrected(listed) for p, listed in zip(passages, found, strict=True)]


class _Explainer:
    def __init__(self, lattice: TextLattice, product: Product, arcs: Array) -> None:
        self._text = lattice
        self._first, self._arcs = lattice.lattice
        self._posteriors = posteriors(product)
        sources = np.repeat(np.arange(len(self._first) - 1), np.diff(self._first))
        self._through = np.bincount(sources, self._posteriors, len(self._first))
        self._source_of = np.empty(len(sources), np.int64)
        self._source_of[self._arcs["tag"]] = sources
        self._path = self._arcs["tag"][arcs]
        self._path_starts = lattice.spans["start"][self._path]

    def readings(self, change: Change) -> dict[str, float]:
        """The posterior of each text for these tokens.

        For one of several words, each is taken to depend only on where the one before it ended.
        """
        lattice, found = self._text, dict[str, float]()
        stop = lattice.draft.starts[change.last + 1]
        waiting = [(int(self._source_of[change.spans[0]]), 1.0, list[int]())]
        while waiting:
            node, chance, spans = waiting.pop()
            for arc in range(self._first[node], self._first[node + 1]):
                span, p = int(self._arcs["tag"][arc]), float(self._posteriors[arc])
                p *= chance / max(self._through[node], 1e-300) if spans else 1
                end, longer = lattice.spans["end"][span], [*spans, span]
                chosen = longer == change.spans[: len(longer)]
                if (p < _NEGLIGIBLE and not chosen) or end > stop:
                    continue
                if end < stop:
                    waiting.append((int(self._arcs["target"][arc]), p, longer))
                elif len({kept < len(lattice.draft.tokens) for kept in longer}) == 1:
                    text = lattice.replacement(change._replace(spans=longer))
                    found[text] = min(found.get(text, 0.0) + p, 1.0)
        return found

    def costs(self, change: Change, spans: list[int]) -> Costs:
        """Of reading the change's tokens as these spans, and the rest as the best path does."""
        lattice = self._text
        low, high = self._path_starts.searchsorted(
            lattice.draft.starts[[change.first, change.last + 1]]
        )

        def words(chosen: Array | list[int]) -> list[int]:
            return [label for label in lattice.labels[chosen].tolist() if label != EPSILON]

        before = [EOS] * int(low < 2 * _REACH) + words(self._path[max(low - 2 * _REACH, 0) : low])
        after = words(self._path[high : high + 2 * _REACH])[:_REACH]
        before = [BOS if label == EOS else label for label in before]
        after = after[: after.index(EOS) + 1] if EOS in after else after
        logp = lattice.speller.lm.score_tokens(np.array(before + words(spans) + after, np.int32))
        return Costs(
            float(lattice.spans["cost"][spans].sum()), -LN10 * float(logp[len(before) :].sum())
        )


def explained(lattice: TextLattice, product: Product, arcs: Array) -> list[list[Edit]]:
    """For each passage, the edits of a path. Positions count from the passage's start."""
    found: list[list[Edit]] = [[] for _ in lattice.origins]
    explainer = _Explainer(lattice, product, arcs)
    for passage, change, (start, end, text) in located(lattice, arcs):
        origin = lattice.origins[passage]
        typed, readings = lattice.text[origin + start : origin + end], explainer.readings(change)
        confidence = readings.pop(text, 0.0)
        readings.pop(typed, None)
        others = sorted(readings.items(), key=lambda item: -item[1])[:_ALTERNATIVES]
        kept = explainer.costs(change, list(range(change.first, change.last + 1)))
        line_start = lattice.text.rfind("\n", origin, origin + start) + 1 or origin
        found[passage].append(
            Edit(
                start,
                end,
                lattice.text.count("\n", origin, origin + start) + 1,
                origin + start - line_start + 1,
                typed,
                text,
                confidence,
                tuple(Alternative(*other) for other in others),
                explainer.costs(change, change.spans),
                kept if kept.channel < np.inf else None,
            )
        )
    return found
