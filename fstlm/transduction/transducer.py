"""What every transducer that is trained on pairs can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import batched, chain
from typing import Any, NamedTuple, Self

from fstlm import limits, store
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.lm.formats import check_native
from fstlm.parallel import ordered_map
from fstlm.store import Part
from fstlm.text.batches import strings


class Transduction(NamedTuple):
    """One output for an input."""

    text: str
    cost: float
    """The model's weighted sum of -ln p, in nats. Lower is better."""


class Transducer(ABC):
    """A model that rewrites a line of text. A subclass supplies `search` and its saved form."""

    lines_per_task = 16
    """How many lines a thread takes at a time."""

    @abstractmethod
    def search(self, lines: Sequence[str], n: int) -> list[list[Transduction]]:
        """For each line, from 1 to n distinct outputs, best first. Threads call this at once."""

    def check(self, lines: Sequence[str]) -> None:  # noqa: B027
        """Refuse a batch, or warn of what is in it, before any of it is searched."""

    def transduce(self, text: str, n: int = 1) -> list[Transduction]:
        """The n best distinct outputs for one line, best first. There is always at least one."""
        if not isinstance(text, str):
            raise FstlmError(
                f"the input must be a string, not {type(text).__name__}; "
                "for several lines, use transduce_batch"
            )
        return self.transduce_batch([text], n)[0]

    def transduce_batch(
        self, texts: Iterable[str], n: int = 1, *, threads: int | None = None
    ) -> list[list[Transduction]]:
        """`transduce` for each line, on every core unless `threads` says how many."""
        limits.check_count("n", n, 1, limits.NBEST)
        if threads is not None:
            limits.check_count("the number of threads", threads, 1, limits.THREADS)
        lines = strings(texts, "line")
        self.check(lines)
        tasks = batched(lines, self.lines_per_task, strict=False)
        done = ordered_map(lambda task: self.search(task, n), tasks, threads)
        return list(chain.from_iterable(done))

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """What the model is and how it was made, in values that JSON can hold."""

    @abstractmethod
    def to_part(self) -> Part: ...

    @classmethod
    @abstractmethod
    def from_part(cls, part: Part) -> Self:
        """Checks everything that the search relies on, with `store.expect`."""

    def save(self, path: StrPath) -> None:
        """Write the model file atomically. `fstlm.load` opens it."""
        check_native(path, "and run it with fstlm transduce")
        store.save(path, self.to_part())

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_part, (self.to_part(),)
