"""Opening a saved model: a transducer, or else a language model."""

from pkgutil import resolve_name
from typing import Any

from fstlm import store
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.lm import loader
from fstlm.transduction.transducer import Transducer

KINDS = {
    "pair_model": "fstlm.transduction.pairs.model:PairModel",
    "translator": "fstlm.transduction.translation.model:Translator",
}
"""The class for each kind of saved part. It is imported only when a file needs it."""


def load_transducer(path: StrPath) -> Transducer:
    """Open a file that `train_pairs` or `train_translation` made."""
    if store.is_model_file(path):
        with store.opened(path) as part:
            if part.kind in KINDS:
                return resolve_name(KINDS[part.kind]).from_part(part)
    raise FstlmError(
        f"{path} is not a transducer; make one with fstlm train-pairs or fstlm train-translation"
    )


def load(path: StrPath, **options: Any) -> Any:
    """Open a model. The file's contents say which kind it is.

    The result is a `Transducer` if `train_pairs` or `train_translation` made the file, and
    otherwise a `LanguageModel`, from a model file, ARPA, or G as OpenFst binary or AT&T text.

    Args:
        options: For a language model: `tokens`, the tokeniser, by default a model file's own and
            otherwise `whitespace`; `symbols`, the symbol table of a G that holds none, by default
            the words.txt beside it; the `encoding` of a text format; and `mmap`, to map a model
            file rather than read it.
    """
    if store.kind_of(path) in KINDS:
        return load_transducer(path)
    return loader.load(path, **options)
