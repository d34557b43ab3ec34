"""The small objects that go into and come out of a `Model`."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, NoReturn


@dataclass(slots=True, order=True, unsafe_hash=True)
class State:
    """The words so far, as far as they matter to the model that wrote it. A new one is empty.

    States can be compared, hashed and copied. Equal states have equal futures.
    """

    _value: Any = 0

    def __copy__(self) -> State:
        return State(self._value)

    def __deepcopy__(self, memo: Any) -> State:
        return State(self._value)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a State holds only in the process that wrote it, so it cannot be pickled")


class FullScoreReturn(NamedTuple):
    log_prob: float
    """log10."""
    ngram_length: int
    """The order of the n-gram that gave the score."""
    oov: bool
    """Whether the model lacks the word."""


class LoadMethod(IntEnum):
    LAZY = 0
    POPULATE_OR_LAZY = 1
    POPULATE_OR_READ = 2
    READ = 3
    PARALLEL_READ = 4


class ARPALoadComplain(IntEnum):
    ALL = 0
    EXPENSIVE = 1
    NONE = 2


@dataclass(slots=True)
class Config:
    """The two lazy load methods map a binary file. The other settings have no effect."""

    load_method: int = LoadMethod.POPULATE_OR_READ
    show_progress: bool = True
    arpa_complain: int = ARPALoadComplain.ALL
