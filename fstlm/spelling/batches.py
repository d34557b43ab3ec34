"""Grouping documents into batches of passages, each about as much as one search should take."""

from collections.abc import Iterable, Iterator

from fstlm.errors import FstlmError
from fstlm.markup import PASSAGE_CHARS, Passage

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
