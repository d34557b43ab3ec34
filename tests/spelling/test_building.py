import math
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import fstlm
from fstlm import Corrector, EditModel, FstlmError, channels

PROSE = """Der Hund läuft über die Straße. Die Katze schläft im Garten, und der Hund bellt.
Im Garten wachsen Blumen. Die Kinder spielen im Garten mit dem Hund."""


@pytest.fixture
def bat_or_bit():
    return fstlm.train(["bat", "bit"] * 5, 2)


def test_a_stray_misspelling_in_the_corpus_is_not_learned():
    assert fstlm.build(["garden"] * 200 + ["gardden"]).correct("gardden") == "garden"


def test_a_corrector_built_from_real_prose_seldom_changes_unseen_words(treebank):
    corrector = fstlm.build(treebank["train"][:8000])
    text = "\n".join(line for line in treebank["valid"][:600] if not set(line) & set("<N'"))
    assert len(corrector.check(text, lines=True)) < 0.005 * len(text.split())
    assert corrector.correct("the compnay said") == "the company said"


def test_the_keyboard_settles_a_tie(bat_or_bit):
    assert Corrector(bat_or_bit, channels.keyboard()).correct("bst") == "bat"


def test_an_even_choice_has_even_confidence(bat_or_bit):
    corrector = Corrector(bat_or_bit, EditModel.uniform())
    (edit,) = corrector.check("bxt")
    assert {edit.replacement, edit.alternatives[0].text} == {"bat", "bit"}
    assert [edit.confidence, edit.alternatives[0].confidence] == pytest.approx([0.5, 0.5], abs=0.02)
    assert corrector.correct("bxt", threshold=0.9) == "bxt"


def test_an_ocr_rule():
    assert fstlm.build(["my computer"], channel=channels.ocr()).correct("cornputer") == "computer"


def test_a_lost_accent_beats_a_commoner_word():
    assert fstlm.build(["le stage"] * 40 + ["un étage"] * 2).correct("etage") == "étage"


def test_any_alphabet_with_its_capitals(tmp_path):
    (tmp_path / "prose.txt").write_text(PROSE)
    corrector = fstlm.build(tmp_path / "prose.txt")
    assert corrector.correct("Der hudn lauft uber die Strase.") == "Der Hund läuft über die Straße."
    assert fstlm.build(["Мама мыла раму"]).correct("МАМА млыа раму") == "МАМА мыла раму"


def test_a_lexicon_decides_what_is_suggested():
    corrector = fstlm.build(["the colr of the sky"] * 3, lexicon=["the", "of", "sky", "colour"])
    assert corrector.suggest("colur")[0] == "colour" and "colr" not in corrector.suggest("colur")


def test_a_transducer_that_knows_only_single_words_is_a_channel():
    pynini = pytest.importorskip("pynini")
    letters = pynini.union(*"abcdefghijklmnopqrstuvwxyz")
    channel = (letters | pynini.cross("ph", "f") + pynini.accep("", weight=2)).closure()
    corrector = Corrector(fstlm.train(["a photo of a phone", "fun photo"]), channel)
    assert corrector.correct("A foto of a fone, fun!") == "A photo of a phone, fun!"
    with pytest.raises(FstlmError, match="cycle of negative cost"):
        Corrector(
            corrector.lm, (letters | pynini.cross("", "x") + pynini.accep("", weight=-1)).closure()
        )


@pytest.mark.parametrize("smoothing", ["mle", "good-turing", "katz", "stupid-backoff"])
def test_any_estimator_will_do(smoothing):
    corrector = Corrector(fstlm.train(["the red fox ran", "a red hen sat"] * 2, 3, smoothing))
    assert corrector.correct("hen the rde fox Xylophone") == "hen the red fox Xylophone"


def test_a_saved_corrector_keeps_everything(tmp_path):
    corrector = fstlm.build([PROSE], pairs=[("hunt", "hund"), ("gatten", "garten")])
    corrector.add_pairs({"u": "und"})
    corrector.add_words(["Zorblat"])
    corrector.weights = corrector.weights._replace(error=2.5)
    corrector.save(tmp_path / "de.fstlm")
    loaded, text = Corrector.load(tmp_path / "de.fstlm"), "der Hunt u Zorbalt im Gatten"
    assert loaded.correct(text) == corrector.correct(text) == "der Hund und Zorblat im Garten"
    assert loaded.weights == corrector.weights
    assert fstlm.load(tmp_path / "de.fstlm").score("der hund") == corrector.lm.score("der hund")


def test_adapting_teaches_words_and_mistakes():
    base = fstlm.build(["the cat sat on the mat", "the dog sat on the log"] * 3)
    adapted = base.adapt(["the quokka sat on the mat"] * 2, [("kkat", "cat"), ("kkot", "cot")] * 5)
    assert adapted.correct("the kkat sat on the quoka") == "the cat sat on the quokka"
    assert "quokka" not in base.suggest("quoka")


def test_evaluation_by_hand(bat_or_bit):
    corrector = Corrector(bat_or_bit, channels.keyboard())
    result = fstlm.evaluate(corrector, [("bst bit", "bat bit"), ("bst zzzzzz", "bst bit")])
    assert (result.words, result.wrong_before, result.wrong_after) == (4, 50, 50)


def test_tuning_learns_to_trust_unknown_words(bat_or_bit):
    corrector, pairs = (
        Corrector(bat_or_bit),
        [("bit bxt", "bit bxt")] * 3 + [("bit bta", "bit bat")] * 3,
    )
    corrector.weights = corrector.weights._replace(error=9.0)
    assert fstlm.evaluate(corrector, pairs).broken > 0
    fstlm.tune(corrector, pairs, error_rate=0.25)
    assert fstlm.evaluate(corrector, pairs).wrong_after == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fstlm.build([" ", "12 34"]), "no words"),
        (lambda: Corrector(fstlm.train(["abc"], tokens="chars")), "needs a model of words"),
        (lambda: Corrector("model.arpa"), "fstlm.load"),
        (
            lambda: Corrector.of(
                Corrector.english().speller, fstlm.Weights(unknown=math.nan)
            ).correct("teh"),
            "not all numbers",
        ),
        (lambda: fstlm.correct(b"bytes"), "must be a str"),
        (lambda: Corrector.english().correct("a", threshold=2), "threshold"),
        (lambda: Corrector.english().nbest("a", 10**9), "10,000"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(FstlmError, match=message):
        make()


def test_a_channel_with_rules_for_digits_may_use_them():
    lm = fstlm.train(["i like the film", "the 10 films"] * 3)
    assert Corrector(lm, channels.ocr()).correct("i 1ike the fi1m, 10") == "i like the film, 10"
    assert Corrector(lm).correct("i 1ike the fi1m") == "i 1ike the fi1m"


def test_no_word_is_lost_when_threads_add_them(bat_or_bit):
    corrector, words = Corrector(bat_or_bit), [f"b{a}{b}t" for a in "aeiou" for b in "lmnrsxz"]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda word: corrector.add_words([word]), words))
    finally:
        sys.setswitchinterval(interval)
    assert corrector.correct_batch(words) == words
