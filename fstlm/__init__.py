"""N-gram language models and noisy-channel correction, built from weighted transducers.

Names are imported on first use, so that importing the package loads neither Numba nor pynini.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fstlm.version import __version__ as __version__

if TYPE_CHECKING:
    from fstlm import channels as channels
    from fstlm import kenlm as kenlm
    from fstlm.channel.edits import EditModel as EditModel
    from fstlm.decode.decoder import Decoder as Decoder
    from fstlm.decode.decoder import best_paths as best_paths
    from fstlm.errors import FstlmError as FstlmError
    from fstlm.errors import FstlmWarning as FstlmWarning
    from fstlm.fst.drawing import draw as draw
    from fstlm.graphs.folder import write_graphs as write_graphs
    from fstlm.lm.backoff.model import BackoffModel as BackoffModel
    from fstlm.lm.backoff.normalization import describe as describe
    from fstlm.lm.backoff.pruning import prune as prune
    from fstlm.lm.backoff.restriction import restrict as restrict
    from fstlm.lm.classes.model import ClassModel as ClassModel
    from fstlm.lm.classes.training import train_classes as train_classes
    from fstlm.lm.counts.corpus import count as count
    from fstlm.lm.counts.counts import Counts as Counts
    from fstlm.lm.eval.comparison import compare as compare
    from fstlm.lm.eval.plots import plot_comparison as plot_comparison
    from fstlm.lm.grammar.model import GrammarModel as GrammarModel
    from fstlm.lm.grammar.training import train_grammar as train_grammar
    from fstlm.lm.mixture.distillation import distil as distil
    from fstlm.lm.mixture.interpolation import mix as mix
    from fstlm.lm.mixture.model import Mixture as Mixture
    from fstlm.lm.model import LanguageModel as LanguageModel
    from fstlm.lm.neural.embeddings import Embeddings as Embeddings
    from fstlm.lm.neural.model import NeuralModel as NeuralModel
    from fstlm.lm.neural.training import train_neural as train_neural
    from fstlm.lm.smoothing.estimators import estimate as estimate
    from fstlm.lm.smoothing.estimators import train as train
    from fstlm.speech.decoder import CtcDecoder as CtcDecoder
    from fstlm.spelling.corrector import Corrector as Corrector
    from fstlm.spelling.corrector import correct as correct
    from fstlm.spelling.edits import Edit as Edit
    from fstlm.spelling.masked.rescorer import MaskedPass as MaskedPass
    from fstlm.spelling.model.weights import Weights as Weights
    from fstlm.spelling.rescoring import SecondPass as SecondPass
    from fstlm.spelling.train.building import build as build
    from fstlm.spelling.train.evaluation import evaluate as evaluate
    from fstlm.spelling.train.tuning import tune as tune
    from fstlm.text.subwords import learn_subwords as learn_subwords
    from fstlm.transduction.loader import load as load
    from fstlm.transduction.pairs.model import PairModel as PairModel
    from fstlm.transduction.pairs.training import train_pairs as train_pairs
    from fstlm.transduction.transducer import Transducer as Transducer
    from fstlm.transduction.translation.model import Translator as Translator
    from fstlm.transduction.translation.training import train_translation as train_translation

_MODULES = {
    "BackoffModel": "lm.backoff.model",
    "ClassModel": "lm.classes.model",
    "Corrector": "spelling.corrector",
    "Counts": "lm.counts.counts",
    "CtcDecoder": "speech.decoder",
    "Decoder": "decode.decoder",
    "Edit": "spelling.edits",
    "EditModel": "channel.edits",
    "Embeddings": "lm.neural.embeddings",
    "FstlmError": "errors",
    "FstlmWarning": "errors",
    "GrammarModel": "lm.grammar.model",
    "LanguageModel": "lm.model",
    "MaskedPass": "spelling.masked.rescorer",
    "Mixture": "lm.mixture.model",
    "NeuralModel": "lm.neural.model",
    "PairModel": "transduction.pairs.model",
    "SecondPass": "spelling.rescoring",
    "Transducer": "transduction.transducer",
    "Translator": "transduction.translation.model",
    "Weights": "spelling.model.weights",
    "best_paths": "decode.decoder",
    "build": "spelling.train.building",
    "compare": "lm.eval.comparison",
    "correct": "spelling.corrector",
    "count": "lm.counts.corpus",
    "describe": "lm.backoff.normalization",
    "distil": "lm.mixture.distillation",
    "draw": "fst.drawing",
    "estimate": "lm.smoothing.estimators",
    "evaluate": "spelling.train.evaluation",
    "learn_subwords": "text.subwords",
    "load": "transduction.loader",
    "mix": "lm.mixture.interpolation",
    "plot_comparison": "lm.eval.plots",
    "prune": "lm.backoff.pruning",
    "restrict": "lm.backoff.restriction",
    "train": "lm.smoothing.estimators",
    "train_classes": "lm.classes.training",
    "train_grammar": "lm.grammar.training",
    "train_neural": "lm.neural.training",
    "train_pairs": "transduction.pairs.training",
    "train_translation": "transduction.translation.training",
    "tune": "spelling.train.tuning",
    "write_graphs": "graphs.folder",
}

__all__ = [*_MODULES, "channels", "kenlm"]


def __getattr__(name: str) -> Any:
    if name in ("channels", "kenlm"):
        return importlib.import_module(f"fstlm.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'fstlm' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"fstlm.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
