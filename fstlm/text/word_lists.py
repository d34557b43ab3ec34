"""Lists of words: a vocabulary, a lexicon, a symbol table or a frequency list."""

import os
import re
import unicodedata
from collections.abc import Iterable

from fstlm.errors import FstlmError, warn
from fstlm.files import StrPath, describe, read_lines, suffix
from fstlm.text.batches import check_no_file_names, strings
from fstlm.text.hunspell import Dictionary, affix_file, read_dictionary, read_hunspell
from fstlm.text.rows import FENCE, WORD_HEADINGS, is_number, mostly, split_cells, without_total

type Words = StrPath | Iterable[str]
"""A file's path, or the words."""


def list_words(words: Words, encoding: str = "utf-8") -> list[str]:
    """The words of a file, or those given, checked."""
    if isinstance(words, str | os.PathLike):
        return read_word_list(words, encoding)
    listed = strings(words, "word")
    if len(listed) == 1:
        check_no_file_names(listed)
    return listed


def dictionary_of(words: Words, encoding: str = "utf-8") -> Dictionary:
    """The same, with all else that a Hunspell dictionary says."""
    if isinstance(words, str | os.PathLike) and (affixes := affix_file(words)):
        return read_dictionary(words, affixes)
    return Dictionary([word for word in list_words(words, encoding) if len(word.split()) == 1])


def check_no_flags(path: StrPath, lines: list[str]) -> None:
    """Refuse a Hunspell dictionary that has come without the file that explains its flags."""
    flagged = [line for line in lines[:1000] if re.match(r"[^\s/]+/\w", line)]
    counted = bool(lines) and lines[0].strip().isdigit()
    if flagged and (suffix(path) == ".dic" or (counted and 5 * len(flagged) > len(lines[:1000]))):
        raise FstlmError(
            f"{describe(path)} has Hunspell's flags, as in {flagged[0][:40]!r}; name it NAME.dic, "
            "uncompressed, and put its NAME.aff beside it"
        )


def read_word_list(path: StrPath, encoding: str = "utf-8") -> list[str]:
    """Read a word on each line, alone or with a number, or a Hunspell .dic beside its .aff."""
    if affixes := affix_file(path):
        return read_hunspell(path, affixes)
    return [row[0] for row in read_word_rows(path, encoding)]


def read_word_rows(path: StrPath, encoding: str) -> list[list[str]]:
    """Each word of a file, followed by the other cells of its line.

    Any token can be a word, so a character is the separator only if most lines have one. A title,
    a header, a total and comments are skipped, and so are a few phrases, with a warning.
    """
    lines = [
        (number, unicodedata.normalize("NFC", line))
        for number, line in read_lines(path, encoding)
        if line.strip() and not line.startswith("sep=") and not FENCE.fullmatch(line)
    ]
    check_no_flags(path, [line for _, line in lines[:1000]])
    if suffix(path) == ".dic" and lines and lines[0][1].strip().isdigit():
        del lines[0]  # The number of entries.
    separator = next((s for s in "\t;," if mostly(s in line for _, line in lines)), " ")
    rows = [split_cells(line, separator if separator in line else " ", 1) for _, line in lines]
    if mostly(len(row) > 1 and is_number(row[0]) and not is_number(row[1]) for row in rows):
        # A count or a rank comes first, as from `uniq -c`.
        rows = [[row[1], *(row[2:] or row[:1])] if len(row) > 1 else row for row in rows]
    entries, phrases, headed = list[list[str]](), [], False
    for (number, line), row in zip(lines, rows, strict=True):
        # Below the top of a table, what follows a word need not be a number: it may be "n/a".
        is_data = separator != " " and separator in line and bool(headed or entries)
        headed |= len(row) > 1 and row[0].lower() in WORD_HEADINGS
        if " " not in row[0] and (is_data or all(map(is_number, row[1:2]))):
            entries.append(row)
        elif not line.startswith("# "):
            is_title = not entries and not any(map(is_number, row[1:]))
            phrases.append((is_title, f"line {number}: {line[:60]!r} is not one word"))
    if len(entries) < max(len(phrases), 1):
        problem = f", {phrases[0][1]}" if phrases else " has no words"
        raise FstlmError(f"{describe(path)}{problem}; put each word on a line of its own")
    if skipped := [problem for is_title, problem in phrases if not is_title]:
        warn(f"{describe(path)}, {skipped[0]}; {len(skipped):,} such line(s) were skipped")
    entries = without_total(entries)
    words = [row[0] for row in entries]
    if len(words) > 1 and words[0].istitle() and words[0].lower() in WORD_HEADINGS:
        warn(f"{describe(path)}: {words[0]!r} is taken as a word; remove it if it is a header")
    if not any(words):
        raise FstlmError(f"{describe(path)} has no words in its first column; put them there")
    return [row for row in entries if row[0] not in ("", "<eps>", "<epsilon>", "#0")]
