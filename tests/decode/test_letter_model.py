import math

import pytest

from fstlm.decode.letter_model import LetterModel

WORDS = ["walking", "talking", "wall", "tall", "king", "café"]


def test_a_spelling_costs_what_the_character_model_charges():
    letters, words = LetterModel.learn(WORDS), ["walling", "", "é", "x🙂", "gnikl"]
    expected = [-math.log(10) * letters.model.score(word) for word in words]
    assert letters.costs(words) == pytest.approx(expected)
    assert math.isfinite(sum(expected))
    assert LetterModel.from_part(letters.to_part()).costs(words) == pytest.approx(expected)
    assert len(letters.costs([])) == 0


def test_a_repeated_word_counts_once():
    once, often = LetterModel.learn(WORDS), LetterModel.learn(WORDS + ["tall"] * 9)
    assert once.costs(["all"]) == often.costs(["all"])
