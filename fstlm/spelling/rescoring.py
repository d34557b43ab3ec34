"""Asking a stronger, slower model about the words in doubt. Its opinion is one more cost on W."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.jit import Array
from fstlm.lm.backoff.source import LN10
from fstlm.lm.model import LanguageModel
from fstlm.markup import apply
from fstlm.spelling import edits
from fstlm.spelling.lattice import WordLattice, best_corrections
from fstlm.spelling.model.speller import Effort
from fstlm.spelling.model.words import unigram_costs
from fstlm.text import prose
from fstlm.text.vocabulary import BOS, UNK

type Scorer = LanguageModel | Callable[[list[str]], Iterable[float]] | Any
"""One of our models, a function from sentences to their log10 probabilities, or an object whose
`score_batch` is such a function."""


class Rescorer(Protocol):
    @property
    def effort(self) -> Effort:
        """How widely the first pass searches for it."""

    def rescored(self, lattice: WordLattice) -> WordLattice:
        """The same lattice with other costs on some corrections."""


class Doubt(NamedTuple):
    """Some tokens whose reading is unsure, with the text around them as the best path reads it."""

    arcs: Array
    """The corrections to ask about, likeliest first. All replace the same tokens."""
    texts: list[str]
    """What was typed, and then what each correction writes."""
    chances: list[float]
    """The posterior of each of those."""
    before: str
    after: str


def doubts(lattice: WordLattice, sure: float, most: int, sentences: int = 0) -> Iterator[Doubt]:
    """The places where no reading has a posterior of `sure`, in order.

    Args:
        most: Corrections to ask about in one place.
        sentences: How many to add on each side of the doubt's own, within its passage.
    """
    product = lattice.searched(lattice.linked(whole=True), keep_steps=True)
    chances, chosen = edits.chances(lattice, product), best_corrections(product)
    arcs, places, made = lattice.arcs, lattice.tokens.places, edits.by_passage(lattice, chosen)
    ends = np.flatnonzero(places["kind"] == prose.END)
    lows = np.flatnonzero(np.diff(_spans(lattice), prepend=-1))
    likeliest = np.maximum(np.maximum.reduceat(chances, lows), 1 - np.add.reduceat(chances, lows))
    bounds = np.column_stack([lows, np.append(lows, len(arcs))[1:]])
    for low, high in bounds[likeliest < sure].tolist():
        own = chances[low:high]
        asked = low + np.lexsort((lattice.totals[low:high], -own))[:most]
        listed = list(edits.changes(lattice, arcs.take(asked)))
        passage, (start, end, _) = listed[0]
        text, origin = lattice.passages[passage], int(lattice.origins[passage])
        sentence = int(ends.searchsorted(arcs["token"][low]))
        first = places["start"][ends[sentence - sentences - 1]] if sentence > sentences else 0
        last = places["start"][ends[min(sentence + sentences, len(ends) - 1)]]
        sides = (max(first - origin, 0), start), (end, min(last - origin, len(text)))
        before, after = (
            apply(
                text[a:b],
                [(s - a, e - a, t) for s, e, t in made.get(passage, ()) if a <= s < e <= b],
            )
            for a, b in sides
        )
        texts = [text[start:end], *(change[2] for _, change in listed)]
        yield Doubt(asked, texts, [1 - float(own.sum()), *chances[asked].tolist()], before, after)


def shifted(lattice: WordLattice, shifts: Iterable[tuple[Array, Array]]) -> WordLattice:
    """The lattice with more cost on some corrections: the arcs of each doubt, and what each gains.

    A doubt's other corrections, which were not asked about, fare as the worst of those did.
    """
    costs, spans = lattice.costs.copy(), _spans(lattice)
    for arcs, added in shifts:
        costs[slice(*spans.searchsorted([spans[arcs[0]], spans[arcs[0]] + 1]))] += added.max()
        costs[arcs] = lattice.costs[arcs] + added
    return replace(lattice, costs=costs)


def _spans(lattice: WordLattice) -> Array:
    """For each correction, a number that says which tokens it replaces. They never decrease."""
    return 2 * lattice.arcs["token"].astype(np.int64) + lattice.arcs["tokens"]


@dataclass(frozen=True)
class SecondPass:
    """A sentence scorer's opinion of the `n` best readings of each word that is less than `sure`.

    Attributes:
        weight: The scorer's share of the language cost; the first pass's model has the rest.
    """

    scorer: Scorer
    n: int = 8
    weight: float = 0.5
    sure: float = 0.995
    effort = Effort()

    def __post_init__(self) -> None:
        limits.check_count("n", self.n, 2, limits.NBEST)
        limits.check_range("the second pass's weight", self.weight, 0, 1)
        if not callable(getattr(self.scorer, "score_batch", self.scorer)):
            raise FstlmError("a second pass needs a model or a function that scores sentences")

    def rescored(self, lattice: WordLattice) -> WordLattice:
        unsure, shifts = list(doubts(lattice, self.sure, self.n - 1)), []
        sentences = [" ".join((d.before + t + d.after).split()) for d in unsure for t in d.texts]
        scores = iter(self._costs(lattice, sentences) if sentences else ())
        for doubt in unsure:
            typed, *meant = (next(scores) for _ in doubt.texts)
            change = np.array(meant) - typed - lattice.arcs["language"][doubt.arcs]
            shifts.append((doubt.arcs, self.weight * change))
        return shifted(lattice, shifts)

    def _costs(self, lattice: WordLattice, sentences: list[str]) -> list[float]:
        if isinstance(self.scorer, LanguageModel):
            return _model_costs(self.scorer, lattice, sentences)
        score = getattr(self.scorer, "score_batch", self.scorer)
        costs = [-LN10 * float(logp) for logp in score(sentences)]
        if len(costs) != len(sentences):
            raise FstlmError(f"the scorer gave {len(costs)} scores for {len(sentences)} sentences")
        return costs


def _model_costs(lm: LanguageModel, lattice: WordLattice, sentences: list[str]) -> list[float]:
    """The model reads folded tokens. A word that it lacks pays for its share of `<unk>`."""
    scanned, speller = prose.scan(sentences), lattice.speller
    keys = np.array(scanned.folded.split("\n")[:-1], object)
    labels, kinds = lm.vocabulary.numbers(keys), scanned.tokens["kind"]
    lacking, shares = (labels == UNK) & (kinds <= prose.FIXED), np.zeros(len(keys))
    new = keys[lacking].tolist()
    guesses = zip(
        speller.words.find(new, speller.lm),
        speller.unknown.priors(new, speller.words)[0],
        strict=True,
    )
    shares[lacking] = [word.prior if word else guess for word, guess in guesses]
    shares[lacking] -= unigram_costs(lm)[UNK]
    heard = (labels != UNK) | (kinds != prose.MARK)
    owners = scanned.tokens["passage"][heard]
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    costs = -LN10 * lm.score_tokens(np.insert(labels[heard], starts, BOS))
    costs = np.delete(costs, starts + np.arange(len(starts))) + shares[heard]
    return np.bincount(owners, costs, len(sentences)).tolist()
