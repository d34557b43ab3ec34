"""The general noisy channel: any observation, through any channels, against any source."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fstlm import limits
from fstlm.channel.algebra import cascade
from fstlm.channel.channel import Channel, ChannelLike
from fstlm.decode import typed
from fstlm.decode.agenda import EXACT, Beam
from fstlm.decode.inverse import followed_by, invert
from fstlm.decode.lexicon import Lexicon
from fstlm.decode.linking import link
from fstlm.decode.search import search, starting_at
from fstlm.decode.sources import UNKNOWN, Grammar, SourceLike, as_grammar
from fstlm.decode.spellings import Entry, Scheme, Spellings
from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.compose import Product, compose
from fstlm.fst.labels import END, SPACE, Symbols, is_fst, labels_of, machine_of, symbol_of
from fstlm.fst.machine import Machine
from fstlm.fst.paths import paths
from fstlm.jit import Array

if TYPE_CHECKING:
    import pynini

type Observed = Symbols | pynini.Fst
type Slot = Iterable[str] | Mapping[str, float] | pynini.Fst

_BEAM = 16.0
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


def _symbols(machine: Machine) -> set[str]:
    """Those that it writes."""
    return {symbol_of(label) for label in np.unique(machine.arcs["olabel"]).tolist() if label}


def _input(observed: Observed, of_words: bool) -> Machine:
    """In topological order, without epsilons, and closed by the end mark."""
    if is_fst(observed):
        fst = bridge.to_pynini(machine_of(observed, "the observed lattice"))
        fst, acyclic = fst.project("output").connect(), bridge.import_pynini().ACYCLIC
        if fst.start() < 0 or fst.properties(acyclic, True) != acyclic:
            raise FstlmError("the observed lattice must have a path and no cycle")
        return followed_by(bridge.from_pynini(fst.rmepsilon().topsort()), END, END)
    if not isinstance(observed, Sequence) or not all(isinstance(s, str) for s in observed):
        raise FstlmError(f"decode takes text, a list of symbols or a lattice, not {observed!r:.80}")
    labels = labels_of(observed.split() if isinstance(observed, str) and of_words else observed)
    at = np.arange(len(labels) + 1)
    final = np.where(at == len(labels), 0, np.inf)
    machine = Machine.from_arcs(0, final, at[:-1], labels, labels, 0 * labels, at[1:])
    return followed_by(machine, END, END)


def _framed(machine: Machine, separator: str) -> Machine:
    """E with a start that no path returns to. It reads the end mark, then ends the last word."""
    start = len(machine.final)
    longer = machine._replace(start=start, final=np.append(machine.final, np.inf))
    entered = longer.with_arcs(start, 0, 0, 0.0, machine.start) if machine.start >= 0 else longer
    machine = followed_by(entered, 0, END)
    for label in [*labels_of(separator), END]:
        machine = followed_by(machine, label, 0)
    return machine


class _Machines:
    """E⁻¹ and L for some entries. Two more end the input: after a word, and without any."""

    def __init__(
        self, grammar: Grammar, channel: Channel, entries: list[Entry], between: str, seen: set[str]
    ) -> None:
        self.entries, self._grammar, end = entries, grammar, symbol_of(END)
        tokens = [grammar.tokens[entry.token] for entry in entries]
        self._labels = np.array([*tokens, grammar.end, grammar.end], np.int32)
        self._costs = np.array([*(entry.cost for entry in entries), 0, 0], np.float32)
        priors = self._costs + np.array([*(grammar.priors[e.token] for e in entries), 0, 0])
        spellings = [*([*entry.spelling, *between] for entry in entries), [end], [*between, end]]
        self._lexicon = Lexicon.of(spellings, priors)
        symbols = [*self._lexicon.alphabet.symbols(), *sorted(seen)]
        self.symbols = set(symbols)
        machine = _framed(channel.machine([s for s in symbols if s != end]), between)
        self.written = _symbols(machine)
        labels = np.union1d(machine.arcs["ilabel"], machine.arcs["olabel"])
        self._alphabet = self._lexicon.alphabet.extended(labels)
        self._channel = invert(machine, self._alphabet)

    def _search(self, heard: Machine, beam: float | None) -> tuple[Product, Array]:
        """The product, and the entry on each arc of its lattice."""
        arcs, size, start = heard.arcs, len(heard.final), self._channel.start
        letters, space = (
            self._alphabet.letters(arcs["olabel"]),
            self._alphabet.letters(np.array(SPACE)),
        )
        columns = heard.sources(), letters, arcs["cost"], arcs["target"]
        spans = search(
            lambda: typed.from_arcs(size, *columns, int(space)),
            self._channel,
            self._lexicon.trie,
            starting_at(np.zeros(1), start),
            EXACT if beam is None else Beam(int(beam**2), beam),
        ).spans
        spans = spans[(spans["entry"] <= len(self.entries)) | (spans["before"] == start)]
        spans["cost"] += self._costs[spans["entry"]]
        ends = spans["entry"] >= len(self.entries)
        spans["end"][ends], spans["after"][ends] = size, start
        lattice = link(spans, self._labels[spans["entry"]], start, size + 1)
        product = compose(lattice, self._grammar.source, beam=beam or np.inf, keep_steps=True)
        return product, spans["entry"][lattice.arcs["tag"]]

    def hypotheses(self, heard: Machine, beam: float | None) -> Iterator[Hypothesis]:
        """Best first, and each text once."""
        product, entries = self._search(heard, beam)
        if entries.max(initial=-1) < len(self.entries):
            return
        used, places = np.unique(entries, return_inverse=True)
        names: dict[str, int] = {}
        keys = [
            names.setdefault(self.entries[entry].text, len(names))
            if entry < len(self.entries)
            else -1
            for entry in used.tolist()
        ]
        given = set()
        for path in paths(product, np.array(keys)[places]):
            read = [self.entries[entry] for entry in entries[path.arcs][:-1].tolist()]
            text = ("" if self._grammar.of_letters else " ").join(entry.text for entry in read)
            if text not in given:
                given.add(text)
                filled = sum(entry.cost for entry in read)
                spans = float(product.lattice.arcs["cost"][path.arcs].sum(dtype=np.float64))
                yield Hypothesis(
                    text,
                    tuple(entry.token for entry in read),
                    spans - filled + self._channel.offset,
                    float(path.source_costs.sum()) + filled,
                )


class Decoder:
    """Finds the intended strings with the lowest -ln P(observed | intended) - ln P(intended)."""

    def __init__(
        self,
        source: SourceLike,
        *channels: ChannelLike,
        lexicon: Spellings | None = None,
        separator: str | None = None,
        slots: Mapping[str, Slot] | None = None,
    ) -> None:
        """Build the machines, to decode any number of observations.

        Args:
            source: A language model, or any weighted pynini acceptor, over letters or words.
            channels: In order from the intended side. They are composed.
            lexicon: The spellings of each word, such as lists of phonemes. By default a word is
                spelled with its letters, unless the channel has whole words on its intended side.
            separator: What the channel reads between words. By default a space between words
                spelled with their letters, and otherwise nothing.
            slots: What tokens of the source, such as `$CITY` or `<unk>`, stand for: equally likely
                strings, strings with their weights, or a pynini acceptor.
        """
        self._grammar, self._channel, slots = as_grammar(source), cascade(*channels), slots or {}
        if missing := [name for name in slots if name not in self._grammar.tokens]:
            raise FstlmError(
                f"the source has no token {missing[0]!r}; train it on text that has the slot"
            )
        whole = self._of_words = False
        if any(len(symbol) > 1 for symbol in self._channel.symbols()):
            arcs = self._channel.machine("").arcs
            whole, self._of_words = (bool((arcs[s] > END).any()) for s in ("ilabel", "olabel"))
        if separator is None:
            separator = "" if whole or self._grammar.of_letters or lexicon is not None else " "
        self._scheme = Scheme(lexicon, whole, separator)
        words = (token for token in self._grammar.tokens if token not in {*slots, UNKNOWN})
        self._entries = [entry for word in words for entry in self._scheme.word(word)]
        self._slot_decoders: dict[str, Decoder] = {}
        for name, slot in slots.items():
            if is_fst(slot):
                self._slot_decoders[name] = Decoder(slot, self._channel)
            else:
                self._entries += self._scheme.listed(name, slot)
        self._machines = self._build([], set())

    def _build(self, fillings: list[Entry], seen: set[str]) -> _Machines:
        entries, separator = self._entries + fillings, self._scheme.separator
        return _Machines(self._grammar, self._channel, entries, separator, seen)

    def _fillings(self, observed: Observed, beam: float | None) -> list[Entry]:
        """A grammar may be infinite, so it offers its best readings of each run of a few words."""
        if not isinstance(observed, str):
            raise FstlmError(
                "a slot that is a grammar needs text to look in; list its strings instead"
            )
        words, found = observed.split(" "), {}
        runs = {
            " ".join(words[i : i + n]) for i in range(len(words)) for n in range(1, _SLOT_WORDS + 1)
        }
        for (name, decoder), run in itertools.product(self._slot_decoders.items(), sorted(runs)):
            heard, machines = decoder._prepared(run, beam)
            for reading in itertools.islice(machines.hypotheses(heard, beam), _SLOT_READINGS):
                found[name, reading.text] = reading.source_cost
        return [
            e for key, cost in found.items() if key[1] for e in self._scheme.filling(*key, cost)
        ]

    def _prepared(self, observed: Observed, beam: float | None) -> tuple[Machine, _Machines]:
        """The input, and machines that cover its symbols and what its slots may hold."""
        heard, machines = _input(observed, self._of_words), self._machines
        seen = _symbols(heard)
        if self._slot_decoders:
            machines = self._build(self._fillings(observed, beam), seen)
        elif not seen <= machines.symbols:
            machines = self._machines = self._build([], machines.symbols | seen)
        return heard, machines

    def decode(
        self, observed: Observed, n: int = 1, *, beam: float | None = _BEAM
    ) -> list[Hypothesis]:
        """The `n` cheapest distinct intended strings, best first. Case matters.

        Args:
            observed: Text, a list of symbols, or an acyclic pynini lattice. Text is split into
                words if the channel writes whole words.
            beam: How many nats behind the best a path may fall; None searches everything. It is
                doubled, twice at most, while fewer than `n` are found.
        """
        limits.check_count("n", n, 1, limits.NBEST)
        if beam is not None:
            limits.check_range("the beam", beam, 1, 1000)
        heard, machines = self._prepared(observed, beam)
        strange, found = sorted(_symbols(heard) - machines.written), []
        if is_fst(observed) or not strange:
            for width in [None] if beam is None else [beam, 2 * beam, 4 * beam]:
                if len(found := list(itertools.islice(machines.hypotheses(heard, width), n))) == n:
                    break
        if found:
            return found
        remedy = "check that they cover its words" + ", or pass beam=None" * (beam is not None)
        if strange:
            remedy = f"the channel never writes {', '.join(map(repr, strange[:5]))}; add a rule"
        shown = "the observed lattice" if is_fst(observed) else f"{observed!r:.80}"
        raise FstlmError(
            f"nothing that the source allows can come out of the channel as {shown}; {remedy}"
        )


def best_paths(
    observed: Observed,
    channel: ChannelLike | list[ChannelLike] | tuple[ChannelLike, ...],
    source: SourceLike,
    n: int = 1,
    *,
    beam: float | None = _BEAM,
    lexicon: Spellings | None = None,
    separator: str | None = None,
    slots: Mapping[str, Slot] | None = None,
) -> list[Hypothesis]:
    """Decode one observation through a channel, or a cascade of them. See `Decoder`."""
    channels = channel if isinstance(channel, list | tuple) else [channel]
    decoder = Decoder(source, *channels, lexicon=lexicon, separator=separator, slots=slots)
    return decoder.decode(observed, n, beam=beam)
