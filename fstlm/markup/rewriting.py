"""Putting corrected text in a file's place, without losing anything that the file has gained."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from fstlm.errors import FstlmError
from fstlm.files import explained, write_compressed
from fstlm.markup.documents import encoded, exact_encoding, read_document


def rewrite(path: Path, stretches: Iterable[tuple[str, str]], encoding: str = "utf-8") -> None:
    """Replace a file's text, unless that would change nothing.

    Args:
        stretches: The text that was read from the file, in pieces: each as it was and as it should
            be. If the file no longer holds that text, it is left alone and this is an error.
    """
    read, changed = hashlib.sha256(), False

    def corrected() -> Iterator[str]:
        nonlocal changed
        for before, after in stretches:
            read.update(before.encode())
            changed |= before != after
            yield after

    with explained(path, "write"), ExitStack() as cleanup:
        if not path.is_file():
            raise FstlmError(f"cannot rewrite {path}: it is not an ordinary file")
        target = path.resolve()
        draft = target.with_name(f".{secrets.token_hex(4)}.{path.name[-50:]}")
        cleanup.callback(draft.unlink, missing_ok=True)
        draft.touch(0o600)
        with write_compressed(draft, durable=True) as stream:
            stream.writelines(encoded(corrected(), exact_encoding(path, encoding)))
        if not changed:
            return
        old = target.stat()
        # The superuser may write to anything, but the owner's wish still counts.
        if not old.st_mode & 0o222 or not os.access(target, os.W_OK):
            raise FstlmError(f"{path} is read-only, and was left as it is; make it writable first")
        can_swap = _take_attributes(draft, target) and old.st_nlink == 1
        # All that is slow has been done, so the swap follows this last look at once.
        if _digest(path, encoding) != read.digest() or _version(target.stat()) != _version(old):
            raise FstlmError(
                f"{path} changed while it was being corrected, so it was left alone; run this again"
            )
        if can_swap:
            draft.replace(target)
            return
        # Only writing into the file itself keeps its other names and its owner. Until that has
        # succeeded, the draft stays as a whole copy.
        with target.open("r+b") as file:
            cleanup.pop_all()
            _copy(draft, file, path)
        draft.unlink()


def _digest(path: Path, encoding: str) -> bytes:
    found = hashlib.sha256()
    for piece in read_document(path, encoding):
        found.update(piece.encode())
    return found.digest()


def _copy(draft: Path, file: IO[bytes], path: Path) -> None:
    try:
        with draft.open("rb") as copy:
            shutil.copyfileobj(copy, file)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())
    except OSError as error:
        raise FstlmError(
            f"cannot write {path}: {error.strerror}; its text is in {draft}"
        ) from error


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _take_attributes(draft: Path, target: Path) -> bool:
    """Give the draft the file's owner, mode and extended attributes. Returns whether it could."""
    old, new = target.stat(), draft.stat()
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
        shutil.copystat(target, draft)
    except PermissionError:
        return False
    os.utime(draft)
    return True
