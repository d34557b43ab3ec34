"""How kernels are compiled and cached, and the machine instructions that they share.

Kernels see only arrays, scalars and named tuples of them. They never allocate: that lets Numba
drop its reference counting, which otherwise dominates tight loops and compile time. They do not
check bounds either, so their callers validate. Read-only arrays are a type of their own to
Numba; `frozen` keeps built and mapped arrays on one compiled signature.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from fstlm.compiler import Cache, Compiler

Array = NDArray[Any]

# Casts for use in kernels. An unsigned index saves Numba's test for a negative one, but must not
# meet a signed number in arithmetic, where the result would be a float.
i64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
u64: Callable[[Any], int] = np.uint64  # type: ignore[assignment]
f64: Callable[[Any], float] = np.float64

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": Compiler,
}
_BYTE, _INT32, _INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first call from Python, cache on disk, and run without the GIL."""
    dispatcher = numba.njit(function, nogil=True, **_OPTIONS)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        dispatcher._cache = Cache(function)
    return dispatcher


def inline[F: Callable[..., Any]](function: F) -> F:
    """A piece of a kernel. It cannot be called from Python."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


def bound[R](function: Callable[..., R], *arguments: Any) -> Callable[[Any], R]:
    """A kernel with all arguments fixed but the last, for which an example is given.

    Calls skip Numba's look at every argument's type, so the last must keep the example's.
    """
    entry = function.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
    return functools.partial(entry, *arguments[:-1])


def frozen(array: Array) -> Array:
    """A contiguous, read-only view."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The address `args[1]` bytes into the array `args[0]`."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _BYTE.as_pointer()), [args[1]])


@intrinsic
def load64(typing: Any, array: Any, offset: Any) -> Any:
    """The eight bytes at a byte offset, aligned or not, as a little-endian int64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.load(builder.bitcast(address, _INT64.as_pointer()), align=1)

    return types.int64(array, types.int64), generate


@intrinsic
def store64(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """The inverse of `load64`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        builder.store(args[2], builder.bitcast(address, _INT64.as_pointer()), align=1)

    return types.void(array, types.int64, types.int64), generate


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start loading the cache line at a byte offset. Any offset is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(ir.VoidType(), [_BYTE.as_pointer(), _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        address = _address(context, builder, signature, args)
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, types.int64), generate


@intrinsic
def popcount(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, sig, args: builder.ctpop(args[0])


@intrinsic
def trailing_zeros(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@intrinsic
def leading_zeros(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctlz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@intrinsic
def as_float(typing: Any, bits: Any) -> Any:
    """The float32 whose bits are the low half of an int64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.trunc(args[0], _INT32), ir.FloatType())

    return types.float32(types.int64), generate


@intrinsic(prefer_literal=True)
def scratch(typing: Any, size: Any, dtype: Any) -> Any:
    """An uninitialised array on the stack, valid until the function that asks for it returns.

    `size` is a constant.
    """
    result = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = context.get_data_type(dtype.dtype)
        width = _INT64(context.get_abi_sizeof(item))
        array = context.make_array(result)(context, builder)
        data = cgutils.alloca_once(builder, item, size=size.literal_value)
        shape = [_INT64(size.literal_value)]
        context.populate_array(
            array, data=data, shape=shape, strides=[width], itemsize=width, meminfo=None
        )
        return array._getvalue()

    return result(size, dtype), generate


@inline
def wrapping_sum(a: int, b: int) -> int:
    """Modulo 2**64. Signed arithmetic that overflows is undefined, and LLVM acts on that."""
    return i64(u64(a) + u64(b))


@inline
def wrapping_product(a: int, b: int) -> int:
    return i64(u64(a) * u64(b))


@inline
def scramble(key: int) -> int:
    """A 64-bit hash whose low bits depend on every bit of the key."""
    key = wrapping_product(key ^ (key >> 32), 0x2545F4914F6CDD1D)
    return key ^ (key >> 29)
