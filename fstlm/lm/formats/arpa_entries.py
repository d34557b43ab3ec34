"""The lines of an ARPA section, however they are spaced, as word numbers and values."""

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.files import Block
from fstlm.jit import Array, inline, kernel, load64, prefetch, scratch
from fstlm.lm.formats.arpa_writer import LOG_ZERO
from fstlm.lm.formats.listed import Listed
from fstlm.text.scanning import (
    NEWLINE,
    home_slot,
    is_separator,
    padded,
    text_size,
    token_end,
    token_key,
)
from fstlm.text.vocabulary import Vocabulary, number_of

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


def _room(order: int, size: int) -> Listed:
    return Listed(np.empty((order, size), np.int32), np.empty(size, "f4"), np.empty(size, "f4"))


def read_entries(name: str, block: Block, order: int, vocabulary: Vocabulary) -> Listed:
    """The text is not decoded, since all but ASCII has to match a unigram, which was."""
    data = block.data
    out = _room(order, block.most_lines)
    count, problem, at = _parse(padded(data), vocabulary.slots, vocabulary.spellings, out)
    if problem:
        line = block.line_at(at)
        found = block.text().split("\n")[line - block.line][:80]
        raise FstlmError(
            f"{name}, line {line}: {_PROBLEMS[problem].format(order=order)}, "
            f"in {found!r}; mend the line, or export the model again"
        )
    return Listed(*(array[..., :count].copy() for array in out))
