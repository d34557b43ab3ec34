import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from fstlm import FstlmError, channels
from tests.channel.costs import cost

RULES = channels.EditModel({("a", "e"): 1.0, ("t", "d"): 1.0 + math.log(3)})
CATS = "cat " * 2000


@given(st.text(max_size=30))
def test_a_rate_of_zero_keeps_every_character(text):
    assert channels.sample(channels.keyboard(), text, rate=0) == text


def test_the_rate_is_the_share_of_words_and_the_seed_fixes_them():
    typed = channels.sample(RULES, CATS, rate=0.2, seed=1)
    assert typed.count("cat") == pytest.approx(1600, abs=60)
    assert typed == channels.sample(RULES, CATS, rate=0.2, seed=1)
    assert typed != channels.sample(RULES, CATS, rate=0.2, seed=2)


def test_edits_come_in_proportion_to_their_probabilities():
    counts = Counter(channels.sample(RULES, CATS, rate=1).split())
    assert counts == pytest.approx({"cet": 1500, "cad": 500}, abs=60)


def test_any_transducer_is_sampled_by_its_weights():
    table = channels.rewrites([("cat", "kat", 0), ("cat", "[c]", math.log(3)), ("cat", "cat", 0)])
    counts = Counter(channels.sample(table, CATS + "dog", rate=1).split())
    assert counts == pytest.approx({"kat": 1500, "[c]": 500, "dog": 1}, abs=60)


@pytest.mark.parametrize("channel", [channels.keyboard(), channels.ocr()])
def test_the_channel_can_make_each_typo(channel):
    words = ["modern", "garden", "wall", "an"] * 3
    typed = channels.sample(channel, " ".join(words), rate=1).split()
    assert all(0 < cost(channel, *pair) <= 9 for pair in zip(words, typed, strict=True))


def test_capitals_carry_over_and_all_but_words_is_kept():
    channel = channels.ContextRule("a", "o", cost=1)
    text = "Cat,  CAT! 12a [🙂] a@a.org\r\n"
    assert channels.sample(channel, text, rate=1) == "Cot,  COT! 12a [🙂] a@a.org\r\n"


@pytest.mark.parametrize("rate", [-0.1, 5, math.nan])
def test_a_rate_is_a_share(rate):
    with pytest.raises(FstlmError, match="rate"):
        channels.sample(RULES, "cat", rate=rate)


def test_a_long_word_goes_through_a_cascade_that_allows_any_edit():
    channel = channels.cascade(channels.ContextRule("ng", "n", cost=1.0), channels.keyboard())
    word = "counterrevolutionising"
    assert 0 < Levenshtein.distance(channels.sample(channel, word, rate=1), word) <= 3
