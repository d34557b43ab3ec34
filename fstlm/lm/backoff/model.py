"""The back-off model, which every n-gram estimator and importer produces."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fstlm import store
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.fst import bridge
from fstlm.jit import Array, bound, frozen, kernel
from fstlm.lm.backoff.batch import SHORT_SENTENCE, score_sentence, score_stream
from fstlm.lm.backoff.sampler import Sampler, draw_from, make_sampler
from fstlm.lm.backoff.source import LN10, BackoffSource, advance_once, backoff_source, child
from fstlm.lm.formats import LABELLED_FORMATS, format_of
from fstlm.lm.formats.acceptor import acceptor, expanded
from fstlm.lm.formats.arpa_writer import write_arpa
from fstlm.lm.formats.fst_writer import own_labels, own_symbols, write_fst
from fstlm.lm.model import LanguageModel
from fstlm.lm.trie.fences import fenced
from fstlm.lm.trie.table import (
    Columns,
    Table,
    backoff_at,
    first_child,
    logp_at,
    pack,
    table_from_part,
    table_to_part,
    unpack,
    word_at,
)
from fstlm.store import Part
from fstlm.text.tokenizers import Tokenizer, tokenizer_from_part
from fstlm.text.vocabulary import BOS, Vocabulary

if TYPE_CHECKING:
    import pynini


@kernel
def _next_logp(table: Table, history: Array, logp: Array) -> None:
    """From the shortest context up: back everything off, then put the listed words in."""
    for length in range(min(len(history), len(table.starts) - 3) + 1):
        node = 0
        for i in range(len(history) - length, len(history)):
            node = child(table, node, history[i])
            if node < 0:
                return
        backoff = backoff_at(table, node)
        for word in range(len(logp)):
            logp[word] += backoff
        for entry in range(first_child(table, node), first_child(table, node + 1)):
            logp[word_at(table, entry)] = logp_at(table, entry)


class BackoffModel(LanguageModel):
    """An n-gram model in ARPA's form.

    P(w | h) is listed, or else it is backoff(h) P(w | h without its first word). The model has
    two views of the same numbers, each made when first needed: `columns` to compute with, and
    `table` to look up in.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        provenance: dict[str, Any],
        values: Columns | Table,
    ) -> None:
        super().__init__(vocabulary, tokenizer, provenance)
        self.sizes: list[int]
        """The number of n-grams of each order, from 1."""
        if isinstance(values, Table):
            self.table, self.sizes = values, np.diff(values.starts)[1:].tolist()
        else:
            self.columns, self.sizes = values, values.ngrams.sizes[1:]

    @property
    def order(self) -> int:
        return len(self.sizes)

    @cached_property
    def columns(self) -> Columns:
        return unpack(self.table, self.order)

    @cached_property
    def table(self) -> Table:
        return pack(self.columns)

    @cached_property
    def _fenced(self) -> Table:
        return fenced(self.table)

    @cached_property
    def _source(self) -> BackoffSource:
        return backoff_source(self._fenced)

    def source(self) -> BackoffSource:
        return self._source

    def __repr__(self) -> str:
        return f"<BackoffModel of order {self.order}, {sum(self.sizes):,} n-grams>"

    def __reduce__(self) -> tuple[Any, ...]:
        return BackoffModel.from_part, (self.to_part(),)

    @cached_property
    def _score_line(self) -> Callable[[bytes], float]:
        words = self.vocabulary
        return bound(score_sentence, self._fenced, words.slots, words.spellings, b"")

    def score(self, sentence: str) -> float:
        if isinstance(sentence, str) and self.tokenizer.is_plain:
            plain = sentence.isascii()
            text = sentence.encode() if plain else self._spelled(sentence).encode(errors="replace")
            if len(text) <= SHORT_SENTENCE:
                return self._score_line(text)
        return super().score(sentence)

    def score_tokens(self, tokens: Array) -> Array:
        return self.score_tokens_with_orders(tokens)[0]

    def score_tokens_with_orders(self, tokens: Array) -> tuple[Array, Array]:
        """`score_tokens`, and the order of the n-gram that gave each score."""
        logp, orders = np.empty(len(tokens), np.float32), np.empty(len(tokens), np.int8)
        score_stream(self._fenced, frozen(tokens), logp, orders)
        return logp, orders

    def next_probabilities(self, history: Array) -> Array:
        logp = np.zeros(len(self.vocabulary))
        _next_logp(self.table, frozen(history), logp)
        logp[BOS] = -np.inf
        return np.exp(LN10 * logp)

    @cached_property
    def _sampler(self) -> Sampler:
        return make_sampler(self.source())

    def draw_sentences(
        self, opening: Array, n: int, temperature: float, most: int, random: np.random.Generator
    ) -> Array:
        # Making the sampler reads the whole model, which a few sentences would not repay.
        if temperature != 1 or n * len(self.vocabulary) < sum(self.sizes) // 4:
            return super().draw_sentences(opening, n, temperature, most, random)
        source = self.source()
        state = source.start
        for word in opening.tolist():
            state = source.start if word == BOS else advance_once(source, state, word)[1]
        return draw_from(self._sampler, state, n, most, int(random.integers(1 << 62)))

    def quantize(self, bits: int = 8) -> BackoffModel:
        """A smaller model, whose probabilities and back-offs take 8 or 16 bits each."""
        if bits not in (8, 16):
            raise FstlmError(f"values are quantised to 8 or 16 bits, not {bits}")
        provenance = {**self.provenance, "quantized_bits": bits}
        return BackoffModel(self.vocabulary, self.tokenizer, provenance, pack(self.columns, bits))

    def to_fst(self, *, expand: bool = False) -> pynini.Fst:
        """G in OpenGrm's layout: an acceptor with weights -ln p and embedded symbols.

        Back-off arcs have label 0. OpenGrm, `fstlm.load` and `rescore` follow one only when a word
        has no arc, which is exact. Stock pynini, OpenFst's `fstcompose`, HFST, and the decoding
        graphs of Kaldi and k2 read them as epsilons, which can make a sentence too cheap.

        Args:
            expand: Give every state an arc for every word, and no back-off arc. That is exact
                under any composition, and suits small alphabets: see `limits.EXPANDED_ARCS`.
        """
        symbols = own_symbols(self.vocabulary)
        machine = acceptor(self.columns, own_labels(self.vocabulary))
        return bridge.to_pynini(expanded(machine) if expand else machine, symbols, symbols)

    def save(
        self, path: StrPath, *, format: str | None = None, symbols: StrPath | None = None
    ) -> None:
        """Write the model atomically.

        ARPA and FST files are compressed if the name ends in .gz, .bz2, .xz or .zst.

        Args:
            format: `fstlm`, `arpa`, or G as `openfst`, `kaldi`, `att`, `k2` or `hfst`. By default
                .arpa, .fst and .att stand for `arpa`, `openfst` and `att`, and the rest is `fstlm`.
            symbols: G's symbol table, which is adopted if it exists and written if not. For
                `kaldi` and `k2` the default is the words.txt beside `path`.
        """
        format = format_of(path, format)
        if symbols is not None and format not in LABELLED_FORMATS:
            raise FstlmError(
                f"the {format} format has no symbol table; leave that out, or choose a format "
                f"from {', '.join(LABELLED_FORMATS)}"
            )
        if format == "fstlm":
            store.save(path, self.to_part())
        elif format == "arpa":
            write_arpa(path, self.vocabulary, self.columns)
        else:
            write_fst(path, format, symbols, self.vocabulary, self.columns)

    def info(self) -> dict[str, Any]:
        return {
            "kind": "back-off n-gram model",
            "order": self.order,
            "tokens": self.tokenizer.name,
            "ngrams": self.sizes,
            **self.provenance,
        }

    def to_part(self) -> Part:
        parts = {
            "vocabulary": self.vocabulary.to_part(),
            "tokenizer": self.tokenizer.to_part(),
            "table": table_to_part(self.table),
        }
        return Part("backoff", self.provenance, parts=parts)

    @classmethod
    def from_part(cls, part: Part) -> BackoffModel:
        vocabulary = Vocabulary.from_part(part.parts["vocabulary"])
        table = table_from_part(part.parts["table"], len(vocabulary))
        return cls(vocabulary, tokenizer_from_part(part.parts["tokenizer"]), part.settings, table)
