"""Reading the usual lines of an ARPA section without looking up their words one by one.

A line's text is hashed without its last word, which finds its context in the order below, and
without its first, which shows that its suffix is there. A line that fails either, or that is spaced
or written unusually, is passed over, for `arpa_entries` to read or refuse.

A record is three int64: context << 32 | word; the bits of two float32, back-off << 32 | log
probability; and the hash of the whole n-gram, which the top order goes without.
"""

from typing import Any

import numpy as np

from fstlm.jit import (
    Array,
    f64,
    i64,
    inline,
    kernel,
    load64,
    scratch,
    trailing_zeros,
    u64,
    wrapping_product,
    wrapping_sum,
)
from fstlm.lm.formats.arpa_entries import parse_number, skip_blanks
from fstlm.lm.formats.arpa_writer import LOG_ZERO
from fstlm.lm.trie.sorted_runs import LOW_HALF
from fstlm.text.scanning import NEWLINE, is_separator
from fstlm.text.spans import PADDING, SpanTable, expect_span, find_span, low_bytes, span_hash
from fstlm.text.vocabulary import BOS, EOS

_MINUS, _POINT, _ZERO = b"-.0"
_ZEROS, _SIXES, _TENS = 0x3030303030303030, 0x0606060606060606, ~0x0F0F0F0F0F0F0F0F
_KEEP = np.frombuffer(b"\xff" * 16 + bytes(16), np.uint8)
_PADDED = len(PADDING)
_FIELDS, _WAITING = 5, 5 * 48


@inline
def _eight_digits(digits: int) -> int:
    """From a digit in each byte, the most significant in the lowest."""
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF
    digits = wrapping_sum(wrapping_product(digits, 100), digits >> 16) & 0x0000FFFF0000FFFF
    return wrapping_sum(wrapping_product(digits, 10000), digits >> 32) & LOW_HALF


@inline
def _value(text: Array, start: int, end: int) -> Any:
    """As float32, or NaN. The usual form, -d.ddd with up to 16 decimals, takes no loop."""
    head, decimals = load64(text, start), end - start - 3
    whole = (head >> 8 & 0xFF) - _ZERO
    if (head & 0xFF00FF == _MINUS | _POINT << 16) & (u64(whole) < 10) & (u64(decimals) <= 16):
        high = (load64(text, start + 3) ^ _ZEROS) & load64(_KEEP, 16 - decimals)
        low = (load64(text, start + 11) ^ _ZEROS) & load64(_KEEP, 24 - decimals)
        if not (high | low | wrapping_sum(high, _SIXES) | wrapping_sum(low, _SIXES)) & _TENS:
            digits = (whole * 10**8 + _eight_digits(high)) * 10**8 + _eight_digits(low)
            return np.float32(f64(-digits) * 1e-16)
    value, stop = parse_number(text, start)
    value = -np.inf if np.float32(value) == LOG_ZERO else value
    return np.float32(value if stop == end and value < 1e30 else np.nan)


@inline
def _bits(value: Any) -> int:
    return i64(np.float32(value).view(np.uint32))


@inline
def _is_blank(byte: int) -> bool:
    return is_separator(byte) & (byte != NEWLINE)


@inline
def _scan_line(text: Array, at: int, order: int, is_top: bool, line: Array) -> tuple[int, bool]:
    """Fill in the hashes of context, suffix and word, the values, and the whole's hash.

    Returns where the line ends, and whether it is a usual one.
    """
    base, marks = at, low_bytes(text, at)
    start = second = last = end = 0
    for field in range(order + 1):
        while not marks:
            base += 64
            marks = low_bytes(text, base)
        last, end, marks = end + 1, base + trailing_zeros(marks), marks & (marks - 1)
        start = end + 1 if field == 0 else start
        second = end + 1 if field == 1 else second
    logp, backoff, stop = _value(text, at, start - 1), np.float32(0), end
    if _is_blank(text[u64(end)]):
        while not marks:
            base += 64
            marks = low_bytes(text, base)
        stop = base + trailing_zeros(marks)
        backoff = _value(text, end + 1, stop)
    line[0], line[1] = span_hash(text, start, last - 1), span_hash(text, second, end)
    line[2], line[3] = span_hash(text, last, end), _bits(backoff) << 32 | _bits(logp)
    if not is_top:
        line[4] = span_hash(text, start, end)
    spaced = _is_blank(text[u64(start - 1)]) & _is_blank(text[u64(second - 1)])
    return stop, spaced & (text[u64(stop)] == NEWLINE) & (logp <= 0) & (backoff == backoff)


@kernel
def parse_records(
    text: Array, order: int, words: SpanTable, below: SpanTable, records: Array, passed: Array
) -> tuple[int, int]:
    """Fill in records, and which lines were passed over, not counting blank ones.

    Lines wait for their look-ups, so that cache misses overlap. Returns both outputs' sizes.
    """
    waiting, usual = scratch(_WAITING, np.int64), scratch(_WAITING, np.bool_)
    at = count = others = 0
    is_top = records.shape[1] == 2
    while at < len(text) - _PADDED:
        size = 0
        while size < _WAITING and at < len(text) - _PADDED:
            end, usual[u64(size)] = _scan_line(text, at, order, is_top, waiting[size:])
            blank = False
            if not usual[u64(size)]:
                end = skip_blanks(text, at)
                blank = text[end] == NEWLINE
                while text[end] != NEWLINE:
                    end += 1
            expect_span(below, waiting[u64(size)])
            expect_span(below, waiting[u64(size + 1)])
            expect_span(words, waiting[u64(size + 2)])
            at, size = end + 1, size + _FIELDS * (not blank)
        for i in range(0, size, _FIELDS):
            context, suffix = find_span(below, waiting[i]), find_span(below, waiting[i + 1])
            word = find_span(words, waiting[i + 2])
            impossible = (word == BOS) | ((order == 2) & (context == EOS))
            if usual[i] & (context | suffix | word >= 0) & (not impossible):
                records[u64(count), 0] = context << 32 | word
                records[u64(count), 1] = waiting[i + 3] & (LOW_HALF if word == EOS else -1)
                if not is_top:
                    records[u64(count), 2] = waiting[i + 4]
                count += 1
            else:
                passed[others] = count + others
                others += 1
    return count, others
