"""Large arrays that stay within a memory budget.

An array that does not fit is mapped from a nameless file in the temporary folder, so the system
can write it out and take the memory back. The code that uses it cannot tell the difference.
"""

import contextlib
import ctypes
import math
import mmap
import os
import re
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fstlm import limits
from fstlm.errors import FstlmError

_SMALL, _SHARED_FILE = 1 << 18, 1 << 27
_SHARE = 0.3
"""Of the budget, for these arrays. The rest is for the interpreter, the vocabulary and buffers."""

_lock = threading.RLock()
_held = _shared_used = 0
_shared: Callable[[], NDArray[np.uint8] | None] = lambda: None  # noqa: E731
_budgets: list[float] = []


def parse_size(size: int | str) -> int:
    """Bytes, from a number of them or from text such as 500M, 2G or 1.5GB."""
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([KMGT]?)I?B?\s*", str(size).upper())
    value = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")) if match else 0
    if value < limits.LEAST_MEMORY:
        least = limits.LEAST_MEMORY >> 20
        raise FstlmError(
            f"cannot work in memory {size!r}; give a size such as 2G, at least {least}M"
        )
    return value


def _machine_memory() -> float:
    """What the machine has, or its container allows; infinite where that cannot be told."""
    sizes = [math.inf]
    with contextlib.suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes)


_DEFAULT = 0.8 * _machine_memory()


def budget() -> float:
    return min(_budgets, default=_DEFAULT)


@contextlib.contextmanager
def limited(memory: int | str | None) -> Iterator[None]:
    """Work within this much memory. The budget is the whole process's, and the lowest holds."""
    size = budget() if memory is None else parse_size(memory)
    _budgets.append(size)
    try:
        yield
    finally:
        _budgets.remove(size)


def _release(size: int) -> None:
    global _held
    with _lock:
        _held -= size


def _mapped(size: int) -> mmap.mmap:
    try:
        with tempfile.TemporaryFile() as file:
            file.truncate(size)
            if hasattr(os, "posix_fallocate"):  # Otherwise a full disk would be a crash, later.
                os.posix_fallocate(file.fileno(), 0, size)
            return mmap.mmap(file.fileno(), size)
    except OSError as error:
        raise FstlmError(
            f"cannot spill {size >> 20:,} MB to {tempfile.gettempdir()}: {error.strerror}; "
            "set TMPDIR to a larger disk, or raise --memory"
        ) from error


def _spilled(size: int) -> NDArray[np.uint8]:
    """Small arrays share a file, since a process may have only so many open."""
    global _shared, _shared_used
    if size > _SHARED_FILE // 4:
        return np.frombuffer(_mapped(size), np.uint8)
    with _lock:
        whole = _shared()
        if whole is None or _shared_used + size > _SHARED_FILE:
            whole = np.frombuffer(_mapped(_SHARED_FILE), np.uint8)
            _shared, _shared_used = weakref.ref(whole), 0
        start, _shared_used = _shared_used, _shared_used + size + -size % 64
        return whole[start : start + size]


def _own_pages(size: int) -> NDArray[np.uint8]:
    """Memory that goes back to the system when it is freed, where `malloc` would keep it."""
    try:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError from error
    with contextlib.suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)


def zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """`np.zeros`, whose fresh pages cost no more than those of `np.empty`."""
    global _held
    size = int(count) * np.dtype(dtype).itemsize
    if size < _SMALL:
        return np.zeros(count, dtype)
    with _lock:
        if fits := _held + size <= _SHARE * budget():
            _held += size
    if not fits:
        return _spilled(size).view(dtype)
    array = _own_pages(size)
    weakref.finalize(array, _release, size)
    return array.view(dtype)


def give_back() -> None:
    """Have glibc return the freed scratch arrays that its threads still hold."""
    with contextlib.suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def copy(array: NDArray[Any]) -> NDArray[Any]:
    return concatenate([array])


def concatenate(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return np.concatenate(arrays, out=zeros(sum(map(len, arrays)), arrays[0].dtype))
