"""The base trigram, from pocketsphinx's binary trie, which its own tools cannot export whole."""

import math
import struct
from pathlib import Path

import numpy as np

from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.formats.listed import Listed, assemble
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import Vocabulary

_MAGIC = b"Trie Language Model"
_TO_LOG10 = math.log10(1.0001)
_UNIGRAM = np.dtype([("logp", "<f4"), ("backoff", "<f4"), ("first", "<u4")])


def _fields(data: bytes, offset: int, count: int, widths: list[int]) -> tuple[list[Array], int]:
    """Columns of bit-packed records, and the offset of what follows them."""
    octets = np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))
    bits, columns = offset * 8 + np.arange(count, dtype=np.uint64) * np.uint64(sum(widths)), []
    for width in widths:
        columns.append((octets[bits >> 3] >> (bits & 7) & (1 << width) - 1).astype(np.int64))
        bits += np.uint64(width)
    return columns, offset + (count * sum(widths) + 7) // 8 + 8


def read_orders(path: Path) -> tuple[list[str], list[Listed]]:
    data = path.read_bytes()
    order, n1, n2, n3 = struct.unpack_from("<B3I", data, len(_MAGIC))
    assert data.startswith(_MAGIC) and order == 3, f"{path} is not a binary trigram"
    offset = len(_MAGIC) + 17
    tables = np.frombuffer(data, "<f4", 3 << 16, offset).reshape(3, -1)
    unigrams = np.frombuffer(data, _UNIGRAM, n1 + 1, offset := offset + tables.nbytes)
    widths = [n1.bit_length(), 16, 16, n3.bit_length()]
    bigrams, offset = _fields(data, offset + unigrams.nbytes, n2 + 1, widths)
    trigrams, offset = _fields(data, offset, n3 + 1, widths[:2])
    words = data[offset + 4 :].decode().split("\0")[:n1]

    # The trie is keyed last word first, and the header overstates the number of bigrams.
    last = np.repeat(np.arange(n1), np.diff(unigrams["first"]))
    before, backoff, logp, first = (column[: len(last) + 1] for column in bigrams)
    parents = np.repeat(np.arange(len(last)), np.diff(first))
    oldest, top = (column[: len(parents)] for column in trigrams)
    orders = [
        ([np.arange(n1)], unigrams["logp"][:-1], unigrams["backoff"][:-1]),
        ([before[:-1], last], tables[0][logp[:-1]], tables[1][backoff[:-1]]),
        ([oldest, before[parents], last[parents]], tables[2][top], np.zeros(len(top), np.float32)),
    ]
    return words, [Listed(np.stack(w), p * _TO_LOG10, b * _TO_LOG10) for w, p, b in orders]


def restricted(words: list[str], orders: list[Listed], vocabulary: Vocabulary) -> BackoffModel:
    """The model without the n-grams that hold a word outside the vocabulary."""
    kept = Vocabulary(filter(set(vocabulary).__contains__, words))
    numbers, listed = kept.numbers(words, missing=-1), []
    for ngrams, logp, backoff in orders:
        known = (numbers[ngrams] >= 0).all(axis=0)
        listed.append(Listed(numbers[ngrams[:, known]], logp[known], backoff[known]))
    return BackoffModel(kept, Tokenizer(), {}, assemble("the base trigram", kept, listed))
