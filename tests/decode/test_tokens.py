"""Searching a token at a time is only a cache: with no beam it finds what one search does."""

import random

import numpy as np
import pytest

import fstlm
from fstlm.channel.channel import FixedChannel
from fstlm.channel.edits import EditModel, Floors
from fstlm.decode.agenda import EXACT
from fstlm.decode.lexicon import Lexicon
from fstlm.decode.linking import link
from fstlm.decode.readings import NO_READINGS
from fstlm.decode.tokens import Effort, TokenSearch
from fstlm.fst.compose import compose
from fstlm.fst.machine import Machine

EXHAUSTIVE = Effort(EXACT, EXACT, np.inf, 2**31, EXACT, np.inf, np.inf)


def edit_model(rng):
    """No word can vanish whole, which running text has no place to mark."""
    floors = Floors(*(rng.uniform(1, 4) for _ in range(7)))
    rules = {("ab", "c"): 0.5, (" a", " cc"): 0.3, ("b ", "a "): 0.2, ("ab", "a b"): 1.0}
    return EditModel(rules, Floors(**{**vars(floors), "deletion": np.inf}))


def with_memory(rng):
    """Its state carries over spaces, so a word may start away from the start state."""
    arcs = [(s, ord(x), ord(x), rng.random(), rng.randrange(3)) for s in range(3) for x in "abc "]
    arcs += [
        (rng.randrange(3), ord(x), ord(y), 1 + rng.random(), rng.randrange(3))
        for x, y in ("ab", "ca", "bc")
    ]
    arcs += [(1, 0, ord(" "), 1.0, 2), (2, ord(" "), 0, 1.0, 0), (0, 0, ord("a"), 2.0, 0)]
    arcs += [(state, ord(" "), 0, 3.0, state) for state in range(3)]
    return FixedChannel(Machine.from_arcs(0, np.zeros(3), *map(np.array, zip(*arcs, strict=True))))


@pytest.mark.parametrize("make_channel", [edit_model, with_memory])
@pytest.mark.parametrize("seed", range(15))
def test_cached_readings_give_the_cost_of_the_whole_search(make_channel, seed):
    rng = random.Random(seed)

    def word():
        return "".join(rng.choices("abc", k=rng.randint(1, 3)))

    lm = fstlm.train(["a b c", *(" ".join(word() for _ in range(3)) for _ in range(5))], 2)
    words, typed = lm.vocabulary[3:], [word() for _ in range(3)]
    search = TokenSearch.of(
        make_channel(rng), Lexicon.of([f"{w} " for w in words], np.zeros(len(words)))
    )
    distinct = sorted(set(typed))
    alone = search.tokens("".join(f"{token}\n" for token in distinct))
    readings = search.read(alone, np.full(len(distinct), 99.0), EXHAUSTIVE)
    text = search.tokens("".join(f"{token}\n" for token in typed))
    picks, joined = (
        np.array([distinct.index(token) for token in typed]),
        np.array([False, True, True]),
    )
    spans = search.spans(
        text, (NO_READINGS, readings), picks, joined, np.full(3, np.inf), EXHAUSTIVE
    )

    end, home = text.starts[-1], search.channel.start
    spans = np.append(spans, np.array([(end, end + 1, home, home, -1, 0, 0)], spans.dtype))
    product = compose(link(spans, spans["entry"] + 3, home, end + 2), lm.source())
    found = product.states["cost"][product.finals()].min()

    looped = FixedChannel(search.machine)
    lexicon = {w: [f"{w} "] for w in words}
    expected = fstlm.best_paths(" ".join(typed) + " ", looped, lm, beam=None, lexicon=lexicon)[
        0
    ].cost
    assert found == pytest.approx(expected, abs=1e-4)
