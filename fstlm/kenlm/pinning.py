"""Kernels that are called once for each word, where the call costs more than the work.

Numba unpacks every array of every argument on each call. So a named tuple of arrays is unpacked
once, into a buffer, and each call passes only that buffer's address.
"""

from collections.abc import Callable
from typing import Any, Self

import numba
import numpy as np
from numba import types
from numba.extending import NativeValue, models, register_model, unbox

from fstlm.jit import kernel

_ROOM = 512
"""In 64-bit words. An array takes seven."""


class Address(types.CPointer):  # type: ignore[misc]
    """The type of a pointer that Python passes as an int."""


register_model(Address)(models.PointerModel)


@unbox(Address)
def _unbox(kind: Any, number: Any, c: Any) -> Any:
    pointer = c.pyapi.long_as_voidptr(number)
    return NativeValue(c.builder.bitcast(pointer, c.context.get_value_type(kind)))


def brief_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel that keeps the GIL, since letting it go would take longer than the kernel does.

    It can also be called from C.
    """
    dispatcher: Any = kernel(function)
    dispatcher.targetoptions.update(nogil=False, no_cfunc_wrapper=False)
    return dispatcher


@brief_kernel
def _store(address: Any, value: Any) -> None:
    address[0] = value


class Pinned(int):
    """The address of a named tuple, which a kernel reads as `address[0]` while this object lives.

    Attributes:
        kind: Its Numba type.
        held: What has to live as long: the buffer, the tuple, and anything else that was given.
    """

    kind: Address
    held: tuple[Any, ...]

    def __new__(cls, value: tuple[Any, ...], *held: Any) -> Self:
        buffer = np.empty(_ROOM, np.int64)
        self = super().__new__(cls, buffer.ctypes.data)
        self.kind, self.held = Address(numba.typeof(value)), (buffer, value, *held)
        self.entry(_store, value)(self, value)
        return self

    def entry(self, function: Any, *examples: Any) -> Callable[..., Any]:
        """A kernel compiled to take this address, then arguments of the examples' types."""
        return function.compile((self.kind, *map(numba.typeof, examples)))
