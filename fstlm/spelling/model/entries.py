"""How a catalogue's names stand in the word list.

A name's key is folded, with GAP for each run of spaces, and cut to the length of the longest word.
`Words.cased` has the names of each key that is not itself the only one, a line each.
"""

from fstlm import limits
from fstlm.spelling.lookup.candidates import GAP
from fstlm.spelling.model.words import Words
from fstlm.text.prose import fold


def key_lines(names: list[str]) -> str:
    """The key of each name, followed by a line feed. No name starts or ends with a space."""
    text = "".join(names)
    if "  " in text or not text.isprintable():
        names = [" ".join(name.encode(errors="replace").decode().split()) for name in names]
    if max(map(len, names), default=0) > limits.WORD_CHARS:
        names = [name[: limits.WORD_CHARS] for name in names]
    return fold("\n".join([*names, ""])).replace(" ", GAP)


def names_of(words: Words, entry: int) -> list[str]:
    """The names that an entry stands for, commonest first."""
    key = words.key(entry)
    return (words.replacements.get(entry) or words.cased.get(key, key)).split("\n")
