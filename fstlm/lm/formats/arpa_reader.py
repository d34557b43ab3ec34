"""Reading ARPA in the dialects that toolkits write.

Any white space separates fields. Blank lines, and text before `\\data\\` or after `\\end\\`, are
ignored. Words keep their exact characters. A value of exactly -99 means log 0.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from fstlm import limits, workspace
from fstlm.errors import FstlmError
from fstlm.files import Block, StrPath, describe, read_blocks
from fstlm.jit import Array
from fstlm.lm.formats.arpa_entries import read_entries
from fstlm.lm.formats.arpa_packing import Packer
from fstlm.lm.formats.listed import Listed, assemble, joined, listed_orders, reachable
from fstlm.lm.trie.table import Columns, Table, unpack
from fstlm.parallel import ordered_map
from fstlm.text.vocabulary import UNK, Vocabulary

_MARKER = re.compile(rb"[ \t]*\\(data\\|end\\|\d{1,9}-grams:)[ \t]*\n", re.IGNORECASE)
_COUNT = re.compile(r"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})", re.IGNORECASE)


class _Piece(NamedTuple):
    """Whole lines from one section."""

    section: str
    block: Block


type _Sections = Iterator[tuple[str, Iterator[_Piece]]]


def _pieces(path: StrPath, encoding: str) -> Iterator[_Piece]:
    section = ""
    for block in read_blocks(path, encoding):
        line, data = block.line, block.data
        start, at = 0, data.find(b"\\")
        while at >= 0:
            line_start = data.rfind(b"\n", 0, at) + 1
            marker = _MARKER.match(data, line_start)
            # A preamble may describe the format, markers included.
            if marker and (section or marker[1].lower() == b"data\\"):
                yield _Piece(section, block._replace(line=line, data=data[start:line_start]))
                line += data.count(b"\n", start, marker.end())
                section, start = marker[1].lower().decode(), marker.end()
            at = data.find(b"\\", data.find(b"\n", at))
        yield _Piece(section, block._replace(line=line, data=data[start:]))


def _text(pieces: Iterable[_Piece]) -> str:
    return "".join(piece.block.text() for piece in pieces)


class _Words(NamedTuple):
    spelled: Vocabulary
    """As the file has them."""
    kept: Vocabulary
    """The model's, in which `<UNK>` may have become `<unk>`."""
    numbers: Array
    """From the one to the other."""

    def renumbered(self, listed: Listed) -> Listed:
        return listed._replace(words=self.numbers[listed.words])


def _read_unigrams(name: str, pieces: list[_Piece]) -> tuple[_Words, Listed]:
    """Every field counts as a word at first. Those that are one are then ranked."""
    fields = Vocabulary(_text(pieces).encode())
    listed = joined(1, [read_entries(name, piece.block, 1, fields) for piece in pieces])
    kept = spelled = fields.select(listed.words[0][np.argsort(-listed.logp, kind="stable")])
    if "<UNK>" in spelled and UNK not in listed.words:
        kept = Vocabulary(word for word in spelled if word != "<UNK>")
    words = _Words(spelled, kept, kept.numbers(spelled))
    return words, listed._replace(words=kept.numbers(fields)[listed.words])


def _read_order(
    name: str, pieces: Iterable[_Piece], order: int, words: _Words, packer: Packer
) -> tuple[int, Listed]:
    """Pack the n-grams. Returns how many there are, and those that the packer passed over."""

    def parse(piece: _Piece) -> tuple[Array, Listed]:
        records, passed = packer.parse(piece.block)
        if not len(passed):
            return records, joined(order, [])
        listed = read_entries(name, piece.block, order, words.spelled)
        return records, words.renumbered(Listed(*(array[..., passed] for array in listed)))

    size, others = 0, []
    workspace.give_back()
    packer.begin_order()
    for records, other in ordered_map(parse, pieces):
        packer.add(records)
        others.append(other)
        size += len(records) + len(other.logp)
    workspace.give_back()  # The most memory is needed next.
    packer.end_order()
    return size, joined(order, others)


def _read_header(name: str, sections: _Sections) -> list[int]:
    """The declared number of n-grams of each order from 1."""
    preamble = _text(islice(next(sections, ("", iter([])))[1], 1))
    if preamble.lstrip().startswith(("iARPA", "qARPA")):
        raise FstlmError(
            f"{name} is in IRSTLM's {preamble.split()[0]} format, which is not ARPA; "
            "convert it with compile-lm --text=yes"
        )
    section, pieces = next(sections, ("", iter([])))
    if section != "data\\":
        raise FstlmError(
            f"{name} is not a language model: it is no fstlm model file or FST, and has no ARPA "
            "\\data\\ line; make one with fstlm train"
        )
    counts = _COUNT.findall(_text(pieces))
    if not counts or [int(order) for order, _ in counts] != list(range(1, len(counts) + 1)):
        raise FstlmError(f"{name}: expected 'ngram 1=...', 'ngram 2=...' and so on after \\data\\")
    limits.check_range(f"{name}: the order", len(counts), 1, limits.ORDER)
    return [int(size) for _, size in counts]


def _section(name: str, sections: _Sections, expected: str) -> Iterator[_Piece]:
    section, pieces = next(sections, ("", iter([])))
    if section != expected:
        raise FstlmError(
            f"{name} has no \\{expected} line where one is due; if it was cut short, "
            "copy or export it again"
        )
    return pieces


def read_arpa(path: StrPath, encoding: str = "utf-8") -> tuple[Vocabulary, Columns | Table]:
    """Most files go straight into a table. What does not, as in a pruned model that lacks some
    n-grams' suffixes, is then put together with it by `assemble`."""
    name = describe(path)
    sections = groupby(_pieces(path, encoding), key=lambda piece: piece.section)
    declared = _read_header(name, sections)
    words, unigrams = _read_unigrams(name, list(_section(name, sections, "1-grams:")))
    sizes, others = [len(unigrams.logp)], []
    packer = Packer(name, words.spelled, words.kept, unigrams, declared)
    for order in range(2, len(declared) + 1):
        pieces = _section(name, sections, f"{order}-grams:")
        size, other = _read_order(name, pieces, order, words, packer)
        sizes.append(size)
        others.append(reachable(other))
    _section(name, sections, "end\\")
    for order, (expected, size) in enumerate(zip(declared, sizes, strict=True), 1):
        if size != expected:
            raise FstlmError(
                f"{name} declares {expected:,} {order}-grams and lists {size:,}; "
                "if you edited it, correct its header"
            )
    if packer.is_sound and not any(len(other.logp) for other in others):
        return words.kept, packer.table()
    _, *packed = listed_orders(unpack(packer.table(), len(declared)))
    del packer
    orders = [joined(len(a.words), [a, b]) for a, b in zip(packed, others, strict=True)]
    return words.kept, assemble(name, words.kept, [unigrams, *orders])
