"""Opening a language model in any format."""

from functools import partial
from pathlib import Path

from fstlm import store
from fstlm.errors import FstlmError
from fstlm.files import StrPath, open_binary, text_codec
from fstlm.fst import binary
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.classes.model import ClassModel
from fstlm.lm.formats.arpa_reader import read_arpa
from fstlm.lm.formats.att_reader import looks_like_att, read_att
from fstlm.lm.formats.fst_reader import read_model
from fstlm.lm.mixture.model import Mixture
from fstlm.lm.model import LanguageModel
from fstlm.lm.neural.model import NeuralModel
from fstlm.lm.probing import layout
from fstlm.lm.probing.model import ProbingModel, read_probing
from fstlm.store import Part
from fstlm.text.tokenizers import Tokenizer, get_tokenizer


def model_from_part(part: Part) -> LanguageModel:
    if part.kind == "backoff":
        return BackoffModel.from_part(part)
    if part.kind == "classes":
        return ClassModel.from_part(part)
    if part.kind == "neural":
        return NeuralModel.from_part(part)
    if part.kind == "probing":
        return ProbingModel.from_part(part)
    if part.kind == "mixture":
        return Mixture.from_part(part, model_from_part)
    if part.kind in ("corrector", "checkpoint"):
        return model_from_part(part.parts["lm"])
    raise FstlmError(f"this file holds {part.kind!r}, which is not a language model")


def _mapped(root: Part) -> LanguageModel:
    model = model_from_part(root)
    model.reopen = partial(store.reopened, root.origin, _mapped)
    return model


def _retokenized(model: LanguageModel, tokens: str | Tokenizer) -> LanguageModel:
    model.tokenizer = get_tokenizer(tokens)
    return model


def _head(path: StrPath) -> bytes:
    """The start of a file. A pipe cannot be read twice, so it shows nothing and has to be ARPA."""
    if not Path(path).is_file():
        return b""
    with open_binary(path) as stream:
        return stream.read(1 << 16)


def load(
    path: StrPath,
    *,
    tokens: str | Tokenizer | None = None,
    symbols: StrPath | None = None,
    encoding: str = "utf-8",
) -> LanguageModel:
    """Open a model file, ARPA, a KenLM binary, or G as OpenFst binary or AT&T text.

    Its contents say which it is. A model file or KenLM binary is memory-mapped, and all but the
    model file may be compressed. From a corrector's file or a checkpoint, this takes the language
    model. G may be in OpenGrm's layout or in Kaldi's.

    Args:
        tokens: The tokeniser. By default a model file's own, and `whitespace` for other formats.
        symbols: The symbol table of a G that holds none. By default, the words.txt beside it.
    """
    if store.is_model_file(path):
        with store.opened(path) as part:
            return _mapped(part) if tokens is None else _retokenized(model_from_part(part), tokens)
    tokenizer, head = get_tokenizer(tokens or "whitespace"), _head(path)
    if head.startswith(layout.MAGIC):
        return read_probing(path, tokenizer, encoding)
    if head.startswith(binary.MAGIC):
        origin, (vocabulary, columns) = "OpenFst", read_model(path, binary.read(path), symbols)
    elif looks_like_att(head.decode(text_codec(encoding), "replace")):
        origin, (vocabulary, columns) = "AT&T", read_model(path, read_att(path, encoding), symbols)
    else:
        origin, (vocabulary, columns) = "ARPA", read_arpa(path, encoding)
    return BackoffModel(vocabulary, tokenizer, {"imported_from": origin}, columns)
