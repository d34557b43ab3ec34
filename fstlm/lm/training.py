"""From text to a model."""

from collections.abc import Iterable

from fstlm.errors import check_choice
from fstlm.lm.backoff import BackoffModel
from fstlm.lm.counts import count
from fstlm.lm.smoothing.kneser_ney import kneser_ney
from fstlm.text.corpus import Text
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import BOS

ESTIMATORS = {"kneser-ney": kneser_ney}


def train(
    text: Text,
    order: int = 3,
    smoothing: str = "kneser-ney",
    *,
    tokens: str | Tokenizer = "whitespace",
    min_count: int = 1,
    vocabulary: Iterable[str] | None = None,
    encoding: str = "utf-8",
) -> BackoffModel:
    """Train an n-gram model.

    Args:
        text: A file with a sentence on each line, plain or compressed, or an iterable of
            sentences and `Path` objects. Blank lines are skipped.
        tokens: `whitespace`, `words` or `chars`.
        min_count: Rarer words become `<unk>`, as a literal `<unk>` does.
        vocabulary: The words to keep. Others become `<unk>`.
    """
    check_choice("smoothing", smoothing, ESTIMATORS)
    counts = count(
        text, order, tokens=tokens, min_count=min_count, vocabulary=vocabulary, encoding=encoding
    )
    model = ESTIMATORS[smoothing](counts)
    sentences = int(counts.values[1][BOS])
    model.provenance.update(sentences=sentences, words=int(counts.values[0][0]) - 2 * sentences)
    return model
