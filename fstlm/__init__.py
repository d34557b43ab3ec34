"""N-gram language models and noisy-channel correction, built from weighted transducers.

Names are imported on first use, so that importing the package loads neither Numba nor pynini.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fstlm.errors import FstlmError as FstlmError
    from fstlm.errors import FstlmWarning as FstlmWarning
    from fstlm.lm.backoff import BackoffModel as BackoffModel
    from fstlm.lm.loading import load as load
    from fstlm.lm.model import LanguageModel as LanguageModel
    from fstlm.lm.training import train as train

_MODULES = {
    "BackoffModel": "lm.backoff",
    "FstlmError": "errors",
    "FstlmWarning": "errors",
    "LanguageModel": "lm.model",
    "load": "lm.loading",
    "train": "lm.training",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'fstlm' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"fstlm.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
