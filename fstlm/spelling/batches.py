"""Grouping passages into batches, each about as much as one search should take."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from fstlm.markup import PASSAGE_CHARS, Passage

_BATCH_CHARS = 10 * PASSAGE_CHARS
"""A batch searches each distinct token once, so a larger one is quicker, and needs more memory."""


def size_of(passage: Passage) -> int:
    return len(passage.text)


def batched[T](passages: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """For passages that arrive one by one."""
    batch: list[T] = []
    total = 0
    for passage in passages:
        batch.append(passage)
        total += size(passage) + 1
        if total >= _BATCH_CHARS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def batch_slices(texts: Sequence[str]) -> list[slice]:
    """For passages that are all at hand."""
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    starts = np.flatnonzero(np.diff(ends // _BATCH_CHARS, prepend=-1)).tolist()
    return [slice(*pair) for pair in zip(starts, [*starts[1:], None], strict=False)]
