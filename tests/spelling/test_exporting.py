import math

import pynini
import pytest

import fstlm
from fstlm import FstlmError, channels
from grammars.stock_pynini import correct, read

LM = fstlm.train(["the red fox runs", "the café is red", "a fox sits"], 2)
SLIPS = channels.EditModel({("o", "0"): 2.0, ("é", "e"): 0.5})


@pytest.fixture
def exported(tmp_path):
    def export(corrector, name="folder"):
        corrector.export(tmp_path / name)
        return read(tmp_path / name)

    return export


def test_a_far_and_a_folder_hold_the_same_machines(exported):
    far, folder = (exported(fstlm.Corrector(LM), name) for name in ("all.far", "all"))
    assert sorted(far) == ["E", "G", "L"]
    assert all(far[name].verify() and far[name] == folder[name] for name in far)


def test_the_symbol_tables_match_each_other_and_their_files(exported, tmp_path):
    e, lexicon, g = map(exported(fstlm.Corrector(LM)).get, "ELG")
    letters, words = (
        list(pynini.SymbolTable.read_text(tmp_path / "folder" / name))
        for name in ("letters.txt", "words.txt")
    )
    assert list(e.input_symbols()) == list(e.output_symbols()) == letters
    assert list(lexicon.input_symbols()) == letters
    assert list(lexicon.output_symbols()) == list(g.input_symbols()) == words
    assert {(32, "<space>"), (ord("é"), "é")} < set(letters)


def test_a_path_costs_what_the_channel_and_the_model_say(exported):
    e, lexicon, g = map(exported(fstlm.Corrector(LM, SLIPS)).get, "ELG")
    best = pynini.shortestpath(channels.accept("the red f0x runs ") @ e.invert() @ lexicon @ g)
    assert best.string(g.output_symbols()) == "the red fox runs"
    expected = 2 - LM.score("the red fox runs") * math.log(10)
    assert float(best.paths().weight()) == pytest.approx(expected, abs=1e-3)


def test_listed_words_that_the_model_lacks_join_g(exported):
    _, lexicon, g = map(exported(fstlm.build(lm=LM, lexicon=["the", "fox", "zorblat"])).get, "ELG")
    best = pynini.shortestpath(channels.accept("the zorblat fox ") @ lexicon @ g)
    assert best.string(g.output_symbols()) == "the zorblat fox"


def test_personal_words_go_along_with_their_letters(exported):
    corrector = fstlm.Corrector(LM)
    corrector.add_words(["Zörblat", "fox"])
    assert correct(exported(corrector), "teh zorbalt fxo") == "the zörblat fox"


def test_a_model_with_capitals_is_spelled_in_lower_case(exported):
    lm = fstlm.train(["we saw Paris", "We saw it"], 2, "witten-bell")
    assert correct(exported(fstlm.Corrector(lm)), "we saw pariss").lower() == "we saw paris"


@pytest.mark.parametrize("name", ["missing/all.far", "missing/folder", "file"])
def test_an_unwritable_place_is_named(tmp_path, name):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(FstlmError, match=name):
        fstlm.Corrector(LM).export(tmp_path / name)
    assert (tmp_path / "file").read_text() == "mine"
