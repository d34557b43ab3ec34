"""Reading a corpus, a sentence a line, into word numbers."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from fstlm.errors import FstlmError
from fstlm.files import StrPath, read_blocks
from fstlm.jit import Array
from fstlm.parallel import ordered_map
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import (
    END_OF_LINE,
    SPECIALS,
    UNK,
    Interned,
    Vocabulary,
    frame,
    intern,
)

Text = StrPath | Iterable[str | os.PathLike[str] | Sequence[str]]
"""A file's path, or an iterable of sentences (strings or lists of tokens) and `Path` objects."""

_SENTENCES_A_BLOCK = 1 << 14


def join_lines(sentences: Sequence[str]) -> str:
    """A line for each sentence, whatever line ends it holds."""
    text = "\n".join([*sentences, ""])
    if text.count("\n") != len(sentences):
        text = "".join(sentence.replace("\n", " ") + "\n" for sentence in sentences)
    return text


def text_blocks(text: Text, encoding: str = "utf-8") -> Iterator[str]:
    """Yield a corpus as blocks of whole lines."""
    if isinstance(text, str | os.PathLike):
        yield from (block for _, block in read_blocks(text, encoding))
        return
    items = iter(text)
    while batch := list(islice(items, _SENTENCES_A_BLOCK)):
        if set(map(type, batch)) == {str}:
            yield join_lines(batch)  # type: ignore[arg-type]
            continue
        sentences: list[str] = []
        for item in batch:
            if isinstance(item, os.PathLike):
                yield join_lines(sentences)
                sentences = []
                yield from text_blocks(item, encoding)
            else:
                sentences.append(item if isinstance(item, str) else " ".join(item))
        yield join_lines(sentences)


def tokenize(block: str, tokenizer: Tokenizer, *, compose: bool = True) -> bytes:
    """Lines as UTF-8 tokens. Composing makes `é` one character however it was typed."""
    if compose and not block.isascii():
        block = unicodedata.normalize("NFC", block)
    return tokenizer.spaced(block).encode(errors="replace")


def encode(
    block: str, tokenizer: Tokenizer, vocabulary: Vocabulary, *, keep_blank: bool = False
) -> Array:
    """Lines as one int32 stream of `<s> ... </s>` sentences over a known vocabulary."""
    compose = block.isascii() or vocabulary.is_composed
    numbers = vocabulary.look_up(tokenize(block, tokenizer, compose=compose))
    return frame(numbers, keep_blank=keep_blank)


class Corpus(NamedTuple):
    """A tokenised corpus."""

    tokens: Array
    """int32 word numbers: `<s> ... </s>` for each sentence, end to end."""
    vocabulary: Vocabulary
    tokenizer: Tokenizer


def read_corpus(
    text: Text,
    tokenizer: Tokenizer,
    *,
    min_count: int = 1,
    vocabulary: Iterable[str] | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """Tokenise a corpus and number its words, commonest first, ties by first appearance.

    Blank lines are skipped. Words seen fewer than `min_count` times, or outside a given
    `vocabulary`, become `<unk>`. A given vocabulary is kept whole, seen or not.
    """

    def read(block: str) -> tuple[Interned, Array]:
        found = intern(tokenize(block, tokenizer))
        return found, np.bincount(found.numbers - END_OF_LINE)[1:]

    blocks = list(ordered_map(read, text_blocks(text, encoding)))
    if vocabulary is None:
        seen = Vocabulary(b"".join(found.words for found, _ in blocks))
    else:
        seen = Vocabulary(unicodedata.normalize("NFC", word) for word in vocabulary)
    numberings = [np.maximum(seen.look_up(found.words)[::2], UNK) for found, _ in blocks]
    counts = np.zeros(len(seen), np.int64)
    for numbering, (_, block_counts) in zip(numberings, blocks, strict=True):
        np.add.at(counts, numbering, block_counts)

    ranked = np.argsort(-counts[len(SPECIALS) :], kind="stable") + len(SPECIALS)
    if vocabulary is None:
        ranked = ranked[counts[ranked] >= min_count]
    kept = seen.select(ranked)
    ranks = kept.numbers(seen)

    def renumber(index: int) -> Array:
        # END_OF_LINE is -1, so it picks the last item.
        table = np.append(ranks[numberings[index]], np.int32(END_OF_LINE))
        return frame(table[blocks[index][0].numbers])

    streams = list(ordered_map(renumber, range(len(blocks))))
    if not any(map(len, streams)):
        raise FstlmError("the corpus has no words; give text with a sentence on each line")
    return Corpus(np.concatenate(streams), kept, tokenizer)
