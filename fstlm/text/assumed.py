"""The tokeniser of a model whose file does not record one, as ARPA, FST and count files do not.

White space is assumed, as in other toolkits. But if the vocabulary bears the signs of another
tokeniser, text that plainly has not been through that one is refused.
"""

import re
from collections.abc import Sequence

from fstlm.errors import FstlmError
from fstlm.text.tokenizers import (
    SPACE,
    AssumedTokenizer,
    SubwordTokenizer,
    Tokenizer,
    WordTokenizer,
    get_tokenizer,
)
from fstlm.text.vocabulary import SPECIALS, Vocabulary

_SAMPLE = 2000


def _commonest(vocabulary: Vocabulary) -> list[str]:
    stop = vocabulary.offsets[min(_SAMPLE, len(vocabulary))]
    return vocabulary.spellings[:stop].tobytes().decode().split("\n")[len(SPECIALS) : -1]


def _are_characters(words: Sequence[str]) -> bool:
    return all(len(word) == 1 or word == SPACE for word in words)


def _are_pieces(words: Sequence[str]) -> bool:
    return 10 * sum(word.startswith(SubwordTokenizer.word_mark) for word in words) > len(words)


def _assumed(words: list[str]) -> AssumedTokenizer:
    alone = "".join(word for word in words if len(word) == 1)
    if _are_pieces(words):
        return AssumedTokenizer("subwords")
    if alone and _are_characters(words):
        return AssumedTokenizer("chars", alone)
    marks = re.sub(r"[\w'’]", "", alone)
    # Other ways of splitting off punctuation leave some inside words, as in "e.g." or "e-mail".
    text = " ".join(words)
    if marks and not re.search(r"\w[-.,]|[-.,]\w", text) and WordTokenizer().split(text) == words:
        return AssumedTokenizer("words", marks)
    return AssumedTokenizer()


def tokenizer_for(name: str, vocabulary: Vocabulary, tokens: str | Tokenizer | None) -> Tokenizer:
    """The tokeniser asked for, unless it cannot have made this vocabulary; or else the assumed one.

    Args:
        name: The file, for error messages.
    """
    words = _commonest(vocabulary)
    if tokens is None:
        return _assumed(words)
    tokenizer = get_tokenizer(tokens)
    if tokenizer.name == "chars":
        fits = 2 * sum(len(word) == 1 for word in words) >= len(words)
    elif tokenizer.name == "words":
        fits = SPACE not in words and not _are_pieces(words)
    else:
        fits = not tokenizer.word_mark or _are_pieces(words)
    if not fits:
        raise FstlmError(
            f"{name} was not made with {tokenizer.name} tokens, since its own include "
            f"{' '.join(words[:5])[:60]!r}; name the tokeniser that it was trained with"
        )
    return tokenizer


def check_recorded(name: str, recorded: Tokenizer, tokens: str | Tokenizer | None) -> None:
    """Refuse a tokeniser other than the one that a model file records."""
    if tokens is not None and (asked := get_tokenizer(tokens).name) != recorded.name:
        raise FstlmError(
            f"{name} records that its tokens are {recorded.name}, not {asked}; leave out --tokens"
        )
