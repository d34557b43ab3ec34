"""Tokenisers. Each rewrites text so that white space separates its tokens, and keeps its lines."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from fstlm.errors import check_choice
from fstlm.store import Part

SPACE = "<space>"
"""How a character model writes the space."""

WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['’][\p{L}][\p{L}\p{M}\p{N}]*)*"
"""A word, for the `regex` module: letters and digits, with apostrophes inside."""

_MARKERS = "<unk>|<s>|</s>"


class Tokenizer:
    """Splits on spaces and tabs, as other toolkits do."""

    name = "whitespace"

    def spaced(self, text: str) -> str:
        """The same lines, with spaces between their tokens."""
        return text

    def split(self, sentence: str) -> list[str]:
        return re.findall(r"[^ \t\r\n\0]+", self.spaced(sentence))

    def join(self, tokens: Sequence[str]) -> str:
        """Tokens as readable text."""
        return " ".join(tokens)

    def to_part(self) -> Part:
        return Part("tokenizer", {"name": self.name})

    @classmethod
    def from_part(cls, part: Part) -> "Tokenizer":
        return cls()


@cache
def _word_pattern() -> Any:
    import regex

    return regex.compile(rf"{WORD}|{_MARKERS}|[^\s\0]|\n")


class WordTokenizer(Tokenizer):
    """Finds Unicode words. Every other visible character is a token of its own. Case is kept."""

    name = "words"

    def spaced(self, text: str) -> str:
        return " ".join(_word_pattern().findall(text))


class CharacterTokenizer(Tokenizer):
    """Every character is a token. A run of spaces inside a line is one `<space>`."""

    name = "chars"

    def spaced(self, text: str) -> str:
        text = re.sub(r"[ \t\r\0]{2,}|[\t\r\0]", " ", text)
        text = text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
        text = "\t".join(text).replace(" ", SPACE)
        return text.replace("\t".join("<unk>"), "<unk>")

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(" " if token == SPACE else token for token in tokens)


TOKENIZERS: dict[str, type[Tokenizer]] = {
    kind.name: kind for kind in (Tokenizer, WordTokenizer, CharacterTokenizer)
}


def get_tokenizer(tokens: str | Tokenizer) -> Tokenizer:
    if isinstance(tokens, Tokenizer):
        return tokens
    check_choice("tokeniser", tokens, TOKENIZERS)
    return TOKENIZERS[tokens]()


def tokenizer_from_part(part: Part) -> Tokenizer:
    return TOKENIZERS[part.settings["name"]].from_part(part)
