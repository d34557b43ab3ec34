"""N-gram language models and noisy-channel correction, built from weighted transducers.

Names are imported on first use, so that importing the package loads neither Numba nor pynini.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fstlm.errors import FstlmError as FstlmError
    from fstlm.errors import FstlmWarning as FstlmWarning
    from fstlm.lm.backoff import BackoffModel as BackoffModel
    from fstlm.lm.comparing import compare as compare
    from fstlm.lm.counts import Counts as Counts
    from fstlm.lm.counts import count as count
    from fstlm.lm.loading import load as load
    from fstlm.lm.mixing import mix as mix
    from fstlm.lm.model import LanguageModel as LanguageModel
    from fstlm.lm.normalizing import describe as describe
    from fstlm.lm.plotting import plot_comparison as plot_comparison
    from fstlm.lm.pruning import prune as prune
    from fstlm.lm.training import estimate as estimate
    from fstlm.lm.training import train as train

_MODULES = {
    "BackoffModel": "lm.backoff",
    "Counts": "lm.counts",
    "FstlmError": "errors",
    "FstlmWarning": "errors",
    "LanguageModel": "lm.model",
    "compare": "lm.comparing",
    "count": "lm.counts",
    "describe": "lm.normalizing",
    "estimate": "lm.training",
    "load": "lm.loading",
    "mix": "lm.mixing",
    "plot_comparison": "lm.plotting",
    "prune": "lm.pruning",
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
