"""Writing ARPA, in the one dialect that KenLM, OpenGrm and Kaldi all accept."""

from typing import NamedTuple

import numpy as np

from fstlm import progress
from fstlm.files import StrPath, write_compressed
from fstlm.jit import Array, f64, frozen, i64, inline, kernel, load64, store64, u64
from fstlm.lm.trie.table import Columns
from fstlm.parallel import ordered_map, slices
from fstlm.text.vocabulary import EOS, Vocabulary

LOG_ZERO = -99.0
"""How ARPA writes probability 0."""

_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"
_NUMBERS_ROOM = 64


class _Lines(NamedTuple):
    words: Array
    """Shape (order, n-grams)."""
    logp: Array
    backoff: Array
    """Empty at the top order."""


@inline
def put_number(out: Array, at: int, value: float) -> int:
    """Write a number with seven decimals, and return where it ends."""
    value = LOG_ZERO if value == -np.inf else value
    scaled = u64(min(abs(f64(value)), 1e9) * 1e7 + 0.5)
    whole, rest = i64(scaled // u64(10**7)), i64(scaled % u64(10**7))
    out[at] = _MINUS
    at += (value < 0) & (scaled > 0)
    if whole >= 10:
        digits = 1
        while digits * 10 <= whole:
            digits *= 10
        while digits > 1:
            out[at] = _ZERO + whole // digits
            at, whole, digits = at + 1, whole % digits, digits // 10
    out[at] = _ZERO + whole
    # Split into digits by halving, each step working on all the parts at once.
    high = rest * 109951163 >> 40
    lanes = high | (rest - high * 10000) << 32
    high = (lanes * 10486 >> 20) & 0x7F0000007F
    lanes = high | (lanes - high * 100) << 16
    high = (lanes * 103 >> 10) & 0x000F000F000F000F
    store64(out, at + 1, (high | (lanes - high * 10) << 8) + 0x3030303030303000 + _POINT)
    return at + 9


@inline
def put_word(out: Array, at: int, spellings: Array, offsets: Array, word: int) -> int:
    """Write a word and a space, and return where they end. It may touch 16 bytes more."""
    start = offsets[u64(word)]
    size = offsets[u64(word + 1)] - start
    store64(out, at, load64(spellings, start))
    store64(out, at + 8, load64(spellings, start + 8))
    for i in range(16, size, 8):
        store64(out, at + i, load64(spellings, start + i))
    out[u64(at + size - 1)] = _SPACE
    return at + size


@kernel
def _format(lines: _Lines, spellings: Array, offsets: Array, out: Array, room: int) -> int:
    """Returns the bytes written, or -1 if they do not fit."""
    at = 0
    for i in range(len(lines.logp)):
        if at + room > len(out):
            return -1
        at = put_number(out, at, lines.logp[i])
        out[at] = _TAB
        at += 1
        for position in range(len(lines.words)):
            at = put_word(out, at, spellings, offsets, lines.words[position, i])
        # Even a 0 is written: OpenGrm takes a history without a back-off for one of log 0.
        if len(lines.backoff) and lines.words[-1, i] != EOS:
            out[at - 1] = _TAB
            at = put_number(out, at, lines.backoff[i]) + 1
        out[at - 1] = _NEWLINE
    return at


def write_arpa(path: StrPath, vocabulary: Vocabulary, columns: Columns) -> None:
    ngrams = columns.ngrams
    # KenLM cannot load unigrams alone, so they get an empty bigram section.
    sizes, backoffs = ngrams.sizes, [*columns.backoff]
    if ngrams.order == 1:
        sizes.append(0)
        backoffs.append(np.zeros(sizes[1], np.float32))

    def text(order: int, part: slice) -> Array:
        backoff = backoffs[order][part] if order < len(backoffs) else np.empty(0, np.float32)
        words = ngrams.spell_between(order, part.start, part.stop)
        lines = _Lines(*map(frozen, (words, columns.logp[order][part], backoff)))
        room = order * (vocabulary.longest + 1) + _NUMBERS_ROOM
        size = len(lines.logp) * (24 + 10 * order) + room
        while True:
            out = np.empty(size, np.uint8)
            if (used := _format(lines, vocabulary.spellings, vocabulary.offsets, out, room)) >= 0:
                return out[:used]
            size *= 2

    with write_compressed(path) as stream, progress.task("Writing ARPA", sum(sizes)) as advance:
        counts = "".join(f"ngram {order}={sizes[order]}\n" for order in range(1, len(sizes)))
        stream.write(f"\\data\\\n{counts}".encode())
        for order in range(1, len(sizes)):
            stream.write(f"\n\\{order}-grams:\n".encode())
            parts = slices(sizes[order], 1 << 15)
            for block in ordered_map(lambda part, k=order: text(k, part), parts):  # type: ignore[misc]
                stream.write(block.data)
                advance(sizes[order] / len(parts))
        stream.write(b"\n\\end\\\n")
