"""From text to counts, on this machine or over many files on a Dask cluster."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fstlm import limits, workspace
from fstlm.lm.counts.counts import Counts, summed
from fstlm.parallel import cluster_failures, ordered_map
from fstlm.text.corpus import (
    Corpus,
    Tally,
    Text,
    choose_vocabulary,
    encode,
    files_of,
    merged,
    read_corpus,
    tally_block,
    text_blocks,
)
from fstlm.text.tokenizers import Tokenizer, get_tokenizer
from fstlm.text.vocabulary import Vocabulary
from fstlm.text.word_lists import Words, list_words

_TERMS_A_SUM = 4


def _tally_file(path: Path, tokenizer: Tokenizer, encoding: str) -> Tally:
    return merged([tally_block(block, tokenizer)[0] for block in text_blocks(path, encoding)])


def _count_file(
    path: Path, vocabulary: Vocabulary, tokenizer: Tokenizer, order: int, encoding: str
) -> Counts:
    streams = ordered_map(
        lambda block: encode(block, tokenizer, vocabulary), text_blocks(path, encoding)
    )
    tokens = workspace.concatenate([np.empty(0, np.int32), *streams])
    return Counts.of(Corpus(tokens, vocabulary, tokenizer), order)


def _sum(*terms: Counts) -> Counts:
    return summed(terms, terms[0].vocabulary)


def count(
    text: Text,
    order: int = 3,
    *,
    tokens: str | Tokenizer = "whitespace",
    min_count: int = 1,
    vocabulary: Words | None = None,
    memory: int | str | None = None,
    client: Any = None,
    encoding: str = "utf-8",
) -> Counts:
    """Count the n-grams of a corpus. The arguments are those of `train`."""
    limits.check_count("the order", order, 1, limits.ORDER)
    tokenizer = get_tokenizer(tokens)
    with workspace.limited(memory), cluster_failures():
        if client is None:
            corpus = read_corpus(
                text, tokenizer, min_count=min_count, vocabulary=vocabulary, encoding=encoding
            )
            return Counts.of(corpus, order)
        # Words are numbered first, as one machine would, so that the counts are the same.
        paths = files_of(text)
        reading: dict[str, Any] = {"tokenizer": tokenizer, "encoding": encoding}
        tallies = client.gather(client.map(_tally_file, paths, pure=False, **reading))
        listed = None if vocabulary is None else list_words(vocabulary, encoding)
        words = choose_vocabulary(merged(tallies), min_count, listed)
        paths = [path for path, tally in zip(paths, tallies, strict=True) if tally.words]
        terms = client.map(
            partial(_count_file, vocabulary=words, order=order, **reading), paths, pure=False
        )
        while len(terms) > 1:
            groups = (terms[i : i + _TERMS_A_SUM] for i in range(0, len(terms), _TERMS_A_SUM))
            terms = [client.submit(_sum, *group) for group in groups]
        return terms[0].result()
