"""Files to correct: read as a stream, with their byte-order marks and line ends as they are."""

import codecs
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from fstlm.errors import FstlmError
from fstlm.files import StrPath, check_decoded, is_compressed, open_binary, text_codec, undecodable

PROSE_SUFFIXES = (".md", ".markdown", ".txt", ".html", ".htm")
_CHUNK = 3 << 16


def read_document(path: StrPath, encoding: str = "utf-8") -> Iterator[str]:
    """Yield a file, or `-` for standard input, in pieces as they arrive."""
    decoder, line = codecs.getincrementaldecoder(text_codec(encoding))("surrogateescape"), 1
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


def documents(paths: Iterable[Path]) -> Iterator[Path]:
    """The paths, with each folder replaced by the prose files in it. Hidden ones are left out."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        found = [
            inner
            for inner in sorted(path.rglob("*"))
            if inner.suffix.lower() in PROSE_SUFFIXES
            and inner.is_file()
            and not any(
                p.startswith(".") or p == "node_modules" for p in inner.relative_to(path).parts
            )
        ]
        if not found:
            raise FstlmError(f"{path} has no {', '.join(PROSE_SUFFIXES)} file; name the files")
        yield from found
