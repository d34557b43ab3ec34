"""Fitting a corrector's weights to a user's sentence pairs, or to plain text with made-up typos."""

import math
from collections.abc import Collection, Sequence

from fstlm import limits, progress
from fstlm.channel.sampling import sample
from fstlm.markup import PASSAGE_CHARS
from fstlm.parallel import ordered_map
from fstlm.spelling.batches import batch_slices
from fstlm.spelling.corrector import Corrector
from fstlm.spelling.model.weights import Costing, Weights
from fstlm.spelling.train.evaluation import listed_pairs, tally
from fstlm.spelling.train.examples import Examples, marked
from fstlm.spelling.train.fitting import fit_weights
from fstlm.spelling.train.language_channel import NEVER, learned
from fstlm.text.corpus import Text, text_blocks
from fstlm.text.tables import Pairs

_SAMPLED_RATE, _MOST_SENTENCES, _CAUTION = 0.02, 5000, 0.5

_OF_MISTAKES = ("channel", "error")
"""All that text from the language model can teach, since it has no unknown word."""

_OF_WORDS = (
    *("rare_word", "unknown", "name", "strangeness", "repeated_name", "repeated_word"),
    *("case", "acronym", "hyphenated", "other_name", "letters", "length", "language"),
)
"""With those, what made-up typos can teach. They say nothing of how real writers go wrong."""


def examples_of(corrector: Corrector, pairs: Sequence[tuple[str, str]]) -> Examples:
    """The corrections in the lattice of each typed text, marked by its intended text."""
    typed, intended = ([pair[side][:PASSAGE_CHARS] for pair in pairs] for side in (0, 1))

    def examples(part: slice) -> Examples:
        found = marked(corrector.first_pass(typed[part]), intended[part])
        advance(len(typed[part]))
        return found

    with progress.task("Finding examples", len(pairs)) as advance:
        return Examples.in_turn(ordered_map(examples, batch_slices(typed)))


def _sampled(corrector: Corrector, text: Text | None, encoding: str) -> list[tuple[str, str]]:
    if text is None:
        lines = [s for s in corrector.lm.sample(_MOST_SENTENCES, seed=0) if "<" not in s]
    else:
        lines = [s for block in text_blocks(text, encoding) for s in block.split("\n") if s.strip()]
    lines = lines[:: 1 + len(lines) // _MOST_SENTENCES]
    typed = sample(corrector.speller.channel, "\n".join(lines), rate=_SAMPLED_RATE)
    return list(zip(typed.split("\n"), lines or [""], strict=True))


def tune(
    corrector: Corrector,
    pairs: Pairs | None = None,
    *,
    text: Text | None = None,
    error_rate: float = 0.01,
    encoding: str = "utf-8",
) -> Weights:
    """Fit the corrector's weights so that the intended texts are likeliest. Sets and returns them.

    A weight moves only as far as the examples give reason to, so a few do no harm.

    Args:
        pairs: (typed, intended) texts, or a file of them.
        text: Without pairs: right text that the corrector was not built from, a sentence or
            paragraph a line, in which its channel makes typos. Without either, the language model
            writes the text, and the weights of unknown words stay as they are.
        error_rate: The share of wrong words expected in use. If the examples have more, the
            corrector is made that much more careful.
    """
    limits.check_range("the error rate", error_rate, 0.0001, 0.5)
    listed = listed_pairs(_sampled(corrector, text, encoding) if pairs is None else pairs, encoding)
    names: Collection[str] = Weights._fields
    if pairs is None:
        names = _OF_MISTAKES if text is None else _OF_MISTAKES + _OF_WORDS
    start = corrector.weights
    if keeps_words := start.real_word == NEVER:
        # A dictionary's words are kept until real mistakes show when to change them.
        start, names = (
            start._replace(real_word=learned()["weights"]["real_word"]),
            {*names, "real_word"},
        )
    examples, costing = examples_of(corrector, listed), Costing(start, corrector.network)
    weights = fit_weights(examples, costing, sorted(names), _CAUTION)
    if keeps_words and pairs is None:
        weights = weights._replace(real_word=NEVER)
    found = tally(listed, [typed for typed, _ in listed])
    # `habit` has made up for some of the difference already, passage by passage.
    excess = math.log(max(found.wrong / found.words / error_rate, 1.0)) / 2
    corrector.weights = weights._replace(error=round(weights.error + excess, 4))
    return corrector.weights
