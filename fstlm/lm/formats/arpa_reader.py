"""Reading ARPA in the dialects that toolkits write.

Any white space separates fields. Blank lines, and text before `\\data\\` or after `\\end\\`, are
ignored. Words keep their exact characters. A value of exactly -99 means log 0.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.files import Block, StrPath, describe, read_blocks
from fstlm.jit import Array, inline, kernel, load64, prefetch, scratch
from fstlm.lm.formats.arpa_writer import LOG_ZERO
from fstlm.lm.formats.listed import Listed, assemble
from fstlm.lm.trie.table import Columns
from fstlm.parallel import ordered_map
from fstlm.text.scanning import (
    NEWLINE,
    home_slot,
    is_separator,
    padded,
    text_size,
    token_end,
    token_key,
)
from fstlm.text.vocabulary import UNK, Vocabulary, number_of

_MARKER = re.compile(rb"[ \t]*\\(data\\|end\\|\d{1,9}-grams:)[ \t]*\n", re.IGNORECASE)
_COUNT = re.compile(r"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})", re.IGNORECASE)

_PLUS, _MINUS, _POINT, _ZERO, _LOWER_E = b"+-.0e"
_INFINITY, _LOWER_CASE = int.from_bytes(b"infinity", "little"), 0x2020202020202020
_POWERS = 10.0 ** np.arange(-50, 39)
_ROUNDING = 1e-4
_WAITING = 3 * 128
_WAITING_ROOM = _WAITING + 3 * limits.ORDER

_FINE, _NOT_A_NUMBER, _FIELD_COUNT, _UNLISTED_WORD, _POSITIVE = range(5)
_PROBLEMS = {
    _NOT_A_NUMBER: "expected a log probability, {order} word(s) and an optional back-off",
    _FIELD_COUNT: "expected a log probability, {order} word(s) and an optional back-off",
    _UNLISTED_WORD: "a word is not among the unigrams",
    _POSITIVE: "a log probability is above 0",
}


class _Piece(NamedTuple):
    """Whole lines from one section."""

    section: str
    block: Block


@inline
def _is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _ZERO + 9


@inline
def parse_number(text: Array, at: int) -> tuple[float, int]:
    """The number that starts at `at`, or NaN if the token is something else, and where it ends."""
    sign = -1.0 if text[at] == _MINUS else 1.0
    at += (text[at] == _MINUS) | (text[at] == _PLUS)
    if (load64(text, at) | _LOWER_CASE) & 0xFFFFFF == _INFINITY & 0xFFFFFF:
        end = token_end(text, at)
        spelled_out = end - at == 8 and load64(text, at) | _LOWER_CASE == _INFINITY
        return sign * np.inf if end - at == 3 or spelled_out else np.nan, end
    mantissa = exponent = digits = 0
    for fraction in range(2):
        while _is_digit(text[at]):
            fits = mantissa < 10**17
            mantissa = mantissa * 10 + (text[at] & 15) if fits else mantissa
            exponent += (not fits) - fraction
            digits, at = digits + 1, at + 1
        if fraction or text[at] != _POINT:
            break
        at += 1
    if text[at] | 0x20 == _LOWER_E:
        direction, power = -1 if text[at + 1] == _MINUS else 1, 0
        at += 1 + ((text[at + 1] == _MINUS) | (text[at + 1] == _PLUS))
        digits *= _is_digit(text[at])
        while _is_digit(text[at]):
            power, at = min(power * 10 + (text[at] & 15), 1000), at + 1
        exponent += direction * power
    if digits == 0 or not is_separator(text[at]):
        return np.nan, at
    return sign * mantissa * _POWERS[min(max(exponent, -50), 38) + 50], at


@inline
def skip_blanks(text: Array, at: int) -> int:
    while is_separator(text[at]) and text[at] != NEWLINE:
        at += 1
    return at


@inline
def _look_up(
    text: Array, slots: Array, spellings: Array, waiting: Array, words: Array, count: int
) -> int:
    """Number the words of the n-grams before `count`. Returns where one is missing, or -1."""
    item = 0
    for ngram in range(count - len(waiting) // (3 * len(words)), count):
        for position in range(len(words)):
            key, start, end = waiting[item], waiting[item + 1], waiting[item + 2]
            words[position, ngram] = number_of(slots, spellings, key, text, start, end)
            if words[position, ngram] < 0:
                return start
            item += 3
    return -1


@kernel
def _parse(text: Array, slots: Array, spellings: Array, out: Listed) -> tuple[int, int, int]:
    """Returns the n-grams read, a problem, and the offset of the problem.

    Words wait for their look-up, as a key, a start and an end, so that cache misses overlap.
    """
    waiting = scratch(_WAITING_ROOM, np.int64)
    at = count = size = 0
    while at < text_size(text):
        at = skip_blanks(text, at)
        if text[at] != NEWLINE:
            logp, at = parse_number(text, at)
            if not logp <= _ROUNDING:
                return count, _POSITIVE if logp > 0 else _NOT_A_NUMBER, at
            for _ in range(len(out.words)):
                start = skip_blanks(text, at)
                if text[start] == NEWLINE:
                    return count, _FIELD_COUNT, at
                at = token_end(text, start)
                key = token_key(text, start, at)
                prefetch(slots, 8 * home_slot(slots, key))
                waiting[size], waiting[size + 1], waiting[size + 2] = key, start, at
                size += 3
            at, backoff = skip_blanks(text, at), 0.0
            if text[at] != NEWLINE:
                backoff, at = parse_number(text, at)
                at = skip_blanks(text, at)
                if not backoff < 1e30 or text[at] != NEWLINE:
                    return count, _FIELD_COUNT, at
            out.logp[count] = -np.inf if np.float32(logp) == LOG_ZERO else min(logp, 0.0)
            out.backoff[count] = -np.inf if np.float32(backoff) == LOG_ZERO else backoff
            count += 1
        at += 1
        if size >= _WAITING or at >= text_size(text):
            missing, size = _look_up(text, slots, spellings, waiting[:size], out.words, count), 0
            if missing >= 0:
                return count, _UNLISTED_WORD, missing
    return count, _FINE, 0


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


def _room(order: int, size: int) -> Listed:
    return Listed(np.empty((order, size), np.int32), np.empty(size, "f4"), np.empty(size, "f4"))


def _read_piece(name: str, piece: _Piece, order: int, vocabulary: Vocabulary) -> Listed:
    """The text is not decoded, since all but ASCII has to match a unigram, which was."""
    data = piece.block.data
    out = _room(order, len(data) // (2 * order + 2) + 1)
    count, problem, at = _parse(padded(data), vocabulary.slots, vocabulary.spellings, out)
    if problem:
        line = piece.block.line_at(at)
        found = piece.block.text().split("\n")[line - piece.block.line][:80]
        raise FstlmError(
            f"{name}, line {line}: {_PROBLEMS[problem].format(order=order)}, "
            f"in {found!r}; mend the line, or export the model again"
        )
    return Listed(*(array[..., :count] for array in out))


def _read_order(
    name: str, pieces: Iterable[_Piece], order: int, vocabulary: Vocabulary, declared: int
) -> Listed:
    """Room is made for the declared number only once the lines make it believable."""
    whole, size = _room(order, 0), 0
    for part in ordered_map(lambda piece: _read_piece(name, piece, order, vocabulary), pieces):
        stop = size + len(part.logp)
        if stop > len(whole.logp):
            old, whole = whole, _room(order, declared if stop <= declared < 64 * stop else 8 * stop)
            for target, source in zip(whole, old, strict=True):
                target[..., :size] = source[..., :size]
        for target, source in zip(whole, part, strict=True):
            target[..., size:stop] = source
        size = stop
    return Listed(*(array[..., :size] for array in whole))


def _text(pieces: Iterable[_Piece]) -> str:
    return "".join(piece.block.text() for piece in pieces)


def _read_unigrams(name: str, pieces: list[_Piece], declared: int) -> tuple[Vocabulary, Listed]:
    """Every field counts as a word at first. Those that are one are then ranked."""
    fields = Vocabulary(_text(pieces).encode())
    listed = _read_order(name, pieces, 1, fields, declared)
    vocabulary = fields.select(listed.words[0][np.argsort(-listed.logp, kind="stable")])
    return vocabulary, listed._replace(words=vocabulary.numbers(fields)[listed.words])


def _read_header(name: str, sections: Iterator[tuple[str, Iterator[_Piece]]]) -> list[int]:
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


def read_arpa(path: StrPath, encoding: str = "utf-8") -> tuple[Vocabulary, Columns]:
    name = describe(path)
    sections = groupby(_pieces(path, encoding), key=lambda piece: piece.section)
    sizes, orders = _read_header(name, sections), []
    for order, expected in enumerate([*(f"{k + 1}-grams:" for k in range(len(sizes))), "end\\"], 1):
        section, pieces = next(sections, ("", iter([])))
        if section != expected:
            raise FstlmError(
                f"{name} has no \\{expected} line where one is due; if it was cut short, "
                "copy or export it again"
            )
        if order == 1:
            vocabulary, listed = _read_unigrams(name, list(pieces), sizes[0])
            orders.append(listed)
        elif order <= len(sizes):
            orders.append(_read_order(name, pieces, order, vocabulary, sizes[order - 1]))
    for order, (size, listed) in enumerate(zip(sizes, orders, strict=True), 1):
        if size != len(listed.logp):
            raise FstlmError(
                f"{name} declares {size:,} {order}-grams and lists {len(listed.logp):,}; "
                "if you edited it, correct its header"
            )
    if "<UNK>" in vocabulary and UNK not in orders[0].words:
        merged = Vocabulary(word for word in vocabulary if word != "<UNK>")
        numbers = merged.numbers(vocabulary)
        vocabulary, orders = merged, [o._replace(words=numbers[o.words]) for o in orders]
    return vocabulary, assemble(name, vocabulary, orders)
