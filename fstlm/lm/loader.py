"""Opening a language model in any format."""

from functools import partial
from pathlib import Path

from fstlm import store
from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe, open_binary, suffix, text_codec
from fstlm.fst import binary
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.classes.model import ClassModel
from fstlm.lm.formats.arpa_reader import read_arpa
from fstlm.lm.formats.att_reader import looks_like_att, read_att
from fstlm.lm.formats.fst_reader import read_model
from fstlm.lm.grammar.model import GrammarModel
from fstlm.lm.mixture.model import Mixture
from fstlm.lm.model import LanguageModel
from fstlm.lm.neural.model import NeuralModel
from fstlm.lm.probing import layout
from fstlm.lm.probing.model import ProbingModel, read_probing
from fstlm.lm.trie.table import Columns, Table
from fstlm.store import Part
from fstlm.text.assumed import check_recorded, tokenizer_for
from fstlm.text.tokenizers import AssumedTokenizer, Tokenizer, get_tokenizer


def model_from_part(part: Part) -> LanguageModel:
    if part.kind == "backoff":
        return BackoffModel.from_part(part)
    if part.kind == "classes":
        return ClassModel.from_part(part)
    if part.kind == "grammar":
        return GrammarModel.from_part(part)
    if part.kind == "neural":
        return NeuralModel.from_part(part)
    if part.kind == "probing":
        return ProbingModel.from_part(part)
    if part.kind == "mixture":
        return Mixture.from_part(part, model_from_part)
    if part.kind in ("corrector", "checkpoint"):
        return model_from_part(part.parts["lm"])
    holder = part.origin.path if part.origin else "this file"
    raise FstlmError(
        f"{holder} holds {part.kind!r}, which is not a language model; give one from fstlm train"
    )


def _from_root(root: Part) -> LanguageModel:
    model = model_from_part(root)
    model.origin, model.reopen = root.origin, partial(store.reopened, root.origin, _from_root)
    return model


def _retokenized(name: str, model: LanguageModel, tokens: str | Tokenizer | None) -> LanguageModel:
    """For a model that came from a format with no record of its tokeniser."""
    model.tokenizer = tokenizer_for(name, model.vocabulary, tokens)
    return model


def _load_own(path: StrPath, tokens: str | Tokenizer | None, mmap: bool) -> LanguageModel:
    with store.opened(path, mapped=mmap) as part:
        model = _from_root(part)
    # Files of release 0.1 do not say that white space was only assumed.
    imported = "imported_from" in model.provenance and model.tokenizer.is_plain
    if tokens is not None and (imported or isinstance(model.tokenizer, AssumedTokenizer)):
        model.reopen = None
        return _retokenized(str(path), model, tokens)
    check_recorded(str(path), model.tokenizer, tokens)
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
    mmap: bool = False,
    encoding: str = "utf-8",
) -> LanguageModel:
    """Open a model file, ARPA, a KenLM binary, or G as OpenFst binary or AT&T text.

    Its contents say which it is. All but a model file may be compressed. From a corrector's file
    or a checkpoint, this takes the language model. G is in OpenGrm's layout or in Kaldi's. A file
    named `.pcfg` is a grammar in NLTK's notation.

    Args:
        tokens: The tokeniser, which only a model file records. For other formats `whitespace` is
            assumed, and text that plainly needs another is refused.
        symbols: The symbol table of a G that holds none. By default, the words.txt beside it.
        mmap: Map a model file or KenLM binary, so that processes share it, as is done anyway above
            `limits.MAPPED_BYTES`. Nothing may write into the file while it is in use.
    """
    if store.is_model_file(path):
        return _load_own(path, tokens, mmap)
    tokenizer, head = get_tokenizer(tokens or "whitespace"), _head(path)
    if suffix(path) == ".pcfg":
        return GrammarModel.read(path, tokenizer, encoding)
    if head.startswith(layout.MAGIC):
        return _retokenized(describe(path), read_probing(path, tokenizer, encoding, mmap), tokens)
    values: Columns | Table
    if head.startswith(binary.MAGIC):
        origin, (vocabulary, values) = "OpenFst", read_model(path, binary.read(path), symbols)
    elif looks_like_att(head.decode(text_codec(encoding), "replace")):
        origin, (vocabulary, values) = "AT&T", read_model(path, read_att(path, encoding), symbols)
    else:
        origin, (vocabulary, values) = "ARPA", read_arpa(path, encoding)
    model = BackoffModel(vocabulary, tokenizer, {"imported_from": origin}, values)
    return _retokenized(describe(path), model, tokens)
