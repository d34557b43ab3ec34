"""Reading xz and bzip2 files of several streams, as `cat` and parallel compressors make them.

Python's own readers stop without a word at padding between streams, or at a damaged later one.
"""

import bz2
import io
import lzma
import re
from collections.abc import Callable
from typing import IO, Any

_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    rb"\xfd7zXZ\0": lzma.LZMADecompressor,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.BZ2Decompressor,
}
_CHUNK = 1 << 16


class _Streams(io.RawIOBase):
    def __init__(self, raw: IO[bytes], decompressor: Callable[[], Any]) -> None:
        self._raw, self._new, self._stream = raw, decompressor, decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        text = b""
        while not text:
            data = b""
            if self._stream.eof:
                data = self._stream.unused_data
                while not (data := data.lstrip(b"\0")):
                    if not (data := self._raw.read(_CHUNK)):
                        return 0
                self._stream = self._new()
            elif self._stream.needs_input and not (data := self._raw.read(_CHUNK)):
                raise EOFError("it ends inside a stream")
            try:
                text = self._stream.decompress(data, len(buffer))
            except OSError as error:  # How bz2 reports bad data.
                raise EOFError(error) from error
        buffer[: len(text)] = text
        return len(text)


def decompressed(raw: Any) -> IO[bytes]:
    """The contents of a buffered stream, whose first bytes say how it is compressed, if at all."""
    from xopen import xopen

    head = raw.peek(10)
    for magic, decompressor in _DECOMPRESSORS.items():
        if re.match(magic, head):
            return io.BufferedReader(_Streams(raw, decompressor))
    return raw if head.startswith(b"BZh") else xopen(raw, "rb", threads=0)
