"""Combining channels, with each other and with pynini's transducers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import reduce
from typing import Any

from fstlm import limits
from fstlm.channel.channel import Channel, ChannelLike, as_channel
from fstlm.channel.edits import EditModel, Floors
from fstlm.errors import FstlmError
from fstlm.fst import bridge, strings
from fstlm.fst.machine import Machine


@dataclass(frozen=True)
class _Combined(Channel):
    parts: Sequence[Channel]

    def symbols(self) -> set[str]:
        return set().union(*(part.symbols() for part in self.parts))

    def fsts(self, alphabet: Iterable[str]) -> list[Any]:
        """Each part has to pass on what the others may write."""
        shared = [*alphabet, *sorted(self.symbols())]
        return [part.to_fst(shared) for part in self.parts]


@dataclass(frozen=True)
class _Union(_Combined):
    costs: Sequence[float]

    def machine(self, alphabet: Iterable[str]) -> Machine:
        weighted = zip(self.costs, self.fsts(alphabet), strict=True)
        union = bridge.import_pynini().union(
            *(strings.accept("", cost) + f for cost, f in weighted)
        )
        return bridge.from_pynini(union)


class _Cascade(_Combined):
    def machine(self, alphabet: Iterable[str]) -> Machine:
        return bridge.from_pynini(reduce(_composed, self.fsts(alphabet)))


def _composed(first: Any, second: Any) -> Any:
    if first.num_states() * second.num_states() > limits.EXPANDED_ARCS:
        raise FstlmError(
            f"channels of {first.num_states():,} and {second.num_states():,} states are too large "
            "to compose; use fewer rules, or combine them with union"
        )
    return first.arcsort("olabel") @ second


def union(*channels: ChannelLike, weights: Sequence[float] | None = None) -> Channel:
    """A channel that acts as one of these, chosen with these probabilities.

    Edit models merge into one, which chooses afresh for each edit. Otherwise the choice is made
    once for the input, or in a corrector for each word. Without weights, choosing is free.
    """
    parts = [as_channel(channel) for channel in channels]
    given = [1.0] * len(parts) if weights is None else weights
    if not parts or len(given) != len(parts) or not all(0 < w < math.inf for w in given):
        raise FstlmError("a union needs channels, and a weight above 0 for each if it has any")
    costs = [0.0 if weights is None else math.log(sum(given) / weight) for weight in given]
    models = [part for part in parts if isinstance(part, EditModel) and not part.sounds]
    if len(models) < len(parts):
        return _Union(parts, costs)
    floors = (
        [floor + c for floor in astuple(m.floors)] for m, c in zip(models, costs, strict=True)
    )
    merged = EditModel(
        floors=Floors(*map(min, zip(*floors, strict=True))),
        first_letter=min(model.first_letter for model in models),
    )
    for model, extra in zip(models, costs, strict=True):
        merged = merged.with_rules({rule: cost + extra for rule, cost in model.rules.items()})
    return merged


def cascade(*channels: ChannelLike) -> Channel:
    """Channels in turn: the first reads what was intended, and the last writes what is seen."""
    if not channels:
        raise FstlmError("a cascade needs at least one channel")
    parts = [as_channel(channel) for channel in channels]
    return parts[0] if len(parts) == 1 else _Cascade(parts)


@dataclass(frozen=True)
class ContextRule(Channel):
    """A `cdrewrite` rule over whatever alphabet it is used with.

    Attributes:
        left, right: Strings, any of which must stand before, or after, the intended text. A space
            at the outer end of one is a word boundary, so it also matches the edge of the input.
        cost: What the rewrite costs. If it is None, the rewrite always happens.
    """

    intended: str
    typed: str
    left: Sequence[str] = ("",)
    right: Sequence[str] = ("",)
    cost: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= (self.cost or 0) < math.inf:
            raise FstlmError(f"the rule costs {self.cost}; a cost is -ln p, so 0 or more")

    def _contexts(self) -> list[Sequence[str]]:
        return [[s] if isinstance(s, str) else s or [""] for s in (self.left, self.right)]

    def symbols(self) -> set[str]:
        return set("".join([self.intended, self.typed, " ", *map("".join, self._contexts())]))

    def machine(self, alphabet: Iterable[str]) -> Machine:
        library, (lefts, rights) = bridge.import_pynini(), self._contexts()
        first = (library.accep("[BOS]") + strings.accept(s[1:]) for s in lefts if s[:1] == " ")
        last = (strings.accept(s[:-1]) + library.accep("[EOS]") for s in rights if s[-1:] == " ")
        symbols = sorted({*alphabet, *self.symbols()})
        rule = library.cdrewrite(
            strings.rewrite(self.intended, self.typed, self.cost or 0.0),
            library.union(strings.any_of(lefts), *first),
            library.union(strings.any_of(rights), *last),
            strings.any_of([symbol] for symbol in symbols).closure().optimize(),
            mode="obl" if self.cost is None else "opt",
        )
        return bridge.from_pynini(rule)
