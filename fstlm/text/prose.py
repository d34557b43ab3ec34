"""Finding the words of running text, and what around them is not to be touched.

Text is cut at white space into chunks. A chunk that looks like an address, a path or code is one
token. Any other is split into words, numbers and marks.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.jit import Array, inline, kernel
from fstlm.text.orthography import ENGLISH, Orthography

WORD, FIXED, CODE, NUMBER, END, MARK = range(6)
"""Kinds of token. Only a WORD may be changed. END closes a sentence, and has no characters."""

LOWER, INITIAL, CAPITAL, UPPER = range(4)
"""Shapes of word. An INITIAL capital is one that any word would have in that place."""

NUMBER_WORD = "<num>"

TOKEN = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),
        ("passage", "i4"),
        ("kind", "u1"),
        ("shape", "u1"),
        ("joined", "?"),  # whether one plain space is all that parts it from the WORD before
        ("hyphenated", "?"),  # whether a hyphen ties it to another word
    ],
    align=True,
)

# Classes of character. Those up to _ACCENT make up words.
_SMALL, _BIG, _DIGIT, _ACCENT, _APOSTROPHE, _HYPHEN, _STOP, _OPENER, _OTHER, _CODE = range(10)
_BLANK, _NEWLINE, _LITERAL, _BORDER = range(10, 14)
_LISTED = {
    **dict.fromkeys("'’", _APOSTROPHE),
    **dict.fromkeys("-‐‑", _HYPHEN),
    **dict.fromkeys(".!?…。！？।؟", _STOP),
    **dict.fromkeys('"“‘«„:([¿¡—*>', _OPENER),
    **dict.fromkeys("@/\\_=#$%{}|~^`&+\u00ad\ufffd", _CODE),
    **dict.fromkeys("\u200c\u200d", _ACCENT),
    **dict.fromkeys("\n\u2028\u2029\x85", _NEWLINE),
    "\ufeff": _BLANK,
    "\ufffc": _LITERAL,
}
_CATEGORIES = {"Lu": _BIG, "Lt": _BIG, "L": _SMALL, "M": _ACCENT, "N": _DIGIT, "C": _CODE}
_PERIOD, _COLON, _COMMA, _SPACE, _OPEN, _CLOSE, _HASH, _STAR, _QUOTE, _PLUS = b".:, ()#*>+"
_LEFT_QUOTE, _ZERO = ord("‘"), ord("0")
_CONSONANT, _LABEL = 1, 2
_STANDS_FOR = np.array([[*map(ord, text)] for text in ("<unk>", NUMBER_WORD, "</s>\0")], np.int32)


class Prose(NamedTuple):
    text: str
    """The passages, with one character between them. Tokens index into this."""
    tokens: Array
    """Of dtype TOKEN. A passage that has any ends with END."""
    folded: str
    """Each token as a language model would know it, followed by a line feed."""


def fold(text: str) -> str:
    """In lower case, with accents composed and apostrophes straight."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.replace("İ", "i").lower()).replace("’", "'")


def styled(words: str, typed: str, curly: bool = False) -> str:
    """Carry the capitals of what was typed over to its replacement, and its kind of apostrophe."""
    if "’" in typed or (curly and "'" not in typed):
        words = words.replace("'", "’")
    if typed.isupper() and len(typed) > 1:
        return words.upper()
    if typed[:1].isupper() and words.split(" ")[0].islower():
        return words[0].title() + words[1:]
    return words


@lru_cache(1 << 16)
def _class_of(code: int) -> int:
    char = chr(code)
    category = unicodedata.category(char)
    by_category = _CATEGORIES.get(category, _CATEGORIES.get(category[0], _OTHER))
    return _LISTED.get(char, _BLANK if char.isspace() else by_category)


_ASCII_CLASSES = np.array([_class_of(code) for code in range(128)], np.uint8)


class _Text(NamedTuple):
    codes: Array
    classes: Array
    misread: int
    """The bits of the digits that may stand for letters."""
    traits: Array
    """Of each code point, as far as one past the last that has any."""
    clips: bool
    elides: bool
    capital_nouns: bool


@lru_cache(16)
def _traits(consonants: str, labels: str) -> Array:
    listed = {_CONSONANT: [*map(ord, consonants + consonants.upper())], _LABEL: [*map(ord, labels)]}
    traits = np.zeros(max([0, *listed[_CONSONANT], *listed[_LABEL]]) + 2, np.uint8)
    for trait, codes in listed.items():
        traits[codes] |= trait
    return traits


