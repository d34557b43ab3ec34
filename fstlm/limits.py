"""Every size limit, in one place. Input past a limit is refused before any long work starts."""

from numbers import Integral, Real

from fstlm.errors import FstlmError

ORDER = 32
"""Longest n-gram."""

NGRAMS = 2**31 - 2
"""N-grams in one model, all orders together."""

TOKEN_BYTES = 10_000
"""Longest word in a vocabulary."""

LINE_CHARS = 2**28
"""Longest line of a corpus, table or model file. Text to correct has no such limit."""

PARSED_CHARS = 2**25
"""Longest page or source file that is parsed for its prose. Plain text and tables stream."""

WORD_CHARS = 64
"""Longest word that is corrected or suggested. Longer ones are left as they are."""

ALIGNED_WORDS = 100
"""Most words on a side of a sentence pair. Longer pairs are skipped in training."""

TRANSLATED_WORDS = 1000
"""Most words in a line to translate."""

LEXICON_WORDS = 5_000_000
"""Most entries in a catalogue, and most words that a Hunspell dictionary may spell."""

MAPPED_BYTES = 1 << 30
"""Largest model file that is read into memory. A larger one is mapped, and must stay unchanged."""

PAIR_SYMBOLS = 1000
"""Most symbols on one side of a pair that is aligned. Longer pairs are skipped."""

TRANSDUCED_CHARS = 100_000
"""Longest line that a joint n-gram transducer rewrites."""

NBEST = 10_000
"""Most paths or suggestions in one answer."""

EXPANDED_ARCS = 20_000_000
"""Most arcs in a machine whose back-offs are expanded, and in a lattice."""

DRAWN_ARCS = 400
"""Most arcs, and most states, in a machine that is drawn."""

DRAWN_WORDS = 1000
"""Most words in a plot of embeddings."""

CLASSES = 4096
"""Most classes that clustering looks for. It holds tables of every pair of them."""

PARSED_WORDS = 250
"""Most words in a sentence that a grammar scores or parses. Time grows with their cube."""

GRAMMAR_SYMBOLS = 10_000
"""Most symbols in a context-free grammar, counting each word that shares a rule with others."""

CHART_CELLS = 2**28
"""Most numbers in the parser's chart for one sentence."""

SUBWORDS = 1_000_000
"""Most pieces in a subword tokeniser."""

NEURAL_SIZE = 8192
"""Most numbers in an embedding, and in a neural model's state."""

THREADS = 1024
"""Most threads that correct one text."""

LEAST_MEMORY = 500 << 20
"""Smallest memory budget for training, in bytes."""


def check_range(what: str, value: float, low: float, high: float) -> None:
    if not isinstance(value, Real):
        raise FstlmError(f"{what} must be a number, not {value!r}")
    if not low <= value <= high:
        raise FstlmError(f"{what} must be from {low:,} to {high:,}, not {value:,}")


def check_count(what: str, value: int, low: int, high: float) -> None:
    if not isinstance(value, Integral):
        raise FstlmError(f"{what} must be a whole number, not {value!r}")
    check_range(what, value, low, high)
