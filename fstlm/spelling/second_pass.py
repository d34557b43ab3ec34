"""Asking a stronger, slower model about the sentences that the first pass is unsure of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.fst.compose import EPSILON, Lattice, Product, compose
from fstlm.fst.paths import paths, posteriors
from fstlm.jit import Array
from fstlm.lm.backoff.source import LN10
from fstlm.lm.model import LanguageModel
from fstlm.markup import Replacement, apply
from fstlm.spelling.lattices import TextLattice
from fstlm.spelling.words import unigram_costs
from fstlm.text import prose
from fstlm.text.vocabulary import BOS, UNK

Scorer = LanguageModel | Callable[[list[str]], Iterable[float]] | Any
"""One of our models, a function from sentences to their log10 probabilities, or an object whose
`score_batch` is such a function."""

_HOPELESS = 8.0


class _Candidate(NamedTuple):
    arcs: Array
    cost: float
    language_cost: float
    """The part of the cost that a language model stands in for: G, and shares of `<unk>`."""


def _words(lattice: TextLattice, spans: Array) -> tuple[list[str], Array]:
    """The folded word of each span, and its cost without context; 0 for what is not a word."""
    draft, priors = lattice.draft, lattice.speller.words.entries.priors
    words, costs = [], []
    for span in spans.tolist():
        if span < len(draft.tokens):
            form = draft.forms[draft.numbers[span]]
            words.append(lattice.forms[draft.numbers[span]])
            costs.append(form["prior"] * (draft.tokens["kind"][span] == prose.WORD))
        else:
            words.append(prose.fold(lattice.word(span)))
            costs.append(priors[max(lattice.spans["entry"][span], 0)])
    return words, np.array(costs)


def _shares(priors: Array, unknown: Array, unknown_cost: float) -> float:
    return float((priors[unknown & (priors > 0)] - unknown_cost).sum())


@dataclass(frozen=True)
class SecondPass:
    """Rescores the `n` best readings of each sentence in which some word is less than `sure`.

    Attributes:
        weight: The scorer's share of the language cost; the first pass's model has the rest.
    """

    scorer: Scorer
    n: int = 8
    weight: float = 0.5
    sure: float = 0.995

    def __post_init__(self) -> None:
        limits.check_count("n", self.n, 2, limits.NBEST)
        limits.check_range("the second pass's weight", self.weight, 0, 1)
        if not callable(getattr(self.scorer, "score_batch", self.scorer)):
            raise FstlmError("a second pass needs a model or a function that scores sentences")

    def choose(self, lattice: TextLattice, product: Product, best: Array) -> Array:
        """The arcs of the path to take in place of the best. The product has its steps."""
        tags, tokens = lattice.lattice.arcs["tag"], lattice.draft.tokens
        ends = np.flatnonzero(np.isin(tags[best], np.flatnonzero(tokens["kind"] == prose.END))) + 1
        sentences = [best[low:high] for low, high in pairwise([0, *ends.tolist()])]
        chances = posteriors(product)
        unsure = {
            index: self._candidates(lattice, arcs)
            for index, arcs in enumerate(sentences)
            if chances[arcs].min() < self.sure
        }
        unsure = {index: found for index, found in unsure.items() if len(found) > 1}
        scores = iter(self._costs(lattice, [c.arcs for found in unsure.values() for c in found]))
        for index, found in unsure.items():
            totals = [c.cost + self.weight * (next(scores) - c.language_cost) for c in found]
            sentences[index] = found[int(np.argmin(totals))].arcs
        return np.concatenate([best[:0], *sentences])

    def _candidates(self, lattice: TextLattice, best: Array) -> list[_Candidate]:
        """Every path passes through a sentence's two ends, so it is a lattice of its own."""
        first, arcs = lattice.lattice
        low, high = int(first.searchsorted(best[0], "right")) - 1, int(arcs["target"][best[-1]])
        own = arcs[first[low] : first[high]].copy()
        own["target"] -= low
        part = Lattice(np.append(first[low : high + 1], first[high]) - first[low], own)
        speller, found = lattice.speller, list[_Candidate]()
        product = compose(part, speller.lm.source(), beam=speller.effort.context, keep_steps=True)
        for path in islice(paths(product, own["tag"]), self.n):
            spans, language = own["tag"][path.arcs], float(path.source_costs.sum())
            cost = float(own["cost"][path.arcs].sum()) + language
            if found and cost > found[0].cost + _HOPELESS:
                break
            unknown = lattice.labels[spans] == UNK
            language += _shares(_words(lattice, spans)[1], unknown, speller.unigrams[UNK])
            found.append(_Candidate(path.arcs + first[low], cost, language))
        return found

    def _costs(self, lattice: TextLattice, candidates: list[Array]) -> list[float]:
        if not candidates:
            return []
        if isinstance(self.scorer, LanguageModel):
            return _model_costs(self.scorer, lattice, candidates)
        score = getattr(self.scorer, "score_batch", self.scorer)
        costs = [
            -LN10 * float(logp) for logp in score([_text(lattice, arcs) for arcs in candidates])
        ]
        if len(costs) != len(candidates):
            raise FstlmError(f"the scorer gave {len(costs)} scores for {len(candidates)} sentences")
        return costs


def _text(lattice: TextLattice, arcs: Array) -> str:
    """A sentence as it would be written."""
    tokens, spans = lattice.draft.tokens, lattice.spans[lattice.lattice.arcs["tag"][arcs]]
    first, last = lattice.draft.starts.searchsorted(spans["start"][[0, -1]])
    start, end = int(tokens["start"][first]), int(tokens["end"][last])
    changes = ((*lattice.extent(c), lattice.replacement(c)) for c in lattice.changes(arcs))
    made = (Replacement(low - start, high - start, text) for low, high, text in changes)
    return " ".join(apply(lattice.text[start:end], made).split())


def _model_costs(lm: LanguageModel, lattice: TextLattice, candidates: list[Array]) -> list[float]:
    """The model reads folded tokens. A word that it lacks pays for its share of `<unk>`."""
    streams, shares, unknown_cost = [], [], unigram_costs(lm)[UNK]
    for arcs in candidates:
        spans = lattice.lattice.arcs["tag"][arcs]
        words, priors = _words(lattice, spans[lattice.labels[spans] != EPSILON])
        numbers = lm.vocabulary.numbers(words)
        streams.append(np.append(np.int32(BOS), numbers))
        shares.append(_shares(priors, numbers == UNK, unknown_cost))
    starts = np.cumsum([0, *map(len, streams[:-1])])
    return (
        shares - LN10 * np.add.reduceat(lm.score_tokens(np.concatenate(streams)), starts)
    ).tolist()
