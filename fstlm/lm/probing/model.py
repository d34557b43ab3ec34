"""A KenLM binary as a language model."""

import mmap
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from fstlm import store
from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe, open_binary, text_codec
from fstlm.jit import Array, frozen, kernel
from fstlm.lm.backoff.source import LN10
from fstlm.lm.model import LanguageModel
from fstlm.lm.probing.layout import MAGIC, parse
from fstlm.lm.probing.tables import ProbingSource, advance, probing_source, score_stream
from fstlm.store import Part
from fstlm.text.tokenizers import Tokenizer, tokenizer_from_part
from fstlm.text.vocabulary import BOS


@kernel
def _next_logp(source: ProbingSource, history: Array, logp: Array) -> None:
    state = 0
    for token in history:
        state = source.start if token == BOS else advance(source, state, token)[1]
    for token in range(len(logp)):
        logp[token] = advance(source, state, token)[0]


class ProbingModel(LanguageModel):
    """Scores, predicts, samples and decodes. It cannot be pruned or exported, because the file
    keeps hashes in place of n-grams.

    Attributes:
        sizes: The number of n-grams of each order, from 1.
    """

    def __init__(self, data: Array, name: str, tokenizer: Tokenizer, encoding: str) -> None:
        """From the bytes of a file. Raises ValueError if they are damaged."""
        vocabulary, self.tables, self.sizes = parse(data, name, encoding)
        provenance = {"imported_from": "KenLM binary", "encoding": encoding}
        super().__init__(vocabulary, tokenizer, provenance)

    @property
    def order(self) -> int:
        return len(self.sizes)

    def __repr__(self) -> str:
        return f"<ProbingModel of order {self.order}, {sum(self.sizes):,} n-grams>"

    def __reduce__(self) -> tuple[Any, ...]:
        return ProbingModel.from_part, (self.to_part(),)

    @cached_property
    def _source(self) -> ProbingSource:
        return probing_source(self.tables)

    def source(self) -> ProbingSource:
        return self._source

    def score_tokens(self, tokens: Array) -> Array:
        return self.score_tokens_with_orders(tokens)[0]

    def score_tokens_with_orders(self, tokens: Array) -> tuple[Array, Array]:
        scores = np.empty(len(tokens), np.float32), np.empty(len(tokens), np.int8)
        score_stream(self.tables, frozen(tokens), *scores)
        return scores

    def next_probabilities(self, history: Array) -> Array:
        logp = np.empty(len(self.vocabulary))
        _next_logp(self.source(), frozen(history), logp)
        logp[BOS] = -np.inf
        return np.exp(LN10 * logp)

    def info(self) -> dict[str, Any]:
        shape = {"order": self.order, "tokens": self.tokenizer.name, "ngrams": self.sizes}
        return {"kind": "n-gram model in KenLM's probing layout", **shape, **self.provenance}

    def to_part(self) -> Part:
        parts = {"tokenizer": self.tokenizer.to_part()}
        return Part("probing", self.provenance, {"file": self.tables.data}, parts)

    @classmethod
    def from_part(cls, part: Part) -> ProbingModel:
        tokenizer, encoding = (
            tokenizer_from_part(part.parts["tokenizer"]),
            part.settings["encoding"],
        )
        return cls(part.array("file", np.uint8), "the model", tokenizer, text_codec(encoding))


def read_probing(
    path: StrPath, tokenizer: Tokenizer, encoding: str, mapped: bool = False
) -> ProbingModel:
    """Open a file, plain or compressed. See `store.opened` for when it is mapped."""
    contents: bytes | memoryview = store.contents(path, mapped)
    if contents[: len(MAGIC)] != MAGIC:
        with open_binary(path) as stream:
            contents = stream.read()
    data, name = np.frombuffer(contents, np.uint8), describe(path)
    try:
        model = ProbingModel(data, name, tokenizer, text_codec(encoding))
    except ValueError as error:
        raise FstlmError(
            f"{name} is a damaged KenLM binary: {error}; download or build it again"
        ) from error
    if isinstance(memoryview(contents).obj, mmap.mmap):  # Otherwise the file is free to change.
        model.reopen = partial(read_probing, Path(path).resolve(), tokenizer, encoding, mapped)
    return model
