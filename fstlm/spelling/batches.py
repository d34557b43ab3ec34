"""Grouping documents into batches of passages, each about as much as one search should take."""

from collections.abc import Iterable, Iterator
from itertools import chain

from fstlm.errors import FstlmError
from fstlm.text.passages import PASSAGE_CHARS, Passage, Splitter

_BATCH_CHARS = 10 * PASSAGE_CHARS
"""A batch searches each distinct token once, so a larger one is quicker, and needs more memory."""


def checked(text: str) -> str:
    if not isinstance(text, str):
        raise FstlmError(f"text must be a str, not {type(text).__name__}; decode it first")
    return text


def batched(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    batch: list[Passage] = []
    size = 0
    for passage in passages:
        batch.append(passage)
        size += len(passage.text) + 1
        if size >= _BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def stream_batches(chunks: Iterable[str], lines: bool) -> Iterator[list[Passage]]:
    """Yield all that each chunk completes before asking for the next.

    Args:
        lines: Whether each line, with its line end, is a document of its own.
    """
    splitter = Splitter()
    for chunk in chunks:
        *ended, rest = checked(chunk).split("\n") if lines else [checked(chunk)]
        complete = chain.from_iterable(splitter.finish(line + "\n") for line in ended)
        yield from batched([*complete, *splitter.feed(rest)])
    yield splitter.finish()
