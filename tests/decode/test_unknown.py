"""Unknown words, the source's weight and the word bonus."""

import math

import pytest

import fstlm
from fstlm import FstlmError, channels
from fstlm.decode.letter_model import LetterModel

pytest.importorskip("pynini")

SENTENCES = ["we saw the dash", "the wood was dark", "we saw <unk> today", "a good home"] * 3
LM = fstlm.train(SENTENCES, smoothing="witten-bell")
COPY = channels.EditModel()


def nats(sentence):
    return -LM.score(sentence) * math.log(10)


@pytest.mark.parametrize("word", ["dashwood", "zzyzx", "Émile", "r2d2", "q", "dark" * 20])
def test_a_word_that_the_model_lacks_comes_through(word):
    [best] = fstlm.best_paths(f"we saw {word} today", COPY, LM)
    assert (best.text, best.tokens) == (f"we saw {word} today", ("we", "saw", "<unk>", "today"))


def test_it_costs_what_unk_and_its_letters_do():
    assert LM.prob("<unk>") > 1 / 20
    letters = LetterModel.learn(LM.vocabulary[3:]).costs(["dashwood"])[0]
    [best] = fstlm.best_paths("we saw dashwood today", COPY, LM)
    assert best.source_cost == pytest.approx(nats("we saw <unk> today") + letters, abs=1e-4)


def test_it_is_neither_split_nor_bent_while_typos_are_mended():
    [best] = fstlm.best_paths("we sae dashwood todya", channels.keyboard(), LM)
    assert best.text == "we saw dashwood today"


def test_it_comes_through_a_lattice():
    lattice = channels.accept("we saw ") + channels.any_of({"dashwood": 1, "dxshwqod": 0})
    assert fstlm.best_paths(lattice, COPY, LM)[0].text == "we saw dashwood"


def test_the_letter_model_picks_among_a_keypads_letters():
    keys = {
        letter: digit
        for digit, row in zip("02346", [" ", "abc", "def", "ghi", "mno"], strict=True)
        for letter in row
    }
    [best] = fstlm.best_paths("20466304663346", channels.rewrites(keys).closure(), LM)
    assert best.tokens == ("a", "good", "<unk>")
    assert "".join(map(keys.get, best.text)) == "20466304663346"
    assert best.text.startswith(("a good good", "a good home"))


def test_a_known_word_is_never_read_as_unknown():
    lm = fstlm.train(["<unk> <unk>"] * 50 + ["a"], smoothing="witten-bell")
    [best] = fstlm.best_paths("a a", COPY, lm, 5)
    assert best.tokens == ("a", "a")
    assert best.source_cost == pytest.approx(-lm.score("a a") * math.log(10))


@pytest.mark.parametrize("options", [{"smoothing": "mle"}, {"tokens": "chars"}])
def test_other_kinds_of_model_let_it_through(options):
    lm = fstlm.train(["we saw the dash", "the wood was dark"], 1, **options)
    assert fstlm.best_paths("we saw jinx", COPY, lm)[0].text == "we saw jinx"


def test_it_may_stand_without_separators():
    [best] = fstlm.best_paths("wesawjinxtoday", COPY, LM, separator="")
    assert best.text == "we saw jinx today"


def test_it_can_be_turned_off():
    [best] = fstlm.best_paths("dashwood", channels.keyboard(), LM, unknown_words=False)
    assert best.text == "dash wood"


@pytest.mark.parametrize(("weight", "text"), [(0, "a hood home"), (3, "a good home")])
def test_the_weight_trades_the_source_against_the_channel(weight, text):
    [best] = fstlm.best_paths("a hood home", channels.keyboard(), LM, source_weight=weight)
    assert best.text == text
    assert best.cost == pytest.approx(best.channel_cost + weight * best.source_cost, abs=1e-3)
    assert best.channel_cost == (4.5 if weight else 0)


@pytest.mark.parametrize(("bonus", "text"), [(-30, "dashwood"), (30, "dash wood")])
def test_the_bonus_is_for_each_word(bonus, text):
    lattice = channels.any_of(["dashwood", "dash wood"])
    [best] = fstlm.best_paths(lattice, COPY, LM, word_bonus=bonus, source_weight=0.5)
    assert best.text == text
    assert best.cost == pytest.approx(0.5 * best.source_cost - bonus * len(text.split()))


@pytest.mark.parametrize("options", [{"source_weight": -1}, {"word_bonus": math.nan}])
def test_bad_weights_are_refused(options):
    with pytest.raises(FstlmError, match="must be from"):
        fstlm.Decoder(LM, COPY, **options)