@inline
def _has(text: _Text, at: int, trait: int) -> bool:
    return text.traits[min(text.codes[at], len(text.traits) - 1)] & trait != 0


@inline
def _is_code(text: _Text, start: int, stop: int) -> bool:
    """Whether a chunk has a sign that prose does not, or punctuation where prose has none."""
    codes, classes = text.codes, text.classes
    letters = 0
    for at in range(start, stop):
        kind, code = classes[at], codes[at]
        letters += (kind <= _BIG) + 2 * (kind == _DIGIT)
        if kind == _CODE:
            return True
        if kind > _ACCENT and at + 1 < stop:
            before_letter, after_word = classes[at + 1] <= _BIG, classes[at - 1] <= _ACCENT
            if code == _OPEN and after_word:
                return True
            if before_letter and code in (_PERIOD, _COLON) and codes[at - 1] != _PERIOD:
                return True
            if before_letter and kind == _HYPHEN and letters < 2:
                return True  # -x, --flag, or n-gram.
    return False


@inline
def _word_at(text: _Text, start: int) -> tuple[int, int, int]:
    """The end, kind and shape of the word or number that starts here."""
    codes, classes = text.codes, text.classes
    at, small, big, digits, misread, humped = start, 0, 0, 0, 0, False
    while True:
        kind = classes[at]
        if kind > _ACCENT:
            inner = kind == _APOSTROPHE and classes[at + 1] <= _BIG and not text.elides
            decimal = codes[at] in (_PERIOD, _COMMA, _COLON) and classes[at - 1] == _DIGIT
            if not inner and not (decimal and classes[at + 1] == _DIGIT):
                break
        misread += 0 <= codes[at] - _ZERO <= 9 and text.misread >> codes[at] - _ZERO & 1
        humped |= kind == _BIG and small > 0
        small, big, digits = (
            small + (kind == _SMALL),
            big + (kind == _BIG),
            digits + (kind == _DIGIT),
        )
        at += 1
    shape = LOWER if classes[start] != _BIG else UPPER if big > 1 and not small else CAPITAL
    # A word broken over a line end, or cut off by a hyphen, is only part of one.
    broken = classes[at] == _HYPHEN and classes[at + 1] >= _BLANK
    before = start - 1
    while classes[before] in (_BLANK, _NEWLINE):
        before -= 1
    broken |= before < start - 1 and classes[before] == _HYPHEN and classes[before - 1] <= _ACCENT
    # A lone letter is a label or a variable more often than a slip. `a` may start a split word.
    lone = at - start == 1 and (big == 1 or classes[at] != _BLANK or _has(text, start, _LABEL))
    odd = humped or lone or (big > 1 and small > 0)
    if digits and not digits == misread < small + big:
        return at, NUMBER, shape
    return at, FIXED if odd or broken or at - start > limits.WORD_CHARS else WORD, shape


@inline
def _is_abbreviation(text: _Text, start: int, end: int) -> bool:
    """An initial, or a short word without a vowel: Mr, Dr, St, vs."""
    vowels = 0
    for at in range(start, end):
        vowels += not _has(text, at, _CONSONANT)
    return end - start <= 3 and (vowels == 0 or (end - start == 1 and text.classes[start] == _BIG))


@inline
def _add(tokens: Array, count: int, start: int, end: int, passage: int, kind: int) -> int:
    """Append a token, unless it would end a sentence that has none. Returns the new count."""
    if kind == END and (count == 0 or tokens[count - 1].kind == END):
        return count
    token = tokens[count]
    token.start, token.end, token.passage = start, end, passage
    token.kind, token.shape, token.joined, token.hyphenated = kind, LOWER, False, False
    return count + 1


