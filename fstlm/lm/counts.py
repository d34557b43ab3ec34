"""N-gram counts: what every estimator starts from."""

from collections.abc import Iterable
from dataclasses import dataclass

from fstlm import limits
from fstlm.jit import Array
from fstlm.lm.counting import count_tokens
from fstlm.lm.ngrams import Ngrams
from fstlm.text.corpus import Corpus, Text, read_corpus
from fstlm.text.tokenizers import Tokenizer, get_tokenizer
from fstlm.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """How often each n-gram of a corpus occurs.

    Attributes:
        values: `values[k][i]` is the int64 count of k-gram `i`. The unigrams `<s>` and `</s>`
            both count the sentences.
    """

    vocabulary: Vocabulary
    tokenizer: Tokenizer
    ngrams: Ngrams
    values: list[Array]

    @property
    def order(self) -> int:
        return self.ngrams.order

    @classmethod
    def of(cls, corpus: Corpus, order: int) -> "Counts":
        ngrams, values = count_tokens(corpus.tokens, len(corpus.vocabulary), order)
        return cls(corpus.vocabulary, corpus.tokenizer, ngrams, values)


def count(
    text: Text,
    order: int = 3,
    *,
    tokens: str | Tokenizer = "whitespace",
    min_count: int = 1,
    vocabulary: Iterable[str] | None = None,
    encoding: str = "utf-8",
) -> Counts:
    """Count the n-grams of a corpus. The arguments are those of `train`."""
    limits.check_range("the order", order, 1, limits.ORDER)
    corpus = read_corpus(
        text, get_tokenizer(tokens), min_count=min_count, vocabulary=vocabulary, encoding=encoding
    )
    return Counts.of(corpus, order)
