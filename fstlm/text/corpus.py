"""Reading a corpus, a sentence a line, into word numbers."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fstlm import workspace
from fstlm.errors import FstlmError
from fstlm.files import STANDARD_INPUT, StrPath, read_blocks
from fstlm.jit import Array
from fstlm.parallel import ordered_map
from fstlm.text.batches import check_no_file_names, items_of, not_text
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import (
    END_OF_LINE,
    SPECIALS,
    UNK,
    Vocabulary,
    count_numbers,
    frame,
    intern,
)
from fstlm.text.word_lists import Words, list_words

Text = StrPath | Iterable[str | os.PathLike[str] | Sequence[str]]
"""A file's path, or an iterable of sentences (strings or lists of tokens) and `Path` objects."""

_SENTENCES_A_BLOCK, _TALLIES_KEPT = 1 << 14, 64


def join_lines(sentences: Sequence[str]) -> str:
    """A line for each sentence, whatever line ends it holds."""
    text = "\n".join([*sentences, ""])
    if text.count("\n") != len(sentences):
        text = "".join(sentence.replace("\n", " ") + "\n" for sentence in sentences)
    return text


def _sentence(item: Any, position: int, tokenizer: Tokenizer) -> str:
    with suppress(TypeError):
        if not isinstance(item, bytes | Mapping):
            return item if isinstance(item, str) else tokenizer.sentence(list(item))
    raise not_text(item, position, "sentence")


def text_blocks(
    text: Text, encoding: str = "utf-8", tokenizer: Tokenizer | None = None
) -> Iterator[str]:
    """Yield a corpus as blocks of whole lines. The tokeniser joins a sentence that is a list."""
    if isinstance(text, str | os.PathLike):
        yield from (block.text() for block in read_blocks(text, encoding))
        return
    if isinstance(text, Mapping):
        raise FstlmError("give a list of sentences, not a mapping, whose values would be lost")
    batches = batched(items_of(text, "sentence"), _SENTENCES_A_BLOCK, strict=False)
    for number, batch in enumerate(batches):
        if number == 0:
            check_no_file_names(batch)
        if set(map(type, batch)) == {str}:
            yield join_lines(batch).removeprefix("\ufeff")
            continue
        sentences: list[str] = []
        for position, item in enumerate(batch, number * _SENTENCES_A_BLOCK):
            if isinstance(item, os.PathLike):
                yield join_lines(sentences)
                sentences = []
                yield from text_blocks(item, encoding)
            else:
                sentences.append(_sentence(item, position, tokenizer or Tokenizer()))
        yield join_lines(sentences)


def files_of(text: Text) -> list[Path]:
    """A corpus as absolute paths, which the workers of a cluster can open."""
    items = [Path(text)] if isinstance(text, str | os.PathLike) else list(text)
    paths = [Path(item) for item in items if isinstance(item, os.PathLike)]
    if len(paths) < len(items) or Path(STANDARD_INPUT) in paths:
        raise FstlmError("a cluster reads files; give Path objects that every worker can open")
    return [path.absolute() for path in paths]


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


class Tally(NamedTuple):
    """The words of some text in order of first appearance, as lines, and how often each occurs."""

    words: bytes
    counts: Array


def tally_block(block: str, tokenizer: Tokenizer) -> tuple[Tally, Array]:
    """Also returns each token's number among the block's own words."""
    found = intern(tokenize(block, tokenizer))
    return Tally(found.words, count_numbers(found.numbers, found.words.count(b"\n"))), found.numbers


def merged(tallies: Sequence[Tally]) -> Tally:
    found = intern(b"".join(tally.words for tally in tallies))
    counts = np.zeros(found.words.count(b"\n"), np.int64)
    np.add.at(
        counts, found.numbers[::2], np.concatenate([counts[:0], *(t.counts for t in tallies)])
    )
    return Tally(found.words, counts)


def choose_vocabulary(tally: Tally, min_count: int, listed: Iterable[str] | None) -> Vocabulary:
    """Commonest first, and ties by first appearance. A given list is kept whole, seen or not."""
    if listed is None:
        seen = Vocabulary(tally.words)
    else:
        seen = Vocabulary(unicodedata.normalize("NFC", word) for word in listed)
    counts = np.zeros(len(seen), np.int64)
    np.add.at(counts, np.maximum(seen.look_up(tally.words)[::2], UNK), tally.counts)
    if not counts[UNK] + counts[len(SPECIALS) :].sum():
        raise FstlmError("the corpus has no words; give text with a sentence on each line")
    ranked = np.argsort(-counts[len(SPECIALS) :], kind="stable") + len(SPECIALS)
    return seen.select(ranked[counts[ranked] >= min_count] if listed is None else ranked)


def read_corpus(
    text: Text,
    tokenizer: Tokenizer,
    *,
    min_count: int = 1,
    vocabulary: Words | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """Tokenise a corpus and number its words, commonest first.

    Blank lines are skipped. Words seen fewer than `min_count` times, or outside a given
    `vocabulary`, become `<unk>`.
    """
    listed = None if vocabulary is None else list_words(vocabulary, encoding)

    def read(block: str) -> tuple[Tally, Array, Array]:
        tally, numbers = tally_block(block, tokenizer)
        return tally, workspace.copy(np.frombuffer(tally.words, np.uint8)), workspace.copy(numbers)

    blocks, tallies, most = [], list[Tally](), 0
    for tally, words, numbers in ordered_map(read, text_blocks(text, encoding, tokenizer)):
        blocks.append((words, numbers))
        most += 2 * len(numbers) - int(tally.counts.sum())  # A line end becomes two markers.
        tallies = [*tallies, tally] if len(tallies) < _TALLIES_KEPT else [merged([*tallies, tally])]
    kept = choose_vocabulary(merged(tallies), min_count, listed)

    def renumber(words: Array, numbers: Array) -> Array:
        # END_OF_LINE is -1, so it picks the last item.
        return frame(
            np.append(kept.look_up(words.tobytes())[::2], np.int32(END_OF_LINE)).take(numbers)
        )

    tokens, size = workspace.zeros(most, np.int32), 0
    for stream in ordered_map(lambda block: renumber(*block), blocks):
        tokens[size : size + len(stream)] = stream
        size += len(stream)
    return Corpus(tokens[:size], kept, tokenizer)
