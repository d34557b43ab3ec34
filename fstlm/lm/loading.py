"""Opening a language model in any format."""

from fstlm import store
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.lm.backoff import BackoffModel
from fstlm.lm.formats.arpa_reader import read_arpa
from fstlm.lm.model import LanguageModel
from fstlm.store import Part
from fstlm.text.tokenizers import Tokenizer, get_tokenizer


def model_from_part(part: Part) -> LanguageModel:
    if part.kind == "backoff":
        return BackoffModel.from_part(part)
    if part.kind == "corrector":
        return model_from_part(part.parts["lm"])
    raise FstlmError(f"this file holds {part.kind!r}, which is not a language model")


def load(
    path: StrPath, *, tokens: str | Tokenizer | None = None, encoding: str = "utf-8"
) -> LanguageModel:
    """Open a model file or an ARPA file, plain or compressed. Its contents say which it is.

    A model file is memory-mapped. From a corrector's file, this takes the language model.

    Args:
        tokens: The tokeniser. By default a model file's own, and `whitespace` for other formats.
    """
    if store.is_model_file(path):
        with store.opened(path) as part:
            model = model_from_part(part)
        if tokens is not None:
            model.tokenizer = get_tokenizer(tokens)
        return model
    tokenizer = get_tokenizer(tokens or "whitespace")
    vocabulary, columns = read_arpa(path, encoding)
    return BackoffModel(vocabulary, tokenizer, {"imported_from": "ARPA"}, columns)
