"""How a catalogue's names stand in the word list.

A name's key is folded, with GAP for each run of spaces, and cut to the length of the longest word.
`Words.cased` has the names of each key that is not itself the only one, a line each.
"""

from collections.abc import Iterable, Iterator

from fstlm import limits
from fstlm.jit import Array
from fstlm.spelling.lookup.candidates import GAP
from fstlm.spelling.model.words import Words
from fstlm.text.prose import fold


def forms_of(names: Iterable[str]) -> list[str]:
    """The keys, not yet folded."""
    return [GAP.join(name.split())[: limits.WORD_CHARS].rstrip() for name in names]


def key_lines(names: Iterable[str]) -> str:
    """The key of each name, followed by a line feed."""
    return fold("\n".join([*forms_of(names), ""]).encode(errors="replace").decode())


def names_of(words: Words, entries: Array) -> Iterator[list[str]]:
    """The names that each entry stands for, commonest first."""
    for entry, key in zip(
        entries.tolist(), words.lines(entries).decode().split("\n"), strict=False
    ):
        yield (words.replacements.get(entry) or words.cased.get(key, key)).split("\n")
