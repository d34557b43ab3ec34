"""N-gram counts: what every estimator starts from."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from fstlm import limits, store
from fstlm.errors import FstlmError
from fstlm.files import STANDARD_INPUT, StrPath, describe, suffix
from fstlm.jit import Array
from fstlm.lm.counts.files import counts_from_part, counts_to_part, read_counts, write_counts
from fstlm.lm.counts.stream import count_tokens
from fstlm.lm.formats import is_foreign
from fstlm.lm.trie.ngrams import Ngrams, gathered
from fstlm.lm.trie.operations import joint_vocabulary, subset, union
from fstlm.parallel import slices
from fstlm.store import Part, expect
from fstlm.text.assumed import check_recorded, tokenizer_for
from fstlm.text.corpus import Corpus
from fstlm.text.tokenizers import AssumedTokenizer, Tokenizer, tokenizer_from_part
from fstlm.text.vocabulary import BOS, Vocabulary
from fstlm.text.word_lists import Words, list_words

_SPARE_SHARE, _SPARE_TOKENS, _SPARE_PASSAGES = 0.1, 100_000, 10


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """How often each n-gram of a corpus occurs. `a + b` counts both corpora.

    Attributes:
        values: `values[k][i]` is the count of k-gram `i`, as int32 or int64. The unigrams `<s>`
            and `</s>` both count the sentences.
        spare: Some of the counted sentences, as word numbers, for a method that has to set text
            aside. Counts that were cut, or read from a text file, have none.
    """

    vocabulary: Vocabulary
    tokenizer: Tokenizer
    ngrams: Ngrams
    values: list[Array]
    spare: Array = field(default_factory=lambda: np.empty(0, np.int32))

    @property
    def order(self) -> int:
        return self.ngrams.order

    @property
    def sentences(self) -> int:
        return int(self.values[1][BOS])

    @property
    def words(self) -> int:
        return int(self.values[0][0]) - 2 * self.sentences

    @classmethod
    def of(cls, corpus: Corpus, order: int) -> Counts:
        ngrams, values = count_tokens(corpus.tokens, len(corpus.vocabulary), order)
        return cls(corpus.vocabulary, corpus.tokenizer, ngrams, values, _spare(corpus.tokens))

    def __repr__(self) -> str:
        return f"<Counts of order {self.order}, {sum(self.ngrams.sizes[1:]):,} n-grams>"

    def __getitem__(self, ngram: str | Sequence[str]) -> int:
        """The count of an n-gram: a list of tokens, or one string with spaces between them."""
        tokens = Tokenizer().split(ngram) if isinstance(ngram, str) else ngram
        limits.check_range("the length of the n-gram", len(tokens), 1, self.order)
        numbers = self.vocabulary.numbers(tokens, missing=-1)
        at = self.ngrams.locate(numbers[:, None])[0] if numbers.min() >= 0 else -1
        return int(self.values[len(tokens)][at]) if at >= 0 else 0

    def __add__(self, other: Counts) -> Counts:
        if (self.order, self.tokenizer.name) != (other.order, other.tokenizer.name):
            raise FstlmError(
                f"cannot add counts of order {self.order} ({self.tokenizer.name} tokens) and of "
                f"order {other.order} ({other.tokenizer.name} tokens); count both the same way"
            )
        vocabularies = [self.vocabulary, other.vocabulary]
        return summed(
            [self, other], joint_vocabulary(vocabularies, [self.values[1], other.values[1]])
        )

    def truncated(self, order: int) -> Counts:
        """The counts up to an order."""
        limits.check_count(f"with counts of order {self.order}, the order", order, 1, self.order)
        return replace(self, ngrams=self.ngrams.truncated(order), values=self.values[: order + 1])

    def restricted(self, vocabulary: Words | None = None, min_count: int = 1) -> Counts:
        """The counts with other words as `<unk>`. The arguments are those of `train`."""
        if vocabulary is not None:
            words = (unicodedata.normalize("NFC", word) for word in list_words(vocabulary))
            return summed([self], Vocabulary(words))
        if min_count <= 1:
            return self
        return summed([self], self.vocabulary.select(np.flatnonzero(self.values[1] >= min_count)))

    def cut(self, cutoffs: Sequence[int]) -> Counts:
        """Without the rare n-grams, unless one that stays starts or ends with them.

        Discounts are estimated from rare n-grams, so `train`'s own `cutoffs`, which apply after
        estimation, give a better model than these counts do.

        Args:
            cutoffs: The highest count that is dropped, by order from 1. The last one repeats.
        """
        highest = cutoffs_by_order(cutoffs, self.order)
        wanted = [self.values[k] > highest[k] for k in range(2, self.order + 1)]
        ngrams, kept = subset(self.ngrams, wanted)
        values = [gathered(self.values[order], at) for order, at in enumerate(kept)]
        return Counts(self.vocabulary, self.tokenizer, ngrams, values)

    def save(self, path: StrPath) -> None:
        """Write atomically: a binary file for .fstlm, or else SRILM's text, plain or compressed."""
        if is_foreign(path):
            raise FstlmError(f"cannot write counts as {path}; name it .counts or .fstlm")
        if suffix(path) != ".fstlm":
            write_counts(path, self.vocabulary, self.ngrams, self.values)
        else:
            store.save(path, self.to_part())

    def to_part(self) -> Part:
        parts = {
            "vocabulary": self.vocabulary.to_part(),
            "tokenizer": self.tokenizer.to_part(),
            "ngrams": counts_to_part(self.ngrams, self.values),
        }
        return Part("counts", arrays={"spare": self.spare}, parts=parts)

    @classmethod
    def from_part(cls, part: Part) -> Counts:
        vocabulary = Vocabulary.from_part(part.parts["vocabulary"])
        ngrams, values = counts_from_part(part.parts["ngrams"], len(vocabulary))
        spare = part.array("spare", np.int32)
        expect(((spare >= 0) & (spare < len(vocabulary))).all(), "a word is out of range")
        return cls(vocabulary, tokenizer_from_part(part.parts["tokenizer"]), ngrams, values, spare)

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts.from_part, (self.to_part(),)

    @classmethod
    def load(
        cls, path: StrPath, *, tokens: str | Tokenizer | None = None, encoding: str = "utf-8"
    ) -> Counts:
        """Read what `save` writes. `tokens` is for a text file, which cannot record its own."""
        if Path(path) == Path(STANDARD_INPUT) or not store.is_model_file(path):
            vocabulary, ngrams, values = read_counts(path, encoding)
            return cls(
                vocabulary, tokenizer_for(describe(path), vocabulary, tokens), ngrams, values
            )
        with store.opened(path) as part:
            if part.kind != "counts":
                raise FstlmError(f"{path} holds {part.kind!r}, not counts; make some with count")
            counts = cls.from_part(part)
        if tokens is not None and isinstance(counts.tokenizer, AssumedTokenizer):
            return replace(counts, tokenizer=tokenizer_for(str(path), counts.vocabulary, tokens))
        check_recorded(str(path), counts.tokenizer, tokens)
        return counts


