"""Fitting a transducer's weights to held-out pairs, by searching for the fewest errors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

from rapidfuzz.distance import Levenshtein

from fstlm import progress
from fstlm.parallel import ordered_map
from fstlm.transduction.pairs.model import PairModel, Weights

_STEPS = Weights(window=0.3, text=0.3, symbol=1.0, edit=1.0)
_LOWEST = Weights(window=0.0, text=0.0, symbol=-8.0, edit=-8.0)
_SCALES, _MOVES = (1.0, 1.0, 0.5), 4
_SYMBOL_ERROR = 0.25
"""What a wrong character counts for, beside a wrong word."""


def fit_weights(model: PairModel, pairs: Sequence[tuple[str, str]]) -> Weights:
    """Move one weight at a time while that lowers the errors on these (observed, intended)."""
    candidates = list(model.candidates([observed for observed, _ in pairs]))

    @cache
    def errors(weights: Weights) -> float:
        outputs = chain.from_iterable(ordered_map(replace(model, weights=weights).best, candidates))
        return sum(
            Levenshtein.distance(output.text.split(), intended.split())
            + _SYMBOL_ERROR * Levenshtein.distance(output.text, intended)
            for output, (_, intended) in zip(outputs, pairs, strict=True)
        )

    def moved(weights: Weights, name: str, step: float) -> Weights:
        value = max(getattr(weights, name) + step, getattr(_LOWEST, name))
        return weights._replace(**{name: round(value, 3)})

    best, steps = model.weights, _STEPS._asdict()
    if model.window is None:
        del steps["window"]
    with progress.task("fitting weights", len(_SCALES) * len(steps)) as advance:
        for scale in _SCALES:
            for name, step in steps.items():
                for direction in (1, -1):
                    for _ in range(_MOVES):
                        if errors(tried := moved(best, name, direction * scale * step)) >= errors(
                            best
                        ):
                            break
                        best = tried
                advance(1)
    return best
