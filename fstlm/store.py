"""The model file: named, nested parts of typed arrays, with a checksum.

The layout is safetensors': an 8-byte header length, a JSON header, then the arrays. It is
written here because that library cannot map arrays in place, and has no checksum.
"""

import json
import math
import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import DTypeLike, NDArray

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.files import StrPath, explained, write_atomic
from fstlm.version import __version__

VERSION = 2

_MAGIC = b'{"__metadata__":{"format":"fstlm","checksum":"'
_CHECKSUM = slice(8 + len(_MAGIC), 8 + len(_MAGIC) + 32)
_DTYPES = {
    f"{kind.upper()}{8 * size}": np.dtype(f"<{kind}{size}")
    for kind, sizes in {"u": (1, 2, 4, 8), "i": (1, 2, 4, 8), "f": (2, 4, 8)}.items()
    for size in sizes
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


def _nothing() -> None:
    pass


class Origin(NamedTuple):
    path: Path
    checksum: bytes
    mapped: bool

    def is_current(self) -> bool:
        """Whether the path still leads to a file with this checksum."""
        try:
            with self.path.open("rb") as stream:
                return stream.read(_CHECKSUM.stop)[_CHECKSUM] == self.checksum
        except OSError:
            return False


@dataclass
class Part:
    """One object in a file: its kind, settings that JSON can hold, arrays, and further parts."""

    kind: str
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)
    origin: Origin | None = None
    """For the root of a file that was opened."""
    release: Callable[[], None] = _nothing
    """Lets go of the pages of a mapped file. They come back when next used."""

    def array(self, name: str, dtype: DTypeLike, ndim: int = 1) -> NDArray[Any]:
        """An array that must have this type."""
        array = self.arrays[name]
        expect(array.dtype == dtype and array.ndim == ndim, f"{name} has the wrong type")
        array.flags.writeable = False
        return array


def expect(condition: Any, problem: str) -> None:
    """Check something that kernels rely on. Inside `opened`, a failure names the file."""
    if not condition:
        raise ValueError(problem)


def _outline(part: Part, prefix: str, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    arrays.update({prefix + name: np.ascontiguousarray(a) for name, a in part.arrays.items()})
    parts = {name: _outline(p, f"{prefix}{name}/", arrays) for name, p in part.parts.items()}
    return {"kind": part.kind, "settings": part.settings, "parts": parts}


def _assemble(outline: dict[str, Any], prefix: str, arrays: dict[str, NDArray[Any]]) -> Part:
    own = {k[len(prefix) :]: a for k, a in arrays.items() if k[: k.rfind("/") + 1] == prefix}
    parts = {name: _assemble(o, f"{prefix}{name}/", arrays) for name, o in outline["parts"].items()}
    return Part(outline["kind"], outline["settings"], own, parts)


def _checksum(head: Any, *rest: Any) -> bytes:
    """Of every byte but the checksum's own."""
    digest = xxhash.xxh3_128(head[: _CHECKSUM.start])
    for piece in (head[_CHECKSUM.stop :], *rest):
        digest.update(piece)
    return digest.hexdigest().encode()


def save(path: StrPath, root: Part) -> None:
    arrays: dict[str, NDArray[Any]] = {}
    about = {
        "format": "fstlm",
        "checksum": "0" * 32,
        "version": str(VERSION),
        "written_by": f"fstlm {__version__}",
        "root": json.dumps(_outline(root, "", arrays)),
    }
    header: dict[str, Any] = {"__metadata__": about}
    body, offset = [], 0
    # Widest items first, so that every array is aligned without padding.
    for name, array in sorted(arrays.items(), key=lambda item: -item[1].itemsize):
        span = [offset, offset := offset + array.nbytes]
        header[name] = {
            "dtype": _DTYPE_NAMES[array.dtype],
            "shape": array.shape,
            "data_offsets": span,
        }
        body.append(array.reshape(-1).view(np.uint8).data)
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(len(text) + 8) % 64)
    head = bytearray(len(text).to_bytes(8, "little") + text)
    head[_CHECKSUM] = _checksum(head, *body)
    with write_atomic(path) as stream:
        stream.writelines([head, *body])


