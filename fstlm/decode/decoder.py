"""The general noisy channel: any observation, through any channels, against any source."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Union

import numpy as np

from fstlm import limits
from fstlm.channel.algebra import cascade
from fstlm.channel.channel import ChannelLike
from fstlm.decode import typed
from fstlm.decode.inverse import followed_by, invert
from fstlm.decode.lexicon import Lexicon
from fstlm.decode.linking import link
from fstlm.decode.search import EXACT, Beam, search, starting_at
from fstlm.decode.sources import SourceLike, as_grammar
from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.compose import Product, compose
from fstlm.fst.labels import END, SPACE, Symbols, labels_of, machine_of, symbol_of
from fstlm.fst.machine import Machine
from fstlm.fst.paths import paths

if TYPE_CHECKING:
    import pynini

Observed = Union[Symbols, "pynini.Fst"]
Slot = Union[Iterable[str], Mapping[str, float], "pynini.Fst"]

_SLOT_WORDS, _SLOT_READINGS = 6, 3


class Hypothesis(NamedTuple):
    """One intended string. Costs are in nats; the channel's includes the observed lattice's."""

    text: str
    tokens: tuple[str, ...]
    """As the source reads them: a slot has its own name here, and its filling in `text`."""
    channel_cost: float
    source_cost: float

    @property
    def cost(self) -> float:
        return self.channel_cost + self.source_cost


class _Entry(NamedTuple):
    spelling: Symbols
    text: str
    token: str
    cost: float = 0.0


class _Machines:
    """E⁻¹ and L for some entries. The last entry of L is the end of the input."""

    def __init__(self, decoder: "Decoder", entries: list[_Entry], seen: Iterable[str]) -> None:
        grammar, separator = decoder.grammar, decoder.separator
        self.entries, priors = entries, dict(zip(grammar.tokens, grammar.priors, strict=True))
        self.labels = np.array([*(grammar.tokens[e.token] for e in entries), grammar.end], np.int32)
        self.costs = np.array([*(entry.cost for entry in entries), 0.0], np.float32)
        spellings = [[*entry.spelling, *separator] for entry in entries]
        guesses = self.costs + np.array([*(priors[entry.token] for entry in entries), 0.0])
        self.lexicon = Lexicon.of([*spellings, [symbol_of(END)]], guesses)
        self.symbols = {*self.lexicon.alphabet.symbols(), *seen}
        machine = decoder.channel.machine([*self.lexicon.alphabet.symbols(), *sorted(seen)])
        # The input gets an end mark. The channel reads it, and then ends the last word.
        machine = followed_by(machine, 0, END)
        for label in [*labels_of(separator), END]:
            machine = followed_by(machine, label, 0)
        self.alphabet = self.lexicon.alphabet.extended(
            np.union1d(*(machine.arcs[s] for s in ("ilabel", "olabel")))
        )
        self.channel = invert(machine, self.alphabet)


class Decoder:
    """Finds the intended strings with the lowest -ln P(observed | intended) - ln P(intended)."""

    def __init__(
        self,
        source: SourceLike,
        *channels: ChannelLike,
        lexicon: Mapping[str, Sequence[Symbols]] | None = None,
        separator: str | None = None,
        slots: Mapping[str, Slot] | None = None,
    ) -> None:
        """Args:
        source: A language model, or any weighted pynini acceptor, over letters or words.
        channels: In order from the intended side. They are composed.
        lexicon: The spellings of each word, such as lists of phonemes. By default a word is spelled
            with its letters, unless the channel has whole words on its intended side.
        separator: What the channel reads between words. By default a space between words spelled
            with their letters, and otherwise nothing.
        slots: What tokens of the source, such as `$CITY`, stand for: equally likely strings,
            strings with their weights, or a pynini acceptor over characters.
        """
        self.grammar, self.channel = as_grammar(source), cascade(*channels)
        tokens, slots = self.grammar.tokens, slots or {}
        if missing := [name for name in slots if name not in tokens]:
            raise FstlmError(
                f"the source has no token {missing[0]!r}; train it on text that has the slot"
            )
        arcs = (
            self.channel.machine("").arcs
            if max(map(len, self.channel.symbols()), default=0) > 1
            else None
        )
        self._reads_words = arcs is not None and bool((arcs["olabel"] > END).any())
        self._whole = arcs is not None and bool((arcs["ilabel"] > END).any()) and lexicon is None
        plain = not (self._whole or self.grammar.of_letters or lexicon is not None)
        self.separator = " " * plain if separator is None else separator
        self._lexicon = lexicon
        self._grammars: dict[str, Decoder] = {}
        self._entries = [
            e for token in tokens if token not in slots for e in self._spelled(token, token)
        ]
        for name, slot in slots.items():
            if hasattr(slot, "arcs"):
                self._grammars[name] = Decoder(slot, self.channel)
            else:
                self._entries += self._listed(name, slot)
        self._machines = _Machines(self, self._entries, ())

    def _spelled(self, text: str, token: str, cost: float = 0.0) -> list[_Entry]:
        if self._lexicon is not None:
            return [_Entry(spelling, text, token, cost) for spelling in self._lexicon.get(text, ())]
        return [_Entry(text.split(" ") if self._whole and text != " " else text, text, token, cost)]

    def _listed(self, name: str, slot: Slot) -> list[_Entry]:
        weights = dict(slot) if isinstance(slot, Mapping) else dict.fromkeys(slot, 1.0)
        if isinstance(slot, str) or not weights or not min(weights.values()) > 0:
            raise FstlmError(
                f"the slot {name} needs a list of strings, with weights above 0 if any"
            )
        total = sum(weights.values())
        return [
            e for text, w in weights.items() for e in self._spelled(text, name, math.log(total / w))
        ]

    def _fillings(self, observed: Observed, beam: float | None) -> list[_Entry]:
        """A grammar may be infinite, so it offers its best readings of each run of a few words."""
        if not isinstance(observed, str):
            raise FstlmError(
                "a slot that is a grammar needs text to look in; list its strings instead"
            )
        words, found = observed.split(" "), {}
        runs = {
            " ".join(words[i : i + n]) for i in range(len(words)) for n in range(1, _SLOT_WORDS + 1)
        }
        for name, decoder in self._grammars.items():
            for run in sorted(runs):
                for reading in decoder._best(run, _SLOT_READINGS, beam):
                    found[name, reading.text] = reading.source_cost
        return [e for (name, text), cost in found.items() for e in self._spelled(text, name, cost)]

    def _input(self, observed: Observed) -> Machine:
        """In topological order, without epsilons, and closed by the end mark."""
        if isinstance(observed, str | Sequence):
            labels = labels_of(
                observed.split() if isinstance(observed, str) and self._reads_words else observed
            )
            at = np.arange(len(labels) + 1)
            final = np.where(at == len(labels), 0, np.inf)
            machine = Machine.from_arcs(0, final, at[:-1], labels, labels, 0 * labels, at[1:])
        else:
            fst = (
                bridge.to_pynini(machine_of(observed, "the observed lattice"))
                .project("output")
                .connect()
            )
            acyclic = bridge.import_pynini().ACYCLIC
            if fst.start() < 0 or fst.properties(acyclic, True) != acyclic:
                raise FstlmError("the observed lattice must have a path and no cycle")
            machine = bridge.from_pynini(fst.rmepsilon().topsort())
        return followed_by(machine, END, END)

    def _search(
        self, observed: Observed, beam: float | None
    ) -> tuple[_Machines, Product, np.ndarray]:
        heard, machines = self._input(observed), self._machines
        labels = heard.arcs["olabel"]
        seen = {symbol_of(label) for label in np.unique(labels).tolist()}
        if self._grammars:
            machines = _Machines(self, self._entries + self._fillings(observed, beam), seen)
        elif not seen <= machines.symbols:
            machines = self._machines = _Machines(self, self._entries, machines.symbols | seen)
        letters, space = (
            machines.alphabet.letters(labels),
            int(machines.alphabet.letters(np.array(SPACE))),
        )
        size, start = len(heard.final), machines.channel.start
        spans = search(
            lambda: typed.from_arcs(
                size, heard.sources(), letters, heard.arcs["cost"], heard.arcs["target"], space
            ),
            machines.channel,
            machines.lexicon.trie,
            starting_at(np.zeros(1), start),
            EXACT if beam is None else Beam(int(beam**2), beam),
        ).spans
        spans["cost"] += machines.costs[spans["entry"]]
        ends = spans["entry"] == len(machines.entries)
        spans["end"][ends], spans["after"][ends] = size, start
        lattice = link(spans, machines.labels[spans["entry"]], start, size + 1)
        product = compose(lattice, self.grammar.source, beam=beam or np.inf, keep_steps=True)
        return machines, product, spans["entry"][lattice.arcs["tag"]]

    def _best(self, observed: Observed, n: int, beam: float | None) -> list[Hypothesis]:
        machines, product, entries = self._search(observed, beam)
        if len(machines.entries) not in entries:
            return []
        names: dict[str, int] = {}
        keys = np.array([*(names.setdefault(e.text, len(names)) for e in machines.entries), -1])
        found = []
        for path in islice(paths(product, keys[entries]), n):
            read = [machines.entries[entry] for entry in entries[path.arcs][:-1].tolist()]
            text = ("" if self.grammar.of_letters else " ").join(entry.text for entry in read)
            filled = sum(entry.cost for entry in read)
            channel = float(product.lattice.arcs["cost"][path.arcs].sum(dtype=np.float64))
            costs = (
                channel - filled + machines.channel.offset,
                float(path.source_costs.sum()) + filled,
            )
            found.append(Hypothesis(text, tuple(entry.token for entry in read), *costs))
        return found

    def decode(
        self, observed: Observed, n: int = 1, *, beam: float | None = 24.0
    ) -> list[Hypothesis]:
        """The `n` cheapest distinct intended strings, best first. Case matters.

        Args:
            observed: Text, a list of symbols, or an acyclic pynini lattice. Text is split into
                words if the channel writes whole words.
            beam: How many nats behind the best a path may fall; None searches everything. It is
                widened if no path is found.
        """
        limits.check_range("n", n, 1, limits.NBEST)
        if beam is not None:
            limits.check_range("the beam", beam, 1, 1000)
        for width in [None] if beam is None else [beam, 2 * beam, 4 * beam]:
            if found := self._best(observed, n, width):
                return found
        shown = (
            repr(observed)[:80] if isinstance(observed, str | Sequence) else "the observed lattice"
        )
        raise FstlmError(
            f"nothing that the source allows can come out of the channel as {shown}; "
            "check that they cover its symbols, or pass beam=None"
        )


def best_paths(
    observed: Observed,
    channel: ChannelLike | Sequence[ChannelLike],
    source: SourceLike,
    n: int = 1,
    *,
    beam: float | None = 24.0,
    lexicon: Mapping[str, Sequence[Symbols]] | None = None,
    separator: str | None = None,
    slots: Mapping[str, Slot] | None = None,
) -> list[Hypothesis]:
    """Decode one observation through a channel, or a cascade of them. See `Decoder`."""
    channels = channel if isinstance(channel, Sequence) else [channel]
    decoder = Decoder(source, *channels, lexicon=lexicon, separator=separator, slots=slots)
    return decoder.decode(observed, n, beam=beam)
