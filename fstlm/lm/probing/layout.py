"""Finding the parts of a KenLM binary file, and checking all that look-ups rely on.

In order, and little-endian: a header; the number of n-grams of each order; a hash table of the
words, which is not needed here; the unigrams; a hash table for each higher order; and the words,
each followed by NUL. The sizes of the tables are not stored, but follow from the header.
"""

import struct
from itertools import accumulate

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.jit import Array, frozen
from fstlm.lm.probing.tables import MIDDLE_BYTES, TOP_BYTES, UNIGRAM_BYTES, Tables
from fstlm.parallel import for_slices
from fstlm.store import expect
from fstlm.text.vocabulary import Vocabulary

MAGIC = b"mmap lm http://kheafield.com/code "
"""How every KenLM binary starts."""

_VERSION = b"format version 5"
# The text, numbers that show the builder's byte order, then the model's order, buckets for each
# n-gram, layout, whether the words are included, and the layout's version.
_HEADER = struct.Struct("<56s32sB3xfI?3xI")
_SAMPLES = struct.pack("<3f3IQ", 0, 1, -0.5, 1, 2**32 - 1, 0, 1)
_WORD_HEADER, _WORD_BYTES = struct.Struct("<2I"), 12
_OTHER_LAYOUTS = {
    1: "probing with rest costs (build_binary -r)",
    2: "trie",
    3: "quantized trie (build_binary -q)",
    4: "trie with array-compressed pointers (build_binary -a)",
    5: "quantized trie with array-compressed pointers (build_binary -q -a)",
}
_REMEDY = "load the ARPA file that it was built from, or build it again with plain build_binary"


def _read_header(data: Array, name: str) -> tuple[list[int], float, int]:
    """The number of n-grams of each order, the buckets for each n-gram, and the header's size."""
    version = data[len(MAGIC) : 56].tobytes().partition(b"\n")[0]
    expect(version != b"incomplete", "build_binary did not finish writing it")
    expect(len(data) >= _HEADER.size, "it is cut short")
    _, samples, order, spread, layout, has_words, revision = _HEADER.unpack_from(data)
    for refused, problem in [
        (version != _VERSION, f"in {version.decode('latin-1')!a}, and only version 5 can be read"),
        (samples != _SAMPLES, "from a big-endian or an old 32-bit machine"),
        (
            layout in _OTHER_LAYOUTS,
            f"in the layout '{_OTHER_LAYOUTS.get(layout)}', and only 'probing' can be read",
        ),
        (not has_words, "without its words (build_binary -v)"),
    ]:
        if refused:
            raise FstlmError(f"{name} is a KenLM binary {problem}; {_REMEDY}")
    expect(layout == revision == 0, "its layout is unknown")
    expect(2 <= order <= limits.ORDER and 1 <= spread < 2**32, "its header is wrong")
    end = _HEADER.size + 8 * order
    expect(len(data) >= end + 16, "it is cut short")
    sizes = list(struct.unpack_from(f"<{order}Q", data, _HEADER.size))
    expect(max(sizes) < len(data), "it is cut short")
    return sizes, spread, end + -end % 8


def _check_table(table: Array, order: int, ngrams: int) -> None:
    """`table` has a row of 32-bit pieces for each bucket."""

    def filled(rows: slice) -> int:
        values = table[rows, 2 * (order > 1) :].view("<f4")
        sound = not np.isnan(values[:, 0]).any() and np.isfinite(values[:, 1:]).all()
        expect(sound, f"a value among its {order}-grams is not a number")
        return int(np.count_nonzero(table[rows, 0] | table[rows, 1]))

    # There may be more than the header says: KenLM adds the suffixes that pruning took out.
    found = sum(for_slices(filled, len(table)))
    expect(order == 1 or ngrams <= found < len(table), f"its table of {order}-grams is wrong")


def parse(data: Array, name: str, encoding: str) -> tuple[Vocabulary, Tables, list[int]]:
    """The words, the tables, and the number of n-grams of each order from 1.

    Raises ValueError if the file is damaged. Bytes of a word that are not in `encoding` are
    written as `\\xff`, since a binary cannot be mended and its other words are still of use.
    """
    sizes, spread, at = _read_header(data, name)
    revision, word_count = _WORD_HEADER.unpack_from(data, at)
    # The product is rounded to float32, which shows in tables of millions.
    buckets = [max(size + 1, int(np.float32(spread) * np.float32(size))) for size in sizes]
    at += _WORD_HEADER.size + _WORD_BYTES * buckets[0]
    buckets[0] = sizes[0] + 1  # With room for an <unk> that the ARPA file lacked.
    widths = [UNIGRAM_BYTES, *[MIDDLE_BYTES] * (len(sizes) - 2), TOP_BYTES]
    *offsets, end = accumulate(map(int.__mul__, buckets, widths, strict=True), initial=at)
    expect(end < len(data) and data[-1] == 0, "it is cut short")
    expect(data[end : end + 6].tobytes() == b"<unk>\0", "its words are not where they belong")
    words = data[end:-1].tobytes().decode(encoding, "backslashreplace").split("\0")
    expect(len(words) == word_count <= buckets[0] and revision == 0, "its list of words is wrong")
    if sum(buckets[:-1]) > limits.NGRAMS:
        raise FstlmError(f"{name} has over {limits.NGRAMS:,} buckets below its top order; prune it")
    for k, (offset, rows, width) in enumerate(zip(offsets, buckets, widths, strict=True)):
        table = data[offset : offset + rows * width].view("<u4").reshape(rows, -1)
        _check_table(table, k + 1, sizes[k])

    vocabulary = Vocabulary("\n".join(words).encode())
    ours = vocabulary.look_up(" ".join(words).encode())
    expect(len(ours) == word_count and ours.min() >= 0, "a word is empty or has white space")
    numbers = np.zeros(len(vocabulary), np.int32)
    listed, first = np.unique(ours, return_index=True)
    numbers[listed] = first
    return (
        vocabulary,
        Tables(*map(frozen, (data, np.array(offsets), np.array(buckets), numbers))),
        sizes,
    )