@kernel
def _scan(text: _Text, tokens: Array) -> int:
    """The text starts and ends with a border."""
    codes, classes = text.codes, text.classes
    at, count, passage, newlines, chunk_end, code_end = 1, 0, 0, 1, 0, 0
    opening, closing, heading, quoting = True, False, False, False
    while at < len(codes) - 1:
        kind, start = classes[at], at
        if kind >= _BLANK and kind != _LITERAL:
            at, newlines = at + 1, newlines + (kind == _NEWLINE)
            if closing or kind == _BORDER or newlines > 1 or (newlines and heading):
                count = _add(tokens, count, start, start, passage, END)
                opening, closing, heading = True, False, False
            passage, newlines = passage + (kind == _BORDER), newlines + (kind == _BORDER)
            quoting &= newlines < 2 and kind != _BORDER
            continue
        if at >= chunk_end:
            chunk_end = at + 1
            while (classes[chunk_end] == kind) if kind == _LITERAL else classes[chunk_end] < _BLANK:
                chunk_end += 1
            code_end = chunk_end
            while code_end > at and _APOSTROPHE <= classes[code_end - 1] <= _OTHER:
                code_end -= 1
            bullet = kind == _HYPHEN or codes[at] in (_HASH, _STAR, _PLUS)
            for i in range(at, chunk_end):
                bullet &= codes[i] == codes[at]
            if newlines and bullet:
                count = _add(tokens, count, start, start, passage, END)
                at, opening, heading, newlines = chunk_end, True, codes[at] == _HASH, 0
                continue
            if kind != _LITERAL and not _is_code(text, at, chunk_end):
                code_end = at
        newlines = 0
        if at < code_end:
            at, opening = code_end, False
            count = _add(tokens, count, start, at, passage, CODE)
        elif kind <= _DIGIT:
            at, found, shape = _word_at(text, start)
            if found == WORD and classes[at] == _APOSTROPHE and text.clips:
                # The apostrophe stands for letters, unless it closes a quotation.
                found = FIXED if classes[at + 1] <= _BIG or not quoting else WORD
            count = _add(tokens, count, start, at, passage, found)
            token, last = tokens[count - 1], tokens[max(count - 2, 0)]
            token.shape = INITIAL if (opening or text.capital_nouns) and shape == CAPITAL else shape
            adjacent = last.end == start - 1 and codes[start - 1] == _SPACE
            token.joined = adjacent and last.kind == WORD and found == WORD
            tied = classes[start - 1] == _HYPHEN and last.end == start - 1 and count > 1
            token.hyphenated = tied or (classes[at] == _HYPHEN and classes[at + 1] <= _DIGIT)
            opening = closing = False
        else:
            at, last = at + 1, tokens[max(count - 1, 0)]
            inside_word = classes[start - 1] <= _ACCENT and classes[at] <= _ACCENT
            after_word = count > 0 and last.kind <= FIXED and last.end == start
            if inside_word and (kind == _HYPHEN or (kind == _APOSTROPHE and text.elides)):
                continue
            if after_word and codes[start] == _PERIOD and _is_abbreviation(text, last.start, start):
                continue
            count = _add(tokens, count, start, at, passage, MARK)
            closing |= kind == _STOP
            opening |= kind == _OPENER
            if kind == _APOSTROPHE or codes[start] == _LEFT_QUOTE:
                quoting = classes[start - 1] > _ACCENT and classes[at] < _BLANK
    return count


@kernel
def _spell(codes: Array, tokens: Array, out: Array) -> int:
    at = 0
    for token in tokens:
        if not CODE <= token.kind <= END:
            for i in range(token.start, token.end):
                out[at] = codes[i]
                at += 1
        else:
            for code in _STANDS_FOR[token.kind - CODE]:
                out[at] = code
                at += code > 0
        out[at] = 10
        at += 1
    return at


def scan(passages: Sequence[str], digits: str = "", orthography: Orthography = ENGLISH) -> Prose:
    """Find the tokens of independent passages.

    Args:
        digits: Those that may stand for letters in a word that has more letters than digits.
    """
    text = "\n".join(["", *passages, "", ""])
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    classes = _ASCII_CLASSES.take(codes, mode="clip")
    if not text.isascii():
        others = np.flatnonzero(codes > 127)
        distinct, places = np.unique(codes[others], return_inverse=True)
        classes[others] = np.array([_class_of(code) for code in distinct.tolist()])[places]
    classes[[*accumulate([len(passage) + 1 for passage in passages], initial=0), -1]] = _BORDER
    tokens = np.empty(2 * len(codes), TOKEN)
    consonants, labels, clips, elides, nouns = orthography
    misread, traits = sum(1 << int(d) for d in digits), _traits(consonants, labels)
    tokens = tokens[: _scan(_Text(codes, classes, misread, traits, clips, elides, nouns), tokens)]
    out = np.empty(len(codes) + 6 * len(tokens), np.int32)
    return Prose(text, tokens, fold(str(out[: _spell(codes, tokens, out)].data, "utf-32-le")))
