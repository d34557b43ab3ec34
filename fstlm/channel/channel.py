"""What a channel is: anything that compiles to a transducer from intended to typed symbols."""

import string
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.labels import is_fst, machine_of, symbol_of
from fstlm.fst.machine import Machine

if TYPE_CHECKING:
    import pynini


class Channel(ABC):
    """P(typed | intended), as costs: -ln p."""

    @abstractmethod
    def machine(self, alphabet: Iterable[str]) -> Machine:
        """E, from intended to typed labels, over these symbols and the channel's own.

        Symbols come commonest first.
        """

    @abstractmethod
    def symbols(self) -> set[str]:
        """The symbols that the channel itself names."""

    def to_fst(self, alphabet: Iterable[str] = string.ascii_lowercase) -> pynini.Fst:
        """E as a transducer from intended to typed text, with pynini's `utf8` labels.

        Args:
            alphabet: The characters to cover, besides those that the channel itself names.
        """
        return bridge.to_pynini(self.machine(alphabet))


class FixedChannel(Channel):
    """A ready-made transducer. It covers the symbols on its arcs, and no others."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def machine(self, alphabet: Iterable[str]) -> Machine:
        return self._machine

    def symbols(self) -> set[str]:
        labels = np.union1d(self._machine.arcs["ilabel"], self._machine.arcs["olabel"])
        return {symbol_of(label) for label in labels.tolist() if label}


type ChannelLike = Channel | pynini.Fst


def as_channel(channel: ChannelLike) -> Channel:
    if isinstance(channel, Channel):
        return channel
    if not is_fst(channel):
        raise FstlmError(
            f"a channel must be a pynini.Fst or one from fstlm.channels, such as keyboard(), "
            f"not {type(channel).__name__}"
        )
    return FixedChannel(machine_of(channel, "the channel"))
