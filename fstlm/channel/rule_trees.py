"""Laying rewrite rules out as a transducer that is quick to search.

A rule reads all its typed symbols before any intended one, and rules share their beginnings. The
search knows what was typed, so it walks one short branch and meets only the rules that apply.
"""

import math
from collections.abc import Mapping

import numpy as np

from fstlm.fst.labels import SPACE
from fstlm.fst.machine import Machine

Rules = Mapping[tuple[str, str], float]
"""The cost of each (intended, typed). A space at the start or end of both is a word boundary."""


class Builder:
    """A machine under construction, with the states that all edit models share.

    Attributes:
        start: Before a word. A space leads back here.
        ended: After a rule that has to end its word.
    """

    def __init__(self) -> None:
        self._final: list[float] = []
        self._arcs: list[tuple[int, int, int, float, int]] = []
        self._branches: dict[tuple[int, int, int], int] = {}
        self.start = self.state(final=True)
        self.ended = self.word_state()

    def state(self, *, final: bool = False) -> int:
        self._final.append(0.0 if final else math.inf)
        return len(self._final) - 1

    def word_state(self) -> int:
        """A new state in which a word may end."""
        state = self.state(final=True)
        self.arc(state, SPACE, SPACE, 0.0, self.start)
        return state

    def arc(self, source: int, intended: int, typed: int, cost: float, target: int) -> None:
        if cost < math.inf:
            self._arcs.append((source, intended, typed, cost, target))

    def _branch(self, state: int, intended: int, typed: int) -> int:
        target = self._branches.get(key := (state, intended, typed))
        if target is None:
            target = self._branches[key] = self.state()
            self._arcs.append((state, intended, typed, 0.0, target))
        return target

    def rules(self, rules: Rules, initial: int, inside: int) -> None:
        """Add rules that lead from `inside`, or at a word's start from `initial`, to `inside`."""
        for (intended, typed), cost in rules.items():
            state, target = inside, inside
            if intended[:1] == typed[:1] == " ":
                state, intended, typed = initial, intended[1:], typed[1:]
            if intended[-1:] == typed[-1:] == " ":
                target, intended, typed = self.ended, intended[:-1], typed[:-1]
            for symbol in typed:
                state = self._branch(state, 0, ord(symbol))
            if target == self.ended:
                # One arc, which the search takes only before a space, guards all such rules.
                state = self._branch(state, 0, 0)
            for symbol in intended[:-1]:
                state = self._branch(state, ord(symbol), 0)
            self.arc(state, ord(intended[-1]) if intended else 0, 0, cost, target)

    def finish(self) -> Machine:
        source, intended, typed, cost, target = (np.array(c) for c in zip(*self._arcs, strict=True))
        final = np.array(self._final)
        return Machine.from_arcs(self.start, final, source, intended, typed, cost, target)
