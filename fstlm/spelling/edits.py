"""Stage 7: from the corrections on a path to edits of the text, with confidences and reasons."""

import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fstlm.fst.compose import Product
from fstlm.fst.paths import posteriors
from fstlm.jit import Array
from fstlm.spelling.lattice import STEPS, WordLattice, best_corrections
from fstlm.spelling.model.weights import Weights
from fstlm.spelling.tokens import replaced
from fstlm.text import prose

_ALTERNATIVES, _NEGLIGIBLE, _NEARBY = 5, 1e-4, 1000


class Alternative(NamedTuple):
    text: str
    confidence: float


class Costs(NamedTuple):
    """In nats. Lower is likelier."""

    channel: float
    """The arcs of W: the mistake as the weights price it, and a rare word's share of `<unk>`."""
    language: float
    """What G charges for the words and the two tokens after them."""


@dataclass(frozen=True)
class Edit:
    """Replace `text[start:end]`, which is `typed`, with `replacement`.

    Attributes:
        line: From 1, as is `column`. All positions count characters.
        confidence: The posterior probability of the replacement in the lattice.
        alternatives: The next likeliest replacements.
        costs: Of the replacement.
        typed_costs: Of keeping what was typed instead. None if a fixed pair forbids that.
        reasons: What the replacement costs more than keeping, in parts that add up to that: one
            for G, one for each feature of `Weights`, and one for the network or rescorer.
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
    reasons: Mapping[str, float] = field(default_factory=dict, repr=False, hash=False)

    def _repr_html_(self) -> str:
        typed, replacement = html.escape(self.typed), html.escape(self.replacement)
        place = f"line {self.line}, column {self.column}, confidence {self.confidence:.2f}"
        return f"<del>{typed}</del> → <ins>{replacement}</ins> <small>({place})</small>"


class Edits(list[Edit]):
    """A list of edits that a notebook shows as one."""

    def _repr_html_(self) -> str:
        return "<br>".join(edit._repr_html_() for edit in self) or "No edits."


type Change = tuple[int, int, str]
"""A start and an end in a passage, and the text to put there."""


def changes(lattice: WordLattice, arcs: Array) -> Iterator[tuple[int, Change]]:
    """The passage and the change of each of these records of dtype `context.ARC`."""
    text, places, written = (
        lattice.tokens.text,
        lattice.tokens.places,
        lattice.speller.words.written,
    )
    first, last = arcs["token"], arcs["token"] + arcs["tokens"] - 1
    passages = places["passage"][first]
    columns = [passages, lattice.origins[passages], places["start"][first], places["end"][last]]
    columns += [arcs["entry"], arcs["second"], arcs["third"]]
    for passage, origin, start, end, entry, second, third in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        words, typed = written(entry), text[start:end]
        if second:
            words = " ".join([words, *map(written, filter(None, (second, third)))])
        if "'" in words or not typed.islower():
            source, at = lattice.passages[passage], start - origin
            nearby = source[max(at - _NEARBY, 0) : at + _NEARBY] if "'" in words else ""
            words = prose.styled(words, typed, nearby.count("’") > nearby.count("'"))
        yield passage, (start - origin, end - origin, words)


def fixed_pairs(lattice: WordLattice) -> Array:
    """An arc for each token that a fixed pair replaces. Such a token has no other."""
    tokens = replaced(lattice.tokens) if lattice.speller.words.replacements else np.empty(0, int)
    arcs = np.zeros(len(tokens), lattice.arcs.dtype)
    arcs["token"], arcs["tokens"], arcs["entry"] = tokens, 1, lattice.tokens.facts["entry"][tokens]
    return arcs


def by_passage(lattice: WordLattice, chosen: Array) -> dict[int, list[Change]]:
    """The changes that a path makes, in order, in each passage that it changes."""
    found: dict[int, list[Change]] = {}
    for passage, change in changes(lattice, lattice.arcs.take(chosen)):
        found.setdefault(passage, []).append(change)
    if lattice.speller.words.replacements:
        for passage, change in changes(lattice, fixed_pairs(lattice)):
            found.setdefault(passage, []).append(change)
        for listed in found.values():
            listed.sort()
    return found


def chances(lattice: WordLattice, product: Product) -> Array:
    """The posterior of each correction. The product has its steps."""
    tags, found = product.lattice.arcs["tag"], np.zeros(len(lattice.arcs))
    first = (tags >= 0) & (tags % STEPS == 0)
    found[tags[first] // STEPS] = np.minimum(posteriors(product)[first], 1.0)
    return found


def explained(lattice: WordLattice, weights: Weights) -> dict[int, list[Edit]]:
    """The edits of the best path in each passage that has any. Lines and columns are not set."""
    product = lattice.searched(lattice.linked(whole=False), keep_steps=True)
    chosen, arcs, found = best_corrections(product), lattice.arcs, dict[int, list[Edit]]()

    def add(passage: int, change: Change, *rest: object) -> None:
        start, end, text = change
        if text != (typed := lattice.passages[passage][start:end]):
            edit = Edit(start, end, 1, 1, typed, text, *rest)  # type: ignore[arg-type]
            found.setdefault(passage, []).append(edit)

    for passage, change in changes(lattice, fixed_pairs(lattice)):
        add(passage, change, 1.0, (), Costs(0.0, 0.0), None)
    posterior = chances(lattice, product)
    rivals = np.flatnonzero(
        (posterior >= _NEGLIGIBLE) & np.isin(arcs["token"], arcs["token"][chosen])
    )
    readings: dict[tuple[int, int, int], list[Alternative]] = {}
    for p, (passage, (start, end, text)) in zip(
        posterior[rivals].tolist(), changes(lattice, arcs.take(rivals)), strict=True
    ):
        readings.setdefault((passage, start, end), []).append(Alternative(text, p))

    parts = (lattice.rows[chosen, : len(weights)] * np.array(weights)).tolist()
    for index, part, (passage, change) in zip(
        chosen.tolist(), parts, changes(lattice, arcs.take(chosen)), strict=True
    ):
        *_, language, meant, typed = arcs[index].item()
        cost = float(lattice.costs[index])
        reasons = {"G": language, **dict(zip(weights._fields, part, strict=True))}
        reasons["network"] = round(cost - sum(part), 4)
        others = [a for a in readings.get((passage, *change[:2]), ()) if a.text != change[2]]
        add(
            passage,
            change,
            float(posterior[index]),
            tuple(sorted(others, key=lambda other: -other.confidence)[:_ALTERNATIVES]),
            Costs(cost + meant[0], meant[1] + meant[2]),
            Costs(typed[0], typed[1] + typed[2]),
            {name: value for name, value in reasons.items() if value},
        )
    for listed in found.values():
        listed.sort(key=lambda edit: edit.start)
    return found
