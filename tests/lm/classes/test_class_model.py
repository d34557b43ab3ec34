import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm import FstlmError
from fstlm.lm.classes.files import read_classes, write_classes
from tests.lm import contract
from tests.lm.reference import corpora, zipf_corpus

LINES = zipf_corpus(0, size=12)
PETS = ["the cat sat", "the cat ran", "the dog sat", "a cat sat"]
KINDS = {"cat": "pet", "dog": "pet", "hen": "pet", "sat": "verb", "ran": "verb"}


@pytest.fixture(scope="module")
def lm():
    return fstlm.train_classes(LINES, 4)


def test_hand_worked_probabilities():
    lm = fstlm.train_classes(PETS, KINDS, 2, "mle")
    assert lm.prob("a", "<s>") == pytest.approx(1 / 4)
    assert lm.prob("dog", "a") == pytest.approx(1 / 4.5)
    assert lm.prob("hen", "a") == pytest.approx(0.5 / 4.5)
    assert lm.score("a dog ran") == pytest.approx(math.log10(1 / 4 * 1 / 4.5 * 1 / 4))
    assert lm.word_classes() == {**KINDS, "the": "word:the", "a": "word:a"}


def test_swordfish_gains_from_salmon():
    fish = [f"we grilled {name} today" for name in ("salmon", "swordfish")]
    rooms = [f"they painted {name} white" for name in ("walls", "ceilings")]
    before = [*fish, *rooms, "she caught two buses"] * 3

    def gain(train):
        old, new = train(before), train([*before, "she caught two salmon"])
        odds = [
            m.prob("swordfish", "caught two") / m.prob("ceilings", "caught two") for m in (old, new)
        ]
        return odds[1] / odds[0]

    assert gain(fstlm.train) == pytest.approx(1, abs=1e-5)
    assert gain(lambda lines: fstlm.train_classes(lines, 12)) > 2


@given(corpora(), corpora(("a", "b", "z")), st.integers(1, 5), st.integers(1, 4))
def test_it_is_a_distribution_and_a_source(lines, test, classes, order):
    lm = fstlm.train_classes(lines, classes, order, vocabulary=[*"abcdz"])
    contract.assert_consistent(lm, test[:4])
    contract.assert_steps_as_it_scores(lm, test)


def test_a_class_for_each_word_is_the_word_model():
    test = zipf_corpus(1, 20, size=12)
    options = {"smoothing": "interpolation", "held_out": test, "cutoffs": [0, 0, 1]}
    words, classes = fstlm.train(LINES, **options), fstlm.train_classes(LINES, {"w0": 0}, **options)
    assert classes.score_batch(test) == pytest.approx(words.score_batch(test), 1e-5)


def test_samples(lm):
    contract.assert_samples_follow(lm, "w2")


def test_its_machine_scores_as_it_does(lm):
    pynini = pytest.importorskip("pynini")
    machine = lm.to_fst(expand=True).arcsort("olabel")
    for sentence in zipf_corpus(2, 5, size=12):
        path = pynini.accep(sentence, token_type=machine.output_symbols())
        cost = pynini.shortestdistance(machine @ path, reverse=True)[0]
        rescored = pynini.shortestdistance(lm.rescore(path), reverse=True)[0]
        expected = -math.log(10) * lm.score(sentence)
        assert [float(cost), float(rescored)] == pytest.approx([expected] * 2, 1e-4)


def test_a_decoder_takes_it_alone_or_mixed():
    pynini = pytest.importorskip("pynini")
    letters = pynini.union(*"abcdefghijklmnopqrstuvwxyz ")
    vowel_lost = pynini.closure(letters | pynini.cross(pynini.union(*"aeiou"), "_"))
    classes = fstlm.train_classes(PETS, KINDS)
    for lm in (classes, fstlm.mix([fstlm.train(PETS), classes], [1, 1])):
        best = fstlm.Decoder(lm, vowel_lost).decode("_ h_n r_n")[0]
        assert best.text == "a hen ran"
        assert best.source_cost == pytest.approx(-math.log(10) * lm.score(best.text), 1e-4)


def test_saving(lm, tmp_path):
    loaded = contract.reloaded(lm, tmp_path / "m.fstlm")
    assert np.array_equal(loaded.score_batch(LINES), lm.score_batch(LINES))
    assert loaded.info() == lm.info()


@pytest.mark.parametrize(
    ("name", "at", "value"),
    [("classes", 5, 99), ("classes", 5, -1), ("classes", 5, 1), ("membership", 5, np.nan)],
)
def test_damage(lm, tmp_path, name, at, value):
    part = lm.to_part()
    part.arrays[name] = part.arrays[name].copy()
    part.arrays[name][at] = value
    contract.assert_damage_is_found(part, tmp_path / "m.fstlm")


@pytest.mark.parametrize(
    ("classes", "message"), [(0, "must be"), (10**6, "must be"), ({"pet": "cat"}, "word first")]
)
def test_bad_classes(classes, message):
    with pytest.raises(FstlmError, match=message):
        fstlm.train_classes(PETS, classes)


@pytest.mark.parametrize(
    "text",
    [
        "cat\tpet\nsat\tverb\n",
        "\ufeffcat pet\r\n\r\nsat  verb",
        "My classes\nClass;Word\npet;cat\nverb;sat\n",
    ],
)
def test_class_files(tmp_path, text):
    (tmp_path / "c.txt").write_text(text, "utf-8")
    assert read_classes(tmp_path / "c.txt") == {"cat": "pet", "sat": "verb"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no classes"),
        ("cat\tpet\ncat\tverb\n", "line 2: 'cat' is already"),
        ("cat\tpet\nhot dog\tpet\n", "line 2: expected one word"),
        ("cat\tpet\ndog\t\nhen\tpet\n", "line 2: expected"),
    ],
)
def test_bad_class_files(tmp_path, text, message):
    (tmp_path / "c.txt").write_text(text)
    with pytest.raises(FstlmError, match=message):
        read_classes(tmp_path / "c.txt")


def test_any_token_survives_a_class_file(tmp_path):
    words = ['"', '""', '"a"', ",", ";", "#", "sep=", "word", "class", "é"]
    classes = {word: str(index % 3) for index, word in enumerate(words)}
    with pytest.warns(fstlm.FstlmWarning, match="leaves out 1 "):
        write_classes(tmp_path / "c.txt.gz", {**classes, "é\xa0": "7"})
    assert read_classes(tmp_path / "c.txt.gz") == classes
