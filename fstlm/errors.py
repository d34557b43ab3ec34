"""The package's exceptions and its warning category."""

import importlib
import warnings
from collections.abc import Iterable
from typing import Any


class FstlmError(Exception):
    """Bad input or a missing dependency. The message says what, where, and what to do."""


class EncodingError(FstlmError):
    """A file is not text in the encoding that it was read in."""


class FstlmWarning(UserWarning):
    """A fallback was taken, or a choice was made on the caller's behalf."""


def warn(message: str) -> None:
    warnings.warn(message, FstlmWarning, stacklevel=3)


def require(module: str, remedy: str) -> Any:
    """Import an optional dependency, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FstlmError(f"this needs {module}, which is not installed; {remedy}") from error


def require_extra(module: str, extra: str) -> Any:
    """Import a dependency that comes with one of the package's extras."""
    return require(module, f'install the {extra} extra: pip install ".[{extra}]" in the checkout')


def check_choice(what: str, value: str, choices: Iterable[str]) -> None:
    if value not in (names := list(choices)):
        raise FstlmError(f"unknown {what} {value!r}; choose from {', '.join(names)}")
