"""Files to correct: read as a stream, with their byte-order marks and line ends as they are."""

import codecs
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from fstlm.errors import FstlmError
from fstlm.files import (
    STANDARD_INPUT,
    StrPath,
    check_decoded,
    is_compressed,
    open_binary,
    text_codec,
    undecodable,
)

_CHUNK = 3 << 16


def exact_encoding(path: StrPath, encoding: str) -> str:
    """The codec that reads a file's byte-order mark as a character, and so writes it back."""
    codec, piped = text_codec(encoding), str(path) == STANDARD_INPUT
    if codec in ("utf-16", "utf-32") and (piped or Path(path).is_file()):
        with open_binary(path, by_name=True) as stream:
            head = stream.peek(4) if piped else stream.read(4)  # type: ignore[attr-defined]
        for exact in (f"{codec}-le", f"{codec}-be"):
            if head.startswith("\ufeff".encode(exact)):
                return exact
    return codec.removesuffix("-sig")


def read_document(path: StrPath, encoding: str = "utf-8") -> Iterator[str]:
    """Yield a file, or `-` for standard input, in pieces as they arrive."""
    codec = exact_encoding(path, encoding)
    decoder, line = codecs.getincrementaldecoder(codec)("surrogateescape"), 1
    with open_binary(path, by_name=True) as stream:
        while True:
            data = stream.read1(_CHUNK)  # type: ignore[attr-defined]
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                raise undecodable(path, line, encoding) from error
            check_decoded(text, path, line, encoding)
            line += text.count("\n")
            yield text
            if not data:
                return


def text_size(path: Path) -> float:
    """In bytes; infinite for a pipe or a compressed file, which could hold any amount."""
    return path.stat().st_size if path.is_file() and not is_compressed(path) else math.inf


def encoded(pieces: Iterable[str], encoding: str) -> Iterator[bytes]:
    try:
        yield from codecs.iterencode(pieces, text_codec(encoding))
    except UnicodeEncodeError as error:
        raise FstlmError(
            f"a correction needs {error.object[error.start]!r}, which {encoding} cannot hold; "
            "convert the text to UTF-8"
        ) from error
