"""Threads for kernels, which release the GIL. Results never depend on how many there are."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from threading import current_thread, main_thread
from typing import Any

from fstlm.errors import FstlmError

_SLICE = 1 << 18


def cores() -> int:
    """The cores that this process may use, up to the point where memory is the bottleneck."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 16)


def ordered_map[T, R](
    work: Callable[[T], R], items: Iterable[T], threads: int | None = None
) -> Iterator[R]:
    """`map` on a thread pool, reading only a few items ahead of the result last yielded."""
    threads = threads or cores()
    items = iter(items)
    head = list(islice(items, 2 if threads > 1 else 0))
    if len(head) < 2:
        yield from map(work, chain(head, items))
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[R]] = deque()
        for item in chain(head, items):
            pending.append(pool.submit(work, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def slices(size: int, step: int = _SLICE) -> list[slice]:
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]


def for_slices[R](work: Callable[[slice], R], size: int) -> list[R]:
    """Run `work` on consecutive slices of `range(size)`, on all cores."""
    return list(ordered_map(work, slices(size)))


@cache
def _blas() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def serial_blas() -> Iterator[None]:
    """NumPy multiplies matrices on one thread meanwhile, if this is the main thread.

    BLAS's own threads gain nothing on small matrices, and then spin on the cores that ours need.
    Their number is the whole process's, so no other thread may set it.
    """
    libraries = _blas() if current_thread() is main_thread() else []
    before = [(blas, blas.num_threads) for blas in libraries]
    try:
        for blas, _ in before:
            blas.set_num_threads(1)
        yield
    finally:
        for blas, threads in before:
            blas.set_num_threads(threads)


@contextmanager
def cluster_failures() -> Iterator[None]:
    """Turn Dask's errors, such as that for a killed worker, into ours."""
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith("distributed"):
            raise
        raise FstlmError(
            f"a Dask worker or the scheduler was lost ({type(error).__name__}); see the cluster's "
            "logs, and if a worker ran out of memory, give it more or use smaller files"
        ) from error


def on_cluster[T, R](client: Any, work: Callable[[T], R], items: list[T]) -> Iterator[R]:
    """`map` on a Dask client's workers. Files may have changed, so no old result is used again."""
    futures = client.map(work, items, pure=False)

    def results() -> Iterator[R]:
        with cluster_failures():
            yield from (future.result() for future in futures)

    return results()
