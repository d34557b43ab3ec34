"""Words and their numbers."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.jit import Array, frozen, inline, kernel, prefetch, scratch, u64
from fstlm.store import Part, expect
from fstlm.text.scanning import (
    NEWLINE,
    NUMBER_MASK,
    empty_slots,
    home_slot,
    is_separator,
    padded,
    probe,
    text_size,
    token_end,
    token_key,
)

UNK, BOS, EOS = 0, 1, 2
SPECIALS = ("<unk>", "<s>", "</s>")
SPECIAL_LINES = "".join(f"{word}\n" for word in SPECIALS).encode()

END_OF_LINE, MISSING = -1, -2
_BATCH = 4 * 64
_WHITE_SPACE = frozenset(" \t\r\n\0")


class Interned(NamedTuple):
    numbers: Array
    """int32, one for each token, and END_OF_LINE for each line feed."""
    words: bytes
    """The distinct tokens in order of first appearance, each followed by a line feed."""


@inline
def _next_batch(
    text: Array, at: int, slots: Array, numbers: Array, count: int, batch: Array
) -> tuple[int, int, int]:
    """Find tokens ahead of their look-ups, so that cache misses overlap.

    Each gets four items of `batch`: its start, end, key, and place in `numbers`, where line ends
    are written at once. Returns the new `at` and `count`, and how many items there are.
    """
    size = 0
    while at < text_size(text) and size < len(batch):
        if is_separator(text[u64(at)]):
            numbers[u64(count)] = END_OF_LINE
            count += text[u64(at)] == NEWLINE
            at += 1
            continue
        end = token_end(text, at)
        key = token_key(text, at, end)
        prefetch(slots, 8 * home_slot(slots, key))
        batch[u64(size)], batch[u64(size + 1)] = at, end
        batch[u64(size + 2)], batch[u64(size + 3)] = key, count
        at, count, size = end + (text[u64(end)] != NEWLINE), count + 1, size + 4
    return at, count, size


@kernel
def _intern(text: Array, slots: Array, numbers: Array, words: Array) -> tuple[int, int]:
    """Returns the sizes of both outputs, or -1 if the table is too small."""
    batch = scratch(_BATCH, np.int64)
    at = count = distinct = used = 0
    while at < text_size(text):
        at, count, size = _next_batch(text, at, slots, numbers, count, batch)
        for i in range(0, size, 4):
            start, end, key = batch[i], batch[i + 1], batch[i + 2]
            slot = probe(slots, text, key, text, start, end)
            if slots[slot] == 0:
                if 3 * distinct > len(slots):
                    return -1, -1
                slots[slot], slots[slot + 1] = key, start << 31 | distinct
                for j in range(start, end):
                    words[used + j - start] = text[j]
                distinct, used = distinct + 1, used + end - start + 1
                words[used - 1] = NEWLINE
            numbers[batch[i + 3]] = slots[slot + 1] & NUMBER_MASK
    return count, used


def _intern_with_table(text: Array, expected: int) -> tuple[Interned, Array]:
    numbers, words = np.empty(len(text), np.int32), np.empty(len(text), np.uint8)
    while True:
        slots = empty_slots(expected)
        count, used = _intern(text, slots, numbers, words)
        if count >= 0:
            return Interned(numbers[:count], words[:used].tobytes()), slots
        expected *= 4


def intern(data: bytes) -> Interned:
    """Number the white-space-separated tokens of UTF-8 text by first appearance."""
    return _intern_with_table(padded(data), len(data) // 40 + 16)[0]


@kernel
def _count(numbers: Array, counts: Array) -> None:
    for number in numbers:
        counts[u64(number - END_OF_LINE)] += 1


def count_numbers(numbers: Array, size: int) -> Array:
    """How often each of `size` word numbers occurs. Unlike `np.bincount`, it releases the GIL."""
    counts = np.zeros(size + 1, np.int64)
    _count(frozen(numbers), counts)
    return counts[1:]


@inline
def number_of(slots: Array, spellings: Array, key: int, text: Array, start: int, end: int) -> int:
    slot = probe(slots, spellings, key, text, start, end)
    return slots[slot + 1] & NUMBER_MASK if slots[slot] else MISSING


@inline
def look_up_into(text: Array, slots: Array, spellings: Array, numbers: Array) -> int:
    batch = scratch(_BATCH, np.int64)
    at = count = 0
    while at < text_size(text):
        at, count, size = _next_batch(text, at, slots, numbers, count, batch)
        for i in range(0, size, 4):
            found = number_of(slots, spellings, batch[i + 2], text, batch[i], batch[i + 1])
            numbers[u64(batch[i + 3])] = found
    return count


@kernel
def _look_up(text: Array, slots: Array, spellings: Array, numbers: Array) -> int:
    return look_up_into(text, slots, spellings, numbers)


@kernel
def _frame(numbers: Array, keep_blank: bool, tokens: Array) -> int:
    count, words = 0, 0
    for number in numbers:
        tokens[count] = BOS
        if number == END_OF_LINE:
            count += keep_blank and words == 0
            tokens[count] = EOS
            count += keep_blank or words > 0
            words = 0
        elif number != BOS and number != EOS:
            count += words == 0
            tokens[count] = max(number, UNK)
            count += 1
            words += 1
    return count


def frame(numbers: Array, *, keep_blank: bool = False) -> Array:
    """Lines of word numbers as one stream of `<s> ... </s>` sentences.

    Missing words become `<unk>`. Sentence markers already in the text are not doubled.
    """
    tokens = np.empty(len(numbers) + np.count_nonzero(numbers == END_OF_LINE) + 1, np.int32)
    return tokens[: _frame(numbers, keep_blank, tokens)]


class Vocabulary(Sequence[str]):
    """The words of a model, numbered from 0: `<unk>`, `<s>`, `</s>`, then the rest.

    Look-ups in a model are fastest when common words come first.

    Attributes:
        spellings: The words as padded UTF-8, each followed by a line feed.
        offsets: Where each word starts in `spellings`, and where the last one's line ends.
        slots: The hash table; see `fstlm.text.scanning`.
    """

    def __init__(self, words: Iterable[str] | bytes = ()) -> None:
        """Number `words`, or the lines of UTF-8 text, in the order given, ignoring repeats."""
        if not isinstance(words, bytes):
            words = "\n".join(_checked(word) for word in words).encode()
        interned = intern(SPECIAL_LINES + words)
        self._adopt(interned.words)

    def _adopt(self, lines: bytes) -> None:
        self.spellings = padded(lines)
        ends = np.flatnonzero(self.spellings[: len(lines)] == NEWLINE) + 1
        self.offsets = frozen(np.concatenate(([0], ends)))
        self.longest = int(np.diff(self.offsets).max()) - 1
        if self.longest > limits.TOKEN_BYTES:
            raise FstlmError(
                f"the token {self[int(np.diff(self.offsets).argmax())][:30]!r}... has "
                f"{self.longest:,} bytes, and the limit is {limits.TOKEN_BYTES:,}; remove it, "
                "or split the text into characters with --tokens chars"
            )
        interned, slots = _intern_with_table(self.spellings, len(ends))
        expect(interned.words == lines, "the vocabulary has a blank or repeated word")
        self.slots = frozen(slots)

    @property
    def lines(self) -> bytes:
        """The words in UTF-8, each followed by a line feed."""
        return self.spellings[: self.offsets[-1]].tobytes()

    @cached_property
    def words(self) -> list[str]:
        return self.lines.decode().split("\n")[:-1]

    @cached_property
    def is_composed(self) -> bool:
        """Whether every word is in Unicode's normal form C."""
        return unicodedata.is_normalized("NFC", self.lines.decode())

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __getitem__(self, index: Any) -> Any:
        return self.words[index]

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.numbers([word], missing=-1)[0] >= 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and np.array_equal(self.spellings, other.spellings)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.lines,)

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"

    def index(self, value: str, start: int = 0, stop: int | None = None) -> int:
        number = int(self.numbers([value], missing=-1)[0])
        if not start <= number < (len(self) if stop is None else stop):
            raise ValueError(f"{value!r} is not in the vocabulary")
        return number

    def look_up(self, data: bytes) -> Array:
        """The number of each token of UTF-8 text, or MISSING; END_OF_LINE for each line feed."""
        text = padded(data)
        numbers = np.empty(len(text), np.int32)
        return numbers[: _look_up(text, self.slots, self.spellings, numbers)]

    def numbers(self, words: Iterable[str] | Vocabulary, missing: int = UNK) -> Array:
        """The number of each word, as int32."""
        if isinstance(words, Vocabulary):
            found = self.look_up(words.lines)[::2]
        else:
            # An empty string or one with white space is no word: look up an invalid byte instead.
            listed = (w.encode(errors="replace") if _is_token(w) else b"\xff" for w in words)
            found = self.look_up(b" ".join(listed))
        return np.where(found < 0, np.int32(missing), found)

    def select(self, numbers: Array) -> Vocabulary:
        """A vocabulary of the special words and then these, in this order."""
        starts = self.offsets[numbers]
        sizes = self.offsets[numbers + 1] - starts
        places = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        return Vocabulary(self.spellings[places].tobytes())

    def to_part(self) -> Part:
        return Part("vocabulary", arrays={"lines": self.spellings[: self.offsets[-1]]})

    @classmethod
    def from_part(cls, part: Part) -> Vocabulary:
        lines = part.array("lines", np.uint8).tobytes()
        expect(lines.startswith(SPECIAL_LINES) and lines.decode(), "no special words")
        vocabulary = cls.__new__(cls)
        vocabulary._adopt(lines)
        return vocabulary


def _is_token(word: str) -> bool:
    return bool(word) and _WHITE_SPACE.isdisjoint(word)


def _checked(word: str) -> str:
    if not _is_token(word):
        raise FstlmError(f"{word!r} cannot be a word: a word is not empty and has no white space")
    return word
