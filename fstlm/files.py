"""Reading text and writing files, the same way everywhere."""

import codecs
import io
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, NamedTuple

from fstlm import limits, progress
from fstlm.errors import EncodingError, FstlmError

StrPath = str | os.PathLike[str]

STANDARD_INPUT = "-"
_COMPRESSIONS = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}
_BLOCK = 1 << 21
_NOT_TEXT = {
    rb"Trie Language Model|.{4}Darpa Trigram LM": "a Sphinx binary model; get an ARPA file with "
    "sphinx_lm_convert -i MODEL -o lm.arpa -ofmt arpa",
    rb"PK\x03\x04": "a zip archive or an office document; unpack it, or save it as plain text",
    rb".{257}ustar[\0 ][0 ]": "a tar archive; unpack it, and name the files in it",
    rb"%PDF-\d": "a PDF; take its text out, as with pdftotext",
    rb"version https://git-lfs\S+\r?\noid ": "a Git LFS pointer; fetch the file with git lfs pull",
}


def suffix(path: StrPath) -> str:
    """The suffix that names the format, in lower case: `.arpa` for `lm.ARPA.gz`."""
    path = Path(os.fspath(path).lower())
    return (path.with_suffix("") if is_compressed(path) else path).suffix


def is_compressed(path: StrPath) -> bool:
    """By its name."""
    return Path(path).suffix.lower() in _COMPRESSIONS


def describe(path: StrPath) -> str:
    return "standard input" if os.fspath(path) == STANDARD_INPUT else os.fspath(path)


@contextmanager
def explained(path: StrPath, verb: str) -> Iterator[None]:
    """Turn the system's errors into ours, naming the file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FstlmError(f"cannot {verb} {describe(path)}: {error.strerror or error}") from error


@contextmanager
def open_binary(path: StrPath, *, by_name: bool = False) -> Iterator[IO[bytes]]:
    """Open a file, plain or compressed, or `-` for standard input.

    Args:
        by_name: Decompress only what `write_compressed` would compress again.
    """
    from fstlm.compressed import decompressed

    with explained(path, "read"):
        piped = os.fspath(path) == STANDARD_INPUT
        with nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as raw:
            try:
                packed = not by_name or is_compressed(path)
                yield decompressed(raw) if packed and not raw.isatty() else raw
            except Exception as error:
                # Each decompressor has an error class of its own.
                if not isinstance(error, EOFError) and not _from_decompressor(error):
                    raise
                raise FstlmError(f"{describe(path)} is cut short or damaged: {error}") from error


def _from_decompressor(error: Exception) -> bool:
    return any(name in type(error).__module__ for name in ("zlib", "igzip", "lzma", "zst"))


def text_codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise FstlmError(f"unknown encoding {encoding!r}; try utf-8, cp1252 or utf-16") from None
    return codecs.lookup(encoding).name


def check_decoded(text: str, path: StrPath, line: int, encoding: str) -> None:
    """Refuse text, starting at `line`, in which `surrogateescape` left bytes undecoded."""
    bad = text.find("\0")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            bad = min(bad, error.start) if bad >= 0 else error.start
    if bad >= 0:
        raise undecodable(path, line + text.count("\n", 0, bad), encoding)


def _check_kind(path: StrPath, head: bytes) -> None:
    """Name a file that no encoding would make into the text that is wanted."""
    for magic, kind in _NOT_TEXT.items():
        if re.match(magic, head, re.DOTALL):
            raise FstlmError(f"{describe(path)} is {kind}")


def undecodable(path: StrPath, line: int, encoding: str) -> EncodingError:
    return EncodingError(
        f"{describe(path)}, line {line}: this is not {encoding} text; "
        "if it is text in another encoding, name that with --encoding"
    )


def _whole_lines(raw: IO[bytes], path: StrPath, encoding: str, prompt: bool) -> Iterator[bytes]:
    """UTF-8, as far as the file is text at all."""
    if text_codec(encoding) == "utf-8":
        while block := (raw.read1 if prompt else raw.read)(_BLOCK):  # type: ignore[attr-defined]
            yield block if block.endswith(b"\n") else block + raw.readline(limits.LINE_CHARS)
        return
    stream = io.TextIOWrapper(raw, encoding, "surrogateescape")
    try:
        while text := stream.read(0 if prompt else _BLOCK) + stream.readline(limits.LINE_CHARS):
            yield text.encode(errors="surrogatepass")
    except UnicodeError as error:
        raise undecodable(path, 1, encoding) from error
    finally:
        if not raw.closed:
            stream.detach()


class Block(NamedTuple):
    """Whole lines of a file, each ending in a line feed."""

    path: StrPath
    encoding: str
    line: int
    """The number of the first."""
    data: bytes
    """UTF-8, if the file is in its encoding. `text` finds out."""
    most_lines: int
    """How many there are at most."""

    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            raise undecodable(self.path, self.line_at(error.start), self.encoding) from error

    def line_at(self, offset: int) -> int:
        return self.line + self.data.count(b"\n", 0, offset)


def read_blocks(path: StrPath, encoding: str = "utf-8", *, prompt: bool = False) -> Iterator[Block]:
    """Yield a text file a few megabytes at a time, without its byte-order mark.

    Args:
        prompt: Yield the lines of a pipe as soon as they arrive.
    """
    import numpy as np

    line = 1
    with open_binary(path) as raw, progress.task(f"Reading {describe(path)}") as advance:
        for data in _whole_lines(raw, path, encoding, prompt):
            if line == 1:
                _check_kind(path, data)
            if b"\r" in data:
                data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if (binary := data.find(b"\0")) >= 0:
                raise undecodable(path, line + data.count(b"\n", 0, binary), encoding)
            if not data.endswith(b"\n"):
                if len(data) >= limits.LINE_CHARS:
                    raise FstlmError(
                        f"{describe(path)} has a line of over {limits.LINE_CHARS:,} characters; "
                        "put each sentence on a line of its own"
                    )
                data += b"\n"
            lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
            yield Block(path, encoding, line, data.removeprefix(codecs.BOM_UTF8), lines)
            line += lines
            advance(len(data))


def read_lines(path: StrPath, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Yield (line number, line without its end)."""
    for block in read_blocks(path, encoding):
        yield from enumerate(block.text()[:-1].split("\n"), block.line)


@contextmanager
def write_atomic(path: StrPath, *, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all, and keeps an old one's permissions.

    A symbolic link is followed. Readers that have the old file open or mapped keep seeing it.

    Args:
        durable: Wait for the disk, so that not even a power cut loses both the old and the new.
    """
    with explained(path, "write"):
        if Path(path).exists() and not Path(path).is_file():
            with Path(path).open("wb") as stream:  # A pipe or a device cannot be replaced.
                yield stream
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    with suppress(AttributeError, PermissionError):
                        os.chown(draft, target.stat().st_uid, target.stat().st_gid)
                    shutil.copymode(target, draft)
                yield stream
                if durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def write_compressed(path: StrPath, *, durable: bool = False) -> Iterator[IO[bytes]]:
    """`write_atomic`, compressing if the name ends in .gz, .bz2, .xz or .zst."""
    from xopen import xopen

    kind = _COMPRESSIONS.get(Path(path).suffix.lower())
    with write_atomic(path, durable=durable) as raw:
        packer: AbstractContextManager[IO[bytes]] = nullcontext(raw)
        if kind:
            packer = xopen(raw, "wb", format=kind, threads=0)
        with packer as stream:
            yield stream
