"""Stock pynini is the judge: the shortest path through W and G is what `correct` gives."""

import math
import random

import pytest
import regex

import fstlm
from fstlm import Corrector, FstlmError, channels

pynini = pytest.importorskip("pynini")

PROSE = [
    "the red fox runs to the garden, and a red hen sits in the garden",
    "a photo of a phone is fun",
    "some body saw somebody run to the red phone",
    "it's a hen and its egg is red",
] * 3


def _transducer():
    letters = pynini.union(*"abcdefghijklmnopqrstuvwxyz'")
    slips = pynini.cross("ph", "f") | pynini.cross("e", "") | pynini.cross(" ", "")
    return (letters | slips + pynini.accep("", weight=2.1)).closure()


def _with_extras():
    corrector = fstlm.build(PROSE)
    corrector.add_words(["Zorblat"])
    corrector.add_pairs({"fun": "great fun"})
    corrector.second_pass = fstlm.SecondPass(lambda texts: [-len(text) / 7 for text in texts])
    return corrector


KINDS = {
    "english": Corrector.english,
    "built": lambda: fstlm.build(PROSE, channel=channels.keyboard()),
    "transducer": lambda: Corrector(fstlm.train(PROSE, 4), _transducer()),
    "unigram": lambda: Corrector(fstlm.train(PROSE, 1)),
    "personal, with a second pass": _with_extras,
}


def _random_text(rng):
    words = " ".join(rng.sample(PROSE, 2)).split()[rng.randrange(5) :][: rng.randint(1, 14)]
    text = channels.sample(channels.keyboard(), " ".join(words), rate=0.25, seed=rng.randrange(999))
    for old, new in (("ph", "f"), (" ", ""), (" ", ". "), ("r", "R"), (" a ", " a a ")):
        text = text.replace(old, new, rng.random() < 0.3)
    return text


def _words(text):
    return regex.findall(r"[\w']+", text)


@pytest.mark.parametrize("kind", KINDS)
def test_the_shortest_path_is_the_correction(kind):
    corrector, rng, changed = KINDS[kind](), random.Random(0), 0
    for text in (_random_text(rng) for _ in range(40)):
        w, g = corrector.machines(text)
        best, corrected = pynini.shortestpath(w @ g), corrector.correct(text)
        path = best.paths(input_token_type=w.input_symbols(), output_token_type=w.output_symbols())
        readings = corrector.nbest(text, 2)
        assert float(path.weight()) == pytest.approx(readings[0].cost, abs=1e-2)
        if len(readings) == 1 or readings[1].cost > readings[0].cost + 1e-3:
            assert _words(path.istring()) == _words(corrected) == _words(readings[0].text)
            assert _words(channels.best_text(corrector.lattice(text))) == _words(corrected)
        changed += corrected != text
    assert changed > 10


@pytest.mark.parametrize("repeats", [1, 40])
def test_g_is_the_language_model(repeats, treebank):
    english = Corrector.english()
    _, g = english.machines("a cup of tea. " + " ".join(treebank["valid"][1:repeats]))
    for sentence in ["a cup of tea", "tea of a cup"][: 1 + (repeats == 1)]:
        path = pynini.accep(sentence, token_type=g.input_symbols()) @ g
        expected = -math.log(10) * english.lm.score(sentence)
        assert float(path.paths().weight()) == pytest.approx(expected, abs=1e-3)


def test_an_empty_text_has_one_empty_path():
    w, g = Corrector.english().machines("")
    assert list((w @ g).paths().istrings()) == [""]


def test_a_lattice_composes_with_a_list_of_words():
    lattice = Corrector.english().lattice("a cup of tez")
    assert (
        channels.best_text(lattice @ channels.accept(["a", "cup", "of", "tea"])) == "a cup of tea"
    )


def test_a_grammar_decides():
    english = Corrector.english()
    orders = pynini.union(*(channels.accept(["a", "cup", "of", w]) for w in ("ten", "Zorblat")))
    assert english.correct("A cup of tez!", grammar=orders) == "A cup of ten!"
    assert english.correct("a cupp of zorbalt", grammar=orders) == "a cup of Zorblat"
    with pytest.raises(FstlmError, match="accepts no reading"):
        english.correct("a cup of elephants", grammar=orders)


def test_each_machine_can_be_swapped():
    english = Corrector.english()
    english.add_pairs({"thx": "thanks"})
    assert english.correct("thx, the bxt sat") != "thanks, the bit sat"
    swapped = english.replace(lm=fstlm.train(["the bit sat", "a quokka sat"] * 50))
    assert swapped.correct("thx, the bxt sat") == "thanks, the bit sat"
    assert english.replace(lexicon=["texin", "Texan"]).suggest("texn") == [
        "Texan",
        "texin",
    ]
    by_sound = english.replace(channel=_transducer())
    assert by_sound.correct("a fysical fenomenon, teh end") == "a physical phenomenon, teh end"