def is_model_file(path: StrPath) -> bool:
    with explained(path, "read"):
        if Path(path).is_fifo():  # Looking would eat the start of the pipe.
            return False
        with Path(path).open("rb") as stream:
            return stream.read(_CHECKSUM.start)[8:] == _MAGIC


def _parse(path: StrPath, data: memoryview) -> Part:
    start = 8 + int.from_bytes(data[:8], "little")
    expect(start <= len(data), "it is cut short")
    header = json.loads(bytes(data[8:start]))
    about = header.pop("__metadata__")
    size = max((entry["data_offsets"][1] for entry in header.values()), default=0)
    expect(start + size <= len(data), "it is cut short")
    expect(_checksum(data) == data[_CHECKSUM], "its checksum does not match")
    if int(about["version"]) > VERSION:
        raise FstlmError(
            f"{path} has format version {about['version']}, and this fstlm reads up to "
            f"{VERSION}; upgrade fstlm"
        )
    arrays = {}
    for name, entry in header.items():
        count, offset = math.prod(entry["shape"]), start + entry["data_offsets"][0]
        array = np.frombuffer(data, _DTYPES[entry["dtype"]], count, offset)
        arrays[name] = array.reshape(entry["shape"])
    root = _assemble(json.loads(about["root"]), "", arrays)
    mapped = isinstance(data.obj, mmap.mmap)
    root.origin = Origin(Path(path).resolve(), bytes(data[_CHECKSUM]), mapped)
    if mapped and hasattr(mmap, "MADV_DONTNEED"):
        root.release = partial(data.obj.madvise, mmap.MADV_DONTNEED)  # type: ignore[attr-defined]
    root.release()
    return root


def contents(path: StrPath, mapped: bool) -> memoryview:
    """A file's bytes, read-only. See `opened` for when they are mapped."""
    with explained(path, "read"), Path(path).open("rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        if mapped or size > limits.MAPPED_BYTES:
            return memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
        data = np.empty(size, np.uint8).data  # NumPy asks for large pages, which fill sooner.
        return data[: stream.readinto(data)].toreadonly()


@contextmanager
def opened(path: StrPath, *, mapped: bool = False) -> Iterator[Part]:
    """Read a file and yield its root, whose read-only arrays stay valid after the block.

    Whatever is found missing or inconsistent inside the block is reported as damage.

    Args:
        mapped: Share the file's pages, as is done anyway above `limits.MAPPED_BYTES`. Writing
            into a mapped file, as `cp` does, changes the answers or ends the process.
    """
    if not is_model_file(path):
        raise FstlmError(f"{path} is not an fstlm model file; make one with fstlm train or build")
    data = contents(path, mapped)
    try:
        yield _parse(path, data)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise FstlmError(f"{path} is damaged ({error}); copy or build it again") from error


@lru_cache(8)
def reopened[T](origin: Origin, read: Callable[[Part], T]) -> T:
    """What `read` makes of a file that another process has open. It is read once in each."""
    with opened(origin.path, mapped=origin.mapped) as root:
        if not root.origin or root.origin.checksum != origin.checksum:
            raise FstlmError(f"{origin.path} has changed since it was loaded; load it again")
        return read(root)


def kind_of(path: StrPath) -> str | None:
    """The kind of a model file's root, or None for any other file."""
    if not is_model_file(path):
        return None
    with explained(path, "read"), Path(path).open("rb") as stream:
        size = min(int.from_bytes(stream.read(8), "little"), Path(path).stat().st_size)
        with suppress(ValueError, LookupError, TypeError):
            return json.loads(json.loads(stream.read(size))["__metadata__"]["root"])["kind"]
    with opened(path) as root:  # This says how it is damaged.
        return root.kind
