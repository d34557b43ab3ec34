"""The general noisy channel: any observation, through any channels, against any source."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fstlm import limits
from fstlm.channel.algebra import cascade
from fstlm.channel.channel import Channel, ChannelLike
from fstlm.decode.agenda import EXACT, Beam
from fstlm.decode.inverse import followed_by, invert
from fstlm.decode.sources import UNKNOWN, SourceLike, as_grammar
from fstlm.decode.spellings import Entry, Scheme, Spellings
from fstlm.decode.unknown import OPENER, Unknown
from fstlm.decode.words import STOP, Observation, Scales, Words
from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.labels import END, Symbols, is_fst, labels_of, machine_of, symbol_of
from fstlm.fst.machine import Machine
from fstlm.fst.paths import paths

if TYPE_CHECKING:
    import pynini

type Observed = Symbols | pynini.Fst
type Slot = Iterable[str] | Mapping[str, float] | pynini.Fst

_BEAM = 16.0
_UNKNOWN_SLACK = 4.0
"""How much dearer than the channel's cheapest reading an unknown word may be. It is less than a
slip of the finger costs, so that a name is not bent to suit the letter model."""
_SLOT_WORDS, _SLOT_READINGS = 6, 3


class Hypothesis(NamedTuple):
    """One intended string. Costs are in nats; the channel's includes the observed lattice's."""

    text: str
    tokens: tuple[str, ...]
    """As the source reads them: a slot has its own name here, and an unknown word is `<unk>`."""
    channel_cost: float
    source_cost: float
    """Before the source's weight."""
    cost: float
    """The channel's cost, plus the source's times its weight, less the bonus for each word."""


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
    """E⁻¹ over the symbols of L and of the input."""

    def __init__(self, words: Words, channel: Channel, seen: set[str]) -> None:
        self._words, alphabet = words, words.lexicon.alphabet
        symbols = [*alphabet.symbols(), *sorted(seen)]
        self.symbols = set(symbols)
        covered = [symbol for symbol in symbols if symbol not in (symbol_of(END), OPENER)]
        machine = _framed(channel.machine(covered), words.between)
        self.written = _symbols(machine)
        labels = np.union1d(machine.arcs["ilabel"], machine.arcs["olabel"])
        self._alphabet = alphabet.extended(labels)
        self._channel = invert(machine, self._alphabet)

    def hypotheses(self, heard: Machine, beam: float | None) -> Iterator[Hypothesis]:
        """Best first, and each text once."""
        words, arcs, start = self._words, heard.arcs, self._channel.start
        letters = self._alphabet.letters(arcs["olabel"])
        observed = Observation(
            len(heard.final), heard.sources(), letters, arcs["cost"], arcs["target"]
        )
        width = EXACT if beam is None else Beam(int(beam**2), words.scales.widened(beam))
        spans = words.spans(observed, self._channel, start, width)
        spans = spans[(spans["entry"] != words.first_filler + 1) | (spans["before"] == start)]
        margin = width.width if words.unknown else np.inf
        found = words.lattice(spans, start, margin, _UNKNOWN_SLACK)
        if found is None:
            return
        product, given = words.compose(found.lattice, width.width), set()
        for path in paths(product, words.keys[found.spans["entry"]]):
            read = words.read(found, path)
            if read.text not in given:
                given.add(read.text)
                cost = read.channel_cost + self._channel.offset
                yield Hypothesis(read.text, read.tokens, cost, read.source_cost, cost + read.scaled)


class Decoder:
    """Finds the intended strings with the lowest -ln P(observed | intended) - ln P(intended)."""

    def __init__(
        self,
        source: SourceLike,
        *channels: ChannelLike,
        lexicon: Spellings | None = None,
        separator: str | None = None,
        slots: Mapping[str, Slot] | None = None,
        unknown_words: bool = True,
        source_weight: float = 1.0,
        word_bonus: float = 0.0,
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
            unknown_words: Let through words that the source lacks, priced by its `<unk>` and a
                letter model. This applies where words are spelled with their letters, and the
                source has `<unk>`, and that is not a slot.
            source_weight: What the source's costs are multiplied by.
            word_bonus: Nats taken off for each word. Below 0 it favours fewer words.
        """
        self._scales = Scales.checked(source_weight, word_bonus)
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
        self._unknown, self._letters = None, set[str]()
        lettered = lexicon is None and not whole and UNKNOWN not in slots
        if unknown_words and lettered and UNKNOWN in self._grammar.tokens:
            known = [entry.text for entry in self._entries]
            self._unknown = Unknown.of(self._grammar, known)
            if not self._grammar.of_letters:
                self._letters = set("".join(known)) | self._channel.symbols()
        self._slot_decoders: dict[str, Decoder] = {}
        for name, slot in slots.items():
            if is_fst(slot):
                self._slot_decoders[name] = Decoder(slot, self._channel, unknown_words=False)
            else:
                self._entries += self._scheme.listed(name, slot)
        self._machines = self._build([], set())

    def _build(self, fillings: list[Entry], seen: set[str]) -> _Machines:
        """Two more entries end the input: after a word, and without any."""
        between, end = self._scheme.separator, symbol_of(END)
        ends = [Entry([end], "", STOP, 0.0), Entry([*between, end], "", STOP, 0.0)]
        entries = self._entries + fillings
        letters = [(s, s) for s in sorted(seen | self._letters) if len(s) == 1 and s != OPENER]
        words = Words(self._grammar, entries, between, ends, self._unknown, letters, self._scales)
        return _Machines(words, self._channel, seen)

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
    **options: Any,
) -> list[Hypothesis]:
    """Decode one observation through a channel, or a cascade. The options are `Decoder`'s."""
    channels = channel if isinstance(channel, list | tuple) else [channel]
    return Decoder(source, *channels, **options).decode(observed, n, beam=beam)