def cutoffs_by_order(cutoffs: Sequence[int], order: int) -> list[int]:
    """Checked, and indexed by order from 0."""
    if not 0 < len(cutoffs) <= order or cutoffs[0] != 0 or min(cutoffs) < 0:
        raise FstlmError(
            f"bad cut-offs {list(cutoffs)}: give the highest count to drop at each order from 1 to "
            f"{order}, starting with 0, as in 0,1,1; rare words are dropped by --min-count"
        )
    return [0, *cutoffs, *[cutoffs[-1]] * (order - len(cutoffs))]


def _spare(tokens: Array) -> Array:
    """Passages, not scattered sentences, whose neighbours would make them too easy to predict."""
    starts = np.concatenate(
        [
            *(np.flatnonzero(tokens[at] == BOS) + at.start for at in slices(len(tokens))),
            [len(tokens)],
        ]
    )
    sentences = len(starts) - 1
    wanted = max(int(sentences * min(_SPARE_SHARE, _SPARE_TOKENS / len(tokens))), 1)
    passages = min(wanted, _SPARE_PASSAGES)
    ends = np.arange(1, passages + 1) * sentences // passages
    return np.concatenate([tokens[starts[end - wanted // passages] : starts[end]] for end in ends])


def summed(terms: Sequence[Counts], vocabulary: Vocabulary) -> Counts:
    numberings = [vocabulary.numbers(term.vocabulary) for term in terms]
    ngrams, places = union(len(vocabulary), [term.ngrams for term in terms], numberings)
    values = [np.zeros(size, np.int64) for size in ngrams.sizes]
    for term, term_places in zip(terms, places, strict=True):
        for total, at, counts in zip(values, term_places, term.values, strict=True):
            np.add.at(total, at, counts)
    spare = np.concatenate([at[1][term.spare] for term, at in zip(terms, places, strict=True)])
    return Counts(vocabulary, terms[0].tokenizer, ngrams, values, spare)
