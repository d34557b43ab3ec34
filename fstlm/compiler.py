"""Numba's compiler and cache, fitted to kernels that are built from many small pieces.

This extends classes that Numba does not make public. So pyproject.toml bounds Numba's version, and
tests/test_jit.py checks the fit.
"""

import contextlib
import functools
import gc
import pickle
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import xxhash
from numba import types
from numba.core import caching, codegen, compiler

from fstlm import progress


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """LLVM optimises a kernel once, with all its pieces.

    Numba's earlier rounds serve to remove reference counts, which kernels do not have.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Piece(_Library):
    """It is only ever linked into kernels, so it needs no machine code of its own."""

    @property
    def codegen(self) -> Any:
        """Numba would store the function's environment in that code. Pieces use none."""
        return SimpleNamespace(set_env=lambda name, env: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Compiler(compiler.Compiler):  # type: ignore[misc]
    """The default passes, with a library that does less."""

    def compile_extra(self, function: Any) -> Any:
        kind = _Piece if self.state.flags.no_cpython_wrapper else _Library
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with contextlib.ExitStack() as later:
            if kind is _Library:
                later.enter_context(progress.display.compiling())
            if gc.isenabled():  # Compiling makes millions of objects and little garbage.
                gc.disable()
                later.callback(gc.enable)
            return super().compile_extra(function)


@functools.cache
def _stamp(module: str) -> int:
    """A hash of a module's source, and of every module whose kernels or constants it can reach."""
    digest = xxhash.xxh3_64(Path(sys.modules[module].__file__ or "").read_bytes())
    for name, value in sorted(vars(sys.modules[module]).items()):
        if isinstance(value, int | float):
            digest.update(f"{name}={value}".encode())
        elif hasattr(value, "py_func") and value.py_func.__module__ != module:
            digest.update(str(_stamp(value.py_func.__module__)).encode())
    return digest.intdigest()


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Each entry carries its key and a checksum, since damaged machine code would still run."""

    def save(self, key: Any, data: Any) -> None:
        payload = self._dump(data)
        super().save(key, (key, xxhash.xxh3_64_intdigest(payload), payload))

    def load(self, key: Any) -> Any:
        saved_key, checksum, payload = super().load(key) or (None, 0, b"")
        sound = saved_key == key and checksum == xxhash.xxh3_64_intdigest(payload)
        return pickle.loads(payload) if sound else None


class Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache, which watches only the kernel's own file, made to watch its callees too."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFiles

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        tuples = [t.instance_class.__module__ for t in sig if isinstance(t, types.BaseNamedTuple)]
        stamps = map(_stamp, [__name__, "fstlm.jit", self._py_func.__module__, *tuples])
        return (*super()._index_key(sig, codegen), *stamps)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # Not `load_overload`, which first spends a tenth of a second preparing to compile.
            return self._load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged entry can raise anything.
            with contextlib.suppress(OSError):
                self.flush()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk should cost time, not the result.
            super().save_overload(sig, data)
