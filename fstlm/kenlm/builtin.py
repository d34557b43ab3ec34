"""`BaseScore` as a built-in function, compiled against CPython's stable C API.

Decoders call it for every word that they consider, and a Python method around the kernel would
cost five times what the kernel does. This does only the usual call: three arguments by position,
all of them right. It hands any other call to the Python method, which also raises the errors.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

from numba.extending import intrinsic
from numba.types import ExternalFunction, float64, int32, int64, intp, none

from fstlm.jit import inline
from fstlm.kenlm.pinning import Address, Pinned, brief_kernel
from fstlm.kenlm.scorers import score_word
from fstlm.text.vocabulary import UNK

# An `intp` is an object's address, or 0 after an error.
_call = ExternalFunction("PyObject_Vectorcall", intp(intp, Address(intp), intp, intp))
_clear_error = ExternalFunction("PyErr_Clear", none())
_get_attribute = ExternalFunction("PyObject_GetAttr", intp(intp, intp))
_get_item = ExternalFunction("PyDict_GetItemWithError", intp(intp, intp))  # A borrowed reference.
_int_value = ExternalFunction("PyLong_AsSsize_t", intp(intp))
_new_float = ExternalFunction("PyFloat_FromDouble", intp(float64))
_new_int = ExternalFunction("PyLong_FromSsize_t", intp(int64))
_release = ExternalFunction("Py_DecRef", none(intp))
_set_attribute = ExternalFunction("PyObject_SetAttr", int32(intp, intp, intp))
_str_length = ExternalFunction("PyUnicode_GetLength", intp(intp))

_FASTCALL_WITH_KEYWORDS = 0x82


class _Definition(ctypes.Structure):
    """CPython's PyMethodDef."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


@intrinsic
def _pinned(typing: Any, owner: Any) -> Any:
    """The address that a `Pinned` object stands for, given the address of that object."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        api = context.get_python_api(builder)
        address = api.long_as_voidptr(builder.bitcast(args[0], api.pyobj))
        return builder.bitcast(address, args[0].type)

    return owner(owner), generate


@inline
def _state_of(holder: int, attribute: int) -> int:
    """-1 if it is not a State that holds an int."""
    value = _get_attribute(holder, attribute)
    state = _int_value(value) if value else -1
    _release(value)
    return state


@brief_kernel
def _base_score(owner: Any, arguments: Any, count: int, keywords: int) -> int:
    address = _pinned(owner)
    parts, state, word = address[0], -1, UNK
    if count == 3 and not keywords and _str_length(arguments[1]) >= 0:
        number = _get_item(parts.numbers, arguments[1])
        word = _int_value(number) if number else UNK
        state = _state_of(arguments[0], parts.attribute)
    if not 0 <= state < parts.states:
        _clear_error()
        return _call(parts.fallback, arguments, count, keywords)
    logp, state, _ = score_word(address, state, word)
    value = _new_int(state)
    failed = not value or _set_attribute(arguments[2], parts.attribute, value) < 0
    _release(value)
    return 0 if failed else _new_float(logp)


@cache
def _definition(kind: Address) -> _Definition:
    """Never freed, since a built-in function reads it until the end of its own destruction."""
    dispatcher: Any = _base_score
    dispatcher.compile(signature := (kind, Address(intp), intp, intp))
    compiled = dispatcher.overloads[signature]
    function = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_cfunc_wrapper_name)
    doc = b"BaseScore($self, in_state, word, out_state)\n--\n\nSee `Model.BaseScore`."
    return _Definition(b"BaseScore", function, _FASTCALL_WITH_KEYWORDS, doc)


def base_score(pinned: Pinned) -> Callable[..., float]:
    """The function for a model, which it keeps alive."""
    pointer, python_object = ctypes.c_void_p, ctypes.py_object
    prototype = ctypes.PYFUNCTYPE(python_object, pointer, python_object, pointer)
    new_function = prototype(("PyCFunction_NewEx", ctypes.pythonapi))
    return new_function(ctypes.addressof(_definition(pinned.kind)), pinned, None)
