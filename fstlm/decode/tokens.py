"""Searching running text a token at a time, so that each distinct token is searched only once.

This is only a cache. A token's *reading* is the search from its start to the space after it: the
spans that it finds, and the hypotheses that are unfinished there. Those are then continued over
the real text, which finds the words that span several tokens.
"""

import math
import string
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fstlm.channel.channel import Channel
from fstlm.decode import typed
from fstlm.decode.agenda import Beam
from fstlm.decode.inverse import invert, looped
from fstlm.decode.lexicon import Lexicon
from fstlm.decode.readings import Readings, join, place, sift
from fstlm.decode.search import search, starting_at
from fstlm.fst.labels import SPACE, labels_of
from fstlm.fst.machine import Machine
from fstlm.jit import Array
from fstlm.text.scanning import NEWLINE

_KEYBOARDS = (
    string.ascii_lowercase,
    "абвгдежзийклмнопрстуфхцчшщъыьэюя",
    "αβγδεζηθικλμνξοπρςστυφχψω",
)
"""Whoever writes some of these letters can hit the rest, even if a small lexicon lacks them."""


@dataclass(frozen=True)
class Effort:
    """How hard to search. Margins are in nats, over the best reading without context."""

    scout: Beam
    """A first, narrow pass, whose result bounds the second."""
    beam: Beam
    margin: float
    carried: int
    """How many unfinished hypotheses go on into the next token."""
    onward: Beam
    onward_margin: float
    """Added to the margin for a word that spans tokens."""
    context: float
    """The beam of the composition with G."""
    fit: float = 0.0
    """How much of what context already gives a typed word is taken off its margin."""
    doubt: float = -math.inf
    """How much doubt the scout has to leave about a token for it to get the whole beam."""


_EDGE_SLACK = 12.0
"""An unfinished word will also account for the next token, so it may cost more."""


class Tokens(NamedTuple):
    letters: Array
    starts: Array
    """Where each token starts, and where the last ends."""


class TokenSearch:
    """A channel and a lexicon whose spellings end in a space.

    The channel may start afresh after any space, so one that knows only single words will do.
    """

    def __init__(self, machine: Machine, lexicon: Lexicon) -> None:
        """`machine` is a channel that returns to its start between words."""
        self.machine, self.lexicon = machine, lexicon
        labels = np.union1d(machine.arcs["ilabel"], machine.arcs["olabel"])
        self._alphabet = lexicon.alphabet.extended(labels)
        self._space = int(self._alphabet.letters(np.array(SPACE)))
        self.channel = invert(machine, self._alphabet)

    @classmethod
    def of(cls, channel: Channel, lexicon: Lexicon, symbols: Iterable[str] = ()) -> TokenSearch:
        """Compile a channel over the lexicon's letters, and any more that may be typed."""
        listed = [*lexicon.alphabet.symbols(), *symbols]
        listed += "".join(keys for keys in _KEYBOARDS if not set(keys).isdisjoint(listed))
        return cls(looped(channel.machine(dict.fromkeys(listed)), SPACE), lexicon)

    def tokens(self, lines: str) -> Tokens:
        """From text in which a line feed follows each token."""
        labels = labels_of(lines)
        starts = np.concatenate(([0], np.flatnonzero(labels == NEWLINE) + 1))
        return Tokens(self._alphabet.letters(labels), starts)

    def read(self, tokens: Tokens, known: Array, effort: Effort) -> Readings:
        """Search each token alone.

        Args:
            known: For each, the score of a reading that the caller already has.
        """
        known = self.read_once(tokens, known, effort.scout, 0.0, 0).best
        return self.read_once(tokens, known, effort.beam, effort.margin, effort.carried)

    def read_once(
        self,
        tokens: Tokens,
        known: Array,
        beam: Beam,
        margin: float,
        carried: int,
        halvings: Array | int = 0,
    ) -> Readings:
        """One pass of `read`. `halvings` says how often to halve the beam for each token."""
        starts = tokens.starts + np.arange(len(tokens.starts))
        bounds = typed.Bounds(known + margin, np.full(len(known), halvings, np.uint8))
        home, trie, slack = self.channel.start, self.lexicon.trie, _EDGE_SLACK * (carried > 0)
        found = search(
            lambda: typed.from_tokens(*tokens, bounds, self._space, edge_slack=slack),
            self.channel,
            trie,
            starting_at(starts[:-1], home),
            beam,
        )
        return sift(found, starts, trie.priors, home, known, margin, carried)

    def spans(
        self,
        tokens: Tokens,
        stores: tuple[Readings, ...],
        picks: Array,
        joined: Array,
        margins: Array,
        effort: Effort,
    ) -> Array:
        """All the spans of a text.

        Args:
            stores: Readings, numbered through one after another.
            picks: The number of each token's reading, or -1 if it is not to be searched.
            joined: For each token, whether a word may run into it from the one before.
            margins: For each token, how far behind its best a reading may be.
        """
        spans, seeds, ceilings = place(
            stores, picks, joined, tokens.starts, (margins, effort.onward_margin)
        )
        if not len(seeds):
            return spans
        bounds = typed.Bounds(ceilings, np.zeros(len(ceilings), np.uint8))
        onward = search(
            lambda: typed.from_tokens(*tokens, bounds, self._space),
            self.channel,
            self.lexicon.trie,
            seeds,
            effort.onward,
        ).spans
        return join(spans, onward[onward["start"] < onward["end"]])
