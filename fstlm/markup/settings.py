"""The settings of `fstlm correct`: `fstlm.toml`, or `[tool.fstlm]` in pyproject.toml."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fstlm.errors import FstlmError, check_choice
from fstlm.files import explained

_KEYS = ("words", "include", "exclude", "threshold", "model")


class Settings(NamedTuple):
    folder: Path
    """Where the settings were found. Their patterns and paths start there."""
    words: Sequence[str] = ()
    word_files: Sequence[Path] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    threshold: float = 0.0
    model: Path | None = None


def find_settings(paths: Sequence[Path]) -> Settings:
    """The nearest settings above all these paths, looking no further than the top of a repository.

    For paths that have none, those of the current folder count.
    """
    common = Path(os.path.commonpath([os.path.abspath(path) for path in paths]))  # noqa: PTH100
    for start in (common, Path.cwd()):
        for folder in (start, *start.parents):
            for file in (folder / "fstlm.toml", folder / "pyproject.toml"):
                if file.is_file() and (table := _table(file)) is not None:
                    return _checked(file, table)
            if (folder / ".git").exists():
                break
    return Settings(Path.cwd())


def read_settings(file: Path) -> Settings:
    return _checked(file, _table(file) or {})


def _table(file: Path) -> Any:
    """None if the file is a pyproject.toml that says nothing of fstlm."""
    with explained(file, "read"):
        data = file.read_bytes()
    shared = file.name == "pyproject.toml"
    if shared and b"fstlm" not in data:
        return None
    import tomllib

    try:
        whole = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeError:
        raise FstlmError(f"{file} is not UTF-8, as TOML must be; save it as that") from None
    except tomllib.TOMLDecodeError as error:
        raise FstlmError(f"{file} is not valid TOML: {error}") from None
    tools = whole.get("tool")
    if isinstance(tools, dict) and "fstlm" in tools:
        return tools["fstlm"]
    return None if shared else whole


def _checked(file: Path, table: Any) -> Settings:
    def strings(key: str) -> list[str]:
        listed = [value] if isinstance(value := table.get(key, []), str) else value
        if not isinstance(listed, list) or not all(isinstance(item, str) for item in listed):
            raise FstlmError(f'{file}: {key} must be a list of strings, such as ["a", "b"]')
        return listed

    if not isinstance(table, dict):
        raise FstlmError(f"{file}: tool.fstlm must be a table, headed [tool.fstlm]")
    for key in table:
        check_choice(f"setting in {file}:", key, _KEYS)
    threshold, model = table.get("threshold", 0.0), table.get("model")
    if type(threshold) not in (int, float) or not 0 <= threshold <= 1:
        raise FstlmError(f"{file}: threshold must be a number from 0 to 1, not {threshold!r}")
    if not isinstance(model, str | None):
        raise FstlmError(f"{file}: model must be the path of a corrector, not {model!r}")
    folder, words = file.absolute().parent, strings("words")
    files = [w for w in words if "/" in w or w.lower().endswith((".txt", ".tsv", ".csv", ".dic"))]
    if isinstance(table.get("words"), str) and (folder / words[0]).is_file():
        files = words
    return Settings(
        folder,
        [word for word in words if word not in files],
        [folder / name for name in files],
        strings("include"),
        strings("exclude"),
        threshold,
        None if model is None else folder / model,
    )
