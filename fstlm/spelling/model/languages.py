"""Telling other languages from the corrector's own, a word at a time.

A passage is a path through one row of keep arcs for each language. Entering another language's row
has a cost, and leaving it has half of that. A word costs -ln of its frequency in that language.
"""

from typing import NamedTuple

import numpy as np

from fstlm.jit import Array, frozen, inline, scratch
from fstlm.store import Part, expect

MOST_LANGUAGES = 32
STEP = 0.1
"""The unit of `Languages.costs`, in nats."""

NEAR = 4.0
"""A word whose best foreign path is this much dearer than its best path is plainly native."""


class Languages(NamedTuple):
    costs: Array
    """uint8, in STEPs: a row for each foreign word, with the least of them and then its cost in
    each language. Row 0 is for every other word."""
    switch: float
    """The cost of entering another language."""
    unknown: float
    """The most that a word costs in the corrector's own language."""

    def to_part(self) -> Part:
        settings = {"switch": self.switch, "unknown": self.unknown}
        return Part("languages", settings, {"costs": self.costs})

    @classmethod
    def from_part(cls, part: Part) -> Languages:
        costs = part.array("costs", np.uint8, 2)
        expect(len(costs) and 1 <= costs.shape[1] <= MOST_LANGUAGES, "bad languages")
        return cls(costs, float(part.settings["switch"]), float(part.settings["unknown"]))


NO_LANGUAGES = Languages(frozen(np.zeros((1, 1), np.uint8)), 0.0, 0.0)


@inline
def mark_foreign(languages: Languages, rows: Array, priors: Array, work: Array, out: Array) -> None:
    """For each token of a passage, how much cheaper its best foreign path is than its best native.

    Args:
        rows: Each token's row of `costs`; negative if it is not a word.
        priors: Each token's cost in the corrector's own language.
        work: Room for MOST_LANGUAGES numbers for each token.
    """
    costs, count = languages.costs, languages.costs.shape[1]
    enter, leave = languages.switch, languages.switch / 2
    run = most = 0.0
    for i in range(len(rows)):
        out[i] = -NEAR
        if rows[i] >= 0:
            run = max(run + min(priors[i], languages.unknown) - STEP * costs[rows[i], 0], 0.0)
            most = max(most, run)
    if count == 1 or most < enter - NEAR:
        return
    # The same recursion runs forwards and then backwards. State 0 is native, and costs nothing.
    best = scratch(MOST_LANGUAGES, np.float32)
    for backwards in range(2):
        for k in range(count):
            best[k] = 0.0 if k == 0 or backwards else enter
        for step in range(len(rows)):
            i = len(rows) - 1 - step if backwards else step
            native = min(priors[i], languages.unknown)
            cheapest = through = np.inf
            for k in range(1, count):
                if backwards:
                    through = min(through, best[k] + work[i, k])
                best[k] += STEP * costs[rows[i], k] - native if rows[i] >= 0 else 0.0
                work[i, k], cheapest = best[k], min(cheapest, best[k])
            if backwards:
                out[i] = max(best[0] + work[i, 0] - through, -NEAR)
            work[i, 0] = best[0]
            best[0] = min(best[0], cheapest + (enter if backwards else leave))
            for k in range(1, count):
                best[k] = min(best[k], best[0] + (leave if backwards else enter))
