"""Choosing the files to correct: those that are named, and the prose files of named folders."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fstlm.errors import FstlmError
from fstlm.files import STANDARD_INPUT, explained, is_compressed, text_codec
from fstlm.markup.kinds import PROSE, kind_by_name

_INSTALLED = frozenset(("node_modules", "site-packages", "__pycache__"))
_ENVIRONMENT_SIGNS = frozenset(("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"))
_SAMPLE_BYTES = 1 << 14


class Patterns(NamedTuple):
    """Lines as in a `.gitignore` in this folder."""

    folder: Path
    spec: Any

    @classmethod
    def of(cls, folder: Path, lines: Sequence[str]) -> list[Patterns]:
        """None or one."""
        if not lines:
            return []
        from pathspec import GitIgnoreSpec

        try:
            return [cls(_absolute(folder), GitIgnoreSpec.from_lines(lines))]
        except ValueError as error:
            raise FstlmError(f"a pattern for {folder} is not valid: {error}") from None

    @classmethod
    def read(cls, folder: Path, file: str = ".gitignore") -> list[Patterns]:
        if not (folder / file).is_file():
            return []
        with explained(folder / file, "read"):
            lines = (folder / file).read_text("utf-8-sig", "surrogateescape").splitlines()
        # As in git, a line that can match nothing is not an error.
        return cls.of(folder, [line for line in lines if line.strip() != "!" and line[-1:] != "\\"])


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _matches(rules: Sequence[Patterns], path: Path, is_folder: bool = False) -> bool:
    """Later rules overrule earlier ones. A path outside a rule's folder is matched by its name."""
    path = _absolute(path) if rules else path
    for folder, spec in reversed(rules):
        name = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
        if (verdict := spec.check_file(name + "/" * is_folder).include) is not None:
            return verdict
    return False


def _ignored_above(folder: Path) -> list[Patterns]:
    """The rules from higher up in its repository. Naming a folder overrules any that ignore it."""
    folder, rules = _absolute(folder), list[Patterns]()
    for above in (folder, *folder.parents):
        rules[:0] = Patterns.read(above) if above != folder else []
        if (above / ".git").exists():
            rules[:0] = Patterns.read(above, ".git/info/exclude")
            return [r for r in rules if r.folder == folder or not _matches([r], folder, True)]
    return []


def _is_prose(path: Path, encoding: str) -> bool:
    """Whether a `.txt` file is mostly words, and not a list with an item on each line."""
    with explained(path, "read"), path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    text = sample.decode(text_codec(encoding), "replace")
    rows = [row for line in text.splitlines() if (row := line.split()) and row[0][0] != "#"]
    tokens = [token.strip('\ufeff.,;:!?()"“”‘’*') for row in rows for token in row]
    tokens = [token for token in tokens if any(map(str.isalnum, token))]
    words = sum(
        token.replace("'", "").replace("’", "").replace("-", "").isalpha() for token in tokens
    )
    is_list = len(rows) > 1 and len(tokens) < 1.5 * len(rows)
    # Text in another encoding is let through, to be refused with the remedy.
    return sample[:2] in (b"\xff\xfe", b"\xfe\xff") or not (
        is_list or 2 * words < len(tokens) or "\0" in text
    )


class Selection:
    """The files that some paths stand for.

    Attributes:
        files: In the order named, and sorted within a folder.
        skipped_files: Not counting those in the `skipped_folders`.
    """

    def __init__(
        self,
        paths: Iterable[Path],
        include: Sequence[Patterns] = (),
        exclude: Sequence[Patterns] = (),
        encoding: str = "utf-8",
    ) -> None:
        self.files: list[Path] = []
        self.skipped_files = self.skipped_folders = 0
        self._include, self._exclude, self._encoding = include, exclude, encoding
        for path in paths:
            if path == Path(STANDARD_INPUT):
                self.files.append(path)
            elif not path.exists():
                raise FstlmError(f"cannot read {path}: there is no such file")
            elif path.is_dir():
                self._walk(path, _ignored_above(path))
            elif _matches(exclude, path):
                self.skipped_files += 1
            else:
                self.files.append(path)

    def _walk(self, folder: Path, ignored: list[Patterns]) -> None:
        ignored = ignored + Patterns.read(folder)
        with explained(folder, "read"):
            paths = sorted(folder.iterdir())
        for path in paths:
            is_folder = path.is_dir()
            unwanted = (
                path.name.startswith(".")
                or path.is_symlink()
                or _matches(ignored, path, is_folder)
                or _matches(self._exclude, path, is_folder)
            )
            if is_folder and not unwanted and not _is_installed(path):
                self._walk(path, ignored)
            elif is_folder:
                self.skipped_folders += 1
            elif not unwanted and path.is_file() and self._is_wanted(path):
                self.files.append(path)
            else:
                self.skipped_files += 1

    def _is_wanted(self, path: Path) -> bool:
        if _matches(self._include, path):
            return True
        kind = None if is_compressed(path) else kind_by_name(path)
        return kind in PROSE and (kind != "text" or _is_prose(path, self._encoding))

    def summary(self) -> str:
        skipped = _counted(self.skipped_files, "file")
        folders = f" and {_counted(self.skipped_folders, 'folder')}" * bool(self.skipped_folders)
        return f"read {_counted(len(self.files), 'file')}, skipped {skipped}{folders}"


def _is_installed(folder: Path) -> bool:
    """Whether a folder is an environment or a cache, or holds other people's packages."""
    return folder.name in _INSTALLED or any((folder / sign).exists() for sign in _ENVIRONMENT_SIGNS)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
