"""Learning a subword tokeniser with SentencePiece. It needs the `subword` extra."""

import io
import unicodedata
from collections import Counter

from fstlm import limits
from fstlm.errors import FstlmError, require_extra
from fstlm.text.corpus import Text, text_blocks
from fstlm.text.tokenizers import SubwordTokenizer, Tokenizer
from fstlm.text.vocabulary import SPECIALS

_LONGEST_RUN = 1000
"""In characters. SentencePiece drops a text of over 4,192 bytes, so longer ones are cut up."""


def learn_subwords(text: Text, pieces: int = 8000, *, encoding: str = "utf-8") -> SubwordTokenizer:
    """Find at most so many pieces that spell the words of a text, under a unigram model of pieces.

    Pass the result as `tokens` to any training function. The text's characters are all pieces, so
    only a word with a new character stays unknown.
    """
    library = require_extra("sentencepiece", "subword")
    limits.check_count("the number of subwords", pieces, 1, limits.SUBWORDS)
    counts: Counter[str] = Counter()
    for block in text_blocks(text, encoding):
        counts.update(Tokenizer().split(unicodedata.normalize("NFC", block)))
    words = {word: count for word, count in counts.items() if word not in SPECIALS}
    if not words:
        raise FstlmError("the corpus has no words; give text with a sentence on each line")
    if pieces < (least := len(set("".join(words)) | {SubwordTokenizer.word_mark})):
        raise FstlmError(
            f"{pieces:,} subwords are too few, as each character is one; ask for {least:,} or more"
        )
    model = io.BytesIO()
    try:
        library.SentencePieceTrainer.train(
            sentence_iterator=(
                f"{word[at : at + _LONGEST_RUN]}\t{count}"
                for word, count in words.items()
                for at in range(0, len(word), _LONGEST_RUN)
            ),
            input_format="tsv",
            model_writer=model,
            vocab_size=pieces + len(SPECIALS),
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            num_threads=1,  # The pieces would depend on the number.
            minloglevel=2,
        )
    except RuntimeError as error:
        raise FstlmError(f"cannot learn subwords from this text ({error}); give more") from error
    return SubwordTokenizer(model.getvalue())
