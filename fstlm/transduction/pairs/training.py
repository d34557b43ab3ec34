"""From pairs to a joint n-gram transducer."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import cast

import numpy as np
import xxhash

from fstlm import limits
from fstlm.channel.alignment import Unit, align
from fstlm.errors import FstlmError, FstlmWarning, check_choice, warn
from fstlm.files import StrPath
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.counts.counts import Counts
from fstlm.lm.smoothing.estimators import estimate, train
from fstlm.text.corpus import Corpus, Text, text_blocks
from fstlm.text.pronunciations import read_pronunciations
from fstlm.text.tokenizers import Tokenizer, get_tokenizer
from fstlm.text.vocabulary import BOS, END_OF_LINE, Vocabulary, frame
from fstlm.transduction.examples import Examples, is_dictionary, read_examples
from fstlm.transduction.pairs.fitting import fit_weights
from fstlm.transduction.pairs.model import PairModel, Weights
from fstlm.transduction.pairs.units import FIRST_UNIT, LONGEST_RUN, SEPARATORS, Units, split
from fstlm.transduction.pairs.window import train_window

type _Pair = tuple[Sequence[str], Sequence[str]]

_ORDER, _ORDER_OF_EDITS = 8, 2
_TEXT_ORDERS = {"chars": 8, "whitespace": 3}
_UNFITTED, _UNFITTED_EDITS = Weights(text=0.3, symbol=-0.5), Weights(window=0.0, text=1.0)
"""Where fitting starts. A model of edits alone leans on the text for all its context."""

_ROUNDS, _LONGEST_CHUNK = 6, 8
_HELD_OUT_SHARE, _HELD_OUT_SYMBOLS, _FEWEST_HELD_OUT = 5, 30_000, 20
"""A fifth of the pairs are held out, up to so many symbols. Fewer pairs than this fit nothing."""


def train_pairs(
    pairs: Examples,
    *,
    observed_tokens: str = "chars",
    intended_tokens: str | None = None,
    order: int | None = None,
    window: bool | None = None,
    text: Text | None = None,
    text_order: int | None = None,
    encoding: str = "utf-8",
) -> PairModel:
    """Learn to rewrite observed strings as intended ones, such as spellings as phonemes.

    Args:
        pairs: (observed, intended), a file of `observed TAB intended` lines, or a pronouncing
            dictionary as CMUdict writes it. They may be words or whole lines.
        observed_tokens: `chars`, or `whitespace` for symbols with spaces between them.
        intended_tokens: Likewise. By default `chars`, and `whitespace` for a dictionary.
        order: Of the joint n-gram model. By default 8.
        window: Also price each unit by the five observed symbols on either side of it. By
            default it does.
        text: A corpus of intended text. A model of it is composed in, with weights that are
            fitted on held-out pairs. Where symbols mostly stand for themselves, as in OCR, it
            supplies the context, so the defaults become order 2 and no window.
        text_order: Of that model. By default 8 for characters, and otherwise 3.
    """
    dictionary = is_dictionary(pairs, encoding)
    tokens = observed_tokens, intended_tokens or ("whitespace" if dictionary else "chars")
    for name in tokens:
        check_choice("kind of tokens", name, SEPARATORS)
    if text is None and text_order is not None:
        raise FstlmError("there is no text for the text order to apply to; give a corpus as well")
    text_order = _TEXT_ORDERS[tokens[1]] if text_order is None else text_order
    limits.check_count("the order", _ORDER if order is None else order, 1, limits.ORDER)
    limits.check_count("the text's order", text_order, 1, limits.ORDER)
    if dictionary:
        entries = read_pronunciations(cast(StrPath, pairs), encoding)
        lines = [(word, " ".join(said)) for word, said, _ in entries]
    else:
        lines = read_examples(pairs, ("observed", "intended"), encoding, tokens)
    usable = _short_enough([(split(a, tokens[0]), split(b, tokens[1])) for a, b in lines])

    def channel(some: list[_Pair]) -> PairModel:
        units, numbers = _units(some, tokens)
        only_edits = units.copies and text is not None
        joint = _joint_model(units, numbers, order or (_ORDER_OF_EDITS if only_edits else _ORDER))
        wanted = not only_edits if window is None else window
        priced = train_window(units, numbers[numbers != BOS]) if wanted else None
        return PairModel(units, joint, priced, provenance={"pairs": len(some)})

    if text is None:
        return channel(usable)
    blocks = text_blocks(text, encoding, get_tokenizer(tokens[1]))
    corpus = [line for block in blocks for line in block.split("\n")]
    if not any(map(str.strip, corpus)):
        raise FstlmError("the corpus has no words; give text with a sentence on each line")

    def with_text(some: list[_Pair], sentences: Iterable[str]) -> PairModel:
        every = chain(sentences, (SEPARATORS[tokens[1]].join(intended) for _, intended in some))
        with warnings.catch_warnings(action="ignore", category=FstlmWarning):
            lm = train(every, text_order, tokens=tokens[1])
        model = channel(some)
        weights = _UNFITTED_EDITS if model.window is None and model.units.copies else _UNFITTED
        return replace(model, text=lm, weights=weights)

    rest, held_out = _hold_out(usable)
    if len(held_out) < _FEWEST_HELD_OUT or not rest:
        warn(f"{len(usable):,} pair(s) are too few to fit the text's weight, so it is a default")
        return with_text(usable, corpus)
    # A corpus often holds the pairs' own lines, and would then look better than it is.
    tests = [(SEPARATORS[tokens[0]].join(a), SEPARATORS[tokens[1]].join(b)) for a, b in held_out]
    answers = {intended for _, intended in tests if " " in intended}
    unseen = (line for line in corpus if " ".join(line.split()) not in answers)
    weights = fit_weights(with_text(rest, unseen), tests)
    return replace(with_text(usable, corpus), weights=weights)


def _short_enough(pairs: list[_Pair]) -> list[_Pair]:
    kept = [pair for pair in pairs if max(map(len, pair)) <= limits.PAIR_SYMBOLS]
    if len(kept) < len(pairs):
        longest = max(map(len, chain.from_iterable(pairs)))
        problem = (
            f"{len(pairs) - len(kept):,} pair(s) are too long to align, with up to {longest:,} "
            f"symbols on a side where the limit is {limits.PAIR_SYMBOLS:,}"
        )
        if not kept:
            raise FstlmError(f"{problem}; split them into lines")
        warn(f"{problem}, and were skipped")
    return kept


def _hold_out(pairs: list[_Pair]) -> tuple[list[_Pair], list[_Pair]]:
    """The rest, and the held-out pairs. Those with one observed side stay together."""
    share = max(_HELD_OUT_SHARE, sum(len(observed) for observed, _ in pairs) // _HELD_OUT_SYMBOLS)
    parts: tuple[list[_Pair], list[_Pair]] = [], []
    for pair in pairs:
        key = xxhash.xxh32_intdigest(" ".join(pair[0]).encode(errors="replace"))
        parts[key % share == 0].append(pair)
    return parts


def _aligned(pairs: list[_Pair]) -> tuple[list[Unit], list[int]]:
    """Units that each read one symbol, and each pair's numbers of them followed by END_OF_LINE.

    Small units leave the most to the n-gram model, which learns `ph` as `p:F h:` just as well.
    """
    ratio = sum(len(b) for _, b in pairs) / sum(len(a) for a, _ in pairs)
    longest = min(max(int(1 + 1.8 * ratio), 2), _LONGEST_CHUNK)
    shapes = [*((1, size) for size in range(longest, -1, -1)), (0, 1)]
    alignment = align(pairs, shapes, rounds=_ROUNDS)
    numbers: dict[Unit, int] = {unit: number for number, unit in enumerate(alignment.units)}
    insertions = {number for (read, _), number in numbers.items() if not read}
    stream: list[int] = []
    for line in alignment.of_each_pair():
        if not insertions.isdisjoint(line):
            merged = _without_insertions([alignment.units[number] for number in line])
            line = [numbers.setdefault(unit, len(numbers)) for unit in merged]
        stream += *line, END_OF_LINE
    if failed := int(np.count_nonzero(np.diff(alignment.starts) == 0)):
        problem = f"{failed:,} pair(s) have sides too unlike to align"
        if failed == len(pairs):
            raise FstlmError(f"{problem}; check that each line pairs a text with its own reading")
        warn(f"{problem}, and were skipped")
    return list(numbers), stream


def _without_insertions(line: list[Unit]) -> list[Unit]:
    """What is written without reading goes to the unit before it, or else to the first."""
    merged: list[Unit] = []
    for read, written in line:
        if merged and not (read and merged[-1][0]):
            merged[-1] = merged[-1][0] + read, merged[-1][1] + written
        else:
            merged.append((read, written))
    return merged


def _units(pairs: list[_Pair], tokens: tuple[str, str]) -> tuple[Units, Array]:
    """The units, commonest first, and the pairs as sentences of them: `<s> ... </s>`."""
    found, listed = _aligned(pairs)
    stream = np.array(listed, np.int32)
    counts = np.bincount(stream[stream != END_OF_LINE], minlength=len(found))
    ranked = np.argsort(-counts, stable=True)[: np.count_nonzero(counts)]
    numbers = np.full(len(found) + 1, END_OF_LINE, np.int32)
    numbers[ranked] = FIRST_UNIT + np.arange(len(ranked))
    units = dict.fromkeys(found[number] for number in ranked)

    # The letter T and the phoneme T look alike, but one is no copy of the other.
    copied = counts[[read == written for read, written in found]].sum() * (tokens[0] == tokens[1])
    copies = bool(2 * copied > counts.sum())
    # Whatever the pairs happened to show, a symbol can be copied, and the inverse can read it.
    if copies:
        symbols = chain.from_iterable(read + written for read, written in units)
        units |= dict.fromkeys(((symbol,), (symbol,)) for symbol in symbols)
    alone = {written for _, written in units}
    units |= dict.fromkeys((a, (b,)) for a, chunk in units for b in chunk if (b,) not in alone)

    silent = np.array([not written for _, written in found] + [False])[stream]
    run = np.diff(np.flatnonzero(~silent), prepend=-1).max() - 1
    runs = 0, min(int(run), LONGEST_RUN)
    return Units(list(units), tokens, runs, copies), frame(numbers[stream])


def _joint_model(units: Units, numbers: Array, order: int) -> BackoffModel:
    vocabulary = Vocabulary(map(str, range(FIRST_UNIT, len(units.listed))))
    counts = Counts.of(Corpus(numbers, vocabulary, Tokenizer()), order)
    # Few pairs leave the long n-grams with stock discounts, which is nothing to act on.
    with warnings.catch_warnings(action="ignore", category=FstlmWarning):
        return estimate(counts)
