"""Kernels that are called once for each word, where the call costs more than the work.

Numba unpacks every array of every argument on each call. So a named tuple of arrays is unpacked
once, into a buffer, and each call passes only that buffer's address.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import NativeValue, models, register_model, unbox

from fstlm.jit import kernel

_ROOM = 512
"""In 64-bit words. An array takes seven."""


class _Address(types.CPointer):  # type: ignore[misc]
    """A pointer that Python passes as an int."""


register_model(_Address)(models.PointerModel)


@unbox(_Address)
def _unbox(kind: Any, number: Any, c: Any) -> Any:
    pointer = c.pyapi.long_as_voidptr(number)
    return NativeValue(c.builder.bitcast(pointer, c.context.get_value_type(kind)))


def brief_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel that keeps the GIL, since letting it go would take longer than the kernel does."""
    dispatcher: Any = kernel(function)
    dispatcher.targetoptions["nogil"] = False
    return dispatcher


@brief_kernel
def _store(address: Any, value: Any) -> None:
    address[0] = value


class Pinned:
    """A named tuple that a kernel reads as `address[0]`, for as long as this object lives."""

    def __init__(self, value: tuple[Any, ...]) -> None:
        self._kept = value, (buffer := np.empty(_ROOM, np.int64))
        self._type = _Address(numba.typeof(value))
        self.address: int = buffer.ctypes.data
        self.entry(_store, value)(self.address, value)

    def entry(self, function: Any, *examples: Any) -> Callable[..., Any]:
        """A kernel compiled to take `address`, then arguments of the examples' types."""
        return function.compile((self._type, *map(numba.typeof, examples)))
