"""Tokenisers. Each rewrites text so that white space separates its tokens, and keeps its lines."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import xxhash

from fstlm.errors import FstlmError, check_choice, require_extra
from fstlm.store import Part

SPACE = "<space>"
"""How a character model writes the space."""

WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['’][\p{L}][\p{L}\p{M}\p{N}]*)*"
"""A word, for the `regex` module: letters and digits, with apostrophes inside."""

_MARKERS = "<unk>|<s>|</s>"
_CHECKED_CHARS = 2000


class Tokenizer:
    """Splits on spaces and tabs, as other toolkits do."""

    name = "whitespace"
    """Tokenisers of one name split alike."""
    word_mark = ""
    """If tokens are pieces of words, what the first piece of each starts with."""

    @cached_property
    def is_plain(self) -> bool:
        """Whether `spaced` has nothing to do."""
        return type(self) is Tokenizer

    def spaced(self, text: str) -> str:
        """The same lines, with spaces between their tokens."""
        return text

    def split(self, sentence: str) -> list[str]:
        return re.findall(r"[^ \t\r\n\0]+", self.spaced(sentence))

    def join(self, tokens: Sequence[str]) -> str:
        """Tokens as readable text."""
        return " ".join(tokens)

    def sentence(self, items: Sequence[str]) -> str:
        """A sentence that was given as a list, of this tokeniser's tokens or else of words."""
        return " ".join(items)

    def to_part(self) -> Part:
        return Part("tokenizer", {"name": self.name})


class AssumedTokenizer(Tokenizer):
    """White space, for want of a record. It refuses text that needs the suspected tokeniser.

    Attributes:
        suspected: `chars`, `words` or `subwords`, if the vocabulary looks so.
        characters: Those that the suspected tokeniser would split off, and the model knows.
    """

    def __init__(self, suspected: str = "", characters: str = "") -> None:
        self.suspected, self.characters = suspected, characters
        self.is_plain = not suspected

    def _misfit(self, sample: str) -> str | None:
        """One of the tokens that should have been split, if there are too many for chance."""
        tokens = re.sub(f"{_MARKERS}|{SPACE}", " ", sample).split()
        known = f"[{re.escape(self.characters)}]"
        if self.suspected == "subwords":
            wrong, share = tokens * (SubwordTokenizer.word_mark not in sample), 0.0
        elif self.suspected == "chars":
            wrong, share = list(filter(re.compile(f"{known}{{2}}").search, tokens)), 0.3
        else:
            wrong, share = list(filter(re.compile(rf"\w{known}|{known}\w").search, tokens)), 0.02
        return wrong[0] if len(wrong) > share * len(tokens) else None

    def spaced(self, text: str) -> str:
        if self.suspected and (token := self._misfit(text[:_CHECKED_CHARS])):
            remedy = f"give --tokens {self.suspected}"
            if self.suspected == "subwords":
                remedy = "use the .fstlm file that training wrote"
            raise FstlmError(
                f"the model's file does not record its tokeniser, but its tokens look like "
                f"{self.suspected}, and the text is not split so, as in {token[:30]!r}; {remedy}, "
                "or give --tokens whitespace to take the text as it is"
            )
        return text

    def to_part(self) -> Part:
        return Part("tokenizer", {"name": self.name, "assumed": [self.suspected, self.characters]})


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

    def sentence(self, items: Sequence[str]) -> str:
        are_tokens = all(len(item) == 1 or item in (SPACE, "<unk>") for item in items)
        return self.join(items) if are_tokens else " ".join(items)


class SubwordTokenizer(Tokenizer):
    """Splits on white space, then into pieces: `▁walk ing`. `fstlm.learn_subwords` makes one."""

    word_mark = "▁"

    def __init__(self, model: bytes) -> None:
        """From the contents of a SentencePiece model file."""
        self._model = model
        self.name = f"subwords-{xxhash.xxh32_hexdigest(model)}"

    @cached_property
    def _processor(self) -> Any:
        library = require_extra("sentencepiece", "subword")
        try:
            return library.SentencePieceProcessor(model_proto=self._model or b"?")
        except RuntimeError as error:
            raise FstlmError("the subword tokeniser is damaged; train the model again") from error

    def spaced(self, text: str) -> str:
        typed = re.findall(r"[^ \t\r\n\0]+|\n", text)
        pieces = {word: word for word in ["\n", *_MARKERS.split("|")]}
        for word in set(typed) - pieces.keys():
            # A mark in the text itself would start another word.
            plain = word.replace(self.word_mark, "_").encode(errors="replace").decode()
            pieces[word] = " ".join(self._processor.encode(plain, out_type=str))
        return " ".join(map(pieces.__getitem__, typed))

    def join(self, tokens: Sequence[str]) -> str:
        text = "".join(tokens).replace("<unk>", " <unk>")
        return text.replace(self.word_mark, " ").strip(" ")

    def sentence(self, items: Sequence[str]) -> str:
        text = " ".join(items)
        return self.join(items) if self.word_mark in text else text

    def to_part(self) -> Part:
        return Part("subwords", arrays={"model": np.frombuffer(self._model, np.uint8)})


TOKENIZERS: dict[str, type[Tokenizer]] = {
    kind.name: kind for kind in (Tokenizer, WordTokenizer, CharacterTokenizer)
}


def get_tokenizer(tokens: str | Tokenizer) -> Tokenizer:
    if isinstance(tokens, Tokenizer):
        return tokens
    check_choice("tokeniser", tokens, TOKENIZERS)
    return TOKENIZERS[tokens]()


def tokenizer_from_part(part: Part) -> Tokenizer:
    if part.kind == "subwords":
        return SubwordTokenizer(part.array("model", np.uint8).tobytes())
    if "assumed" in part.settings:
        return AssumedTokenizer(*map(str, part.settings["assumed"]))
    return TOKENIZERS[part.settings["name"]]()
