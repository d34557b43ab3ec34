"""KenLM's Python API over fstlm's models: `from fstlm import kenlm`.

For a library that imports KenLM itself, first set `sys.modules["kenlm"] = kenlm`.
"""

from fstlm.kenlm.model import LoadError, Model
from fstlm.kenlm.values import ARPALoadComplain, Config, FullScoreReturn, LoadMethod, State

LanguageModel = Model
"""KenLM's older name."""

__all__ = [
    "ARPALoadComplain",
    "Config",
    "FullScoreReturn",
    "LanguageModel",
    "LoadError",
    "LoadMethod",
    "Model",
    "State",
]
