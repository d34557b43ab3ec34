"""Where long jobs report. Silent until a front end sets `display`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Display:
    """Shows nothing. The command line replaces it with one that draws on standard error."""

    @contextmanager
    def task(self, label: str, total: float | None) -> Iterator[Callable[[float], None]]:
        yield lambda amount: None

    @contextmanager
    def compiling(self) -> Iterator[None]:
        """Surrounds the compiling of a kernel that is not in the cache."""
        yield


display = Display()


@contextmanager
def task(label: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Announce a job. Call the value with each amount of `total` that gets done."""
    with display.task(label, total) as advance:
        yield advance
