import itertools
import math

import pytest

import fstlm
from fstlm import Corrector, FstlmError
from fstlm.text import prose
from fstlm.text.frequencies import list_frequencies
from fstlm.text.orthography import ENGLISH, Orthography

spylls = pytest.importorskip("spylls.hunspell")

RUSSIAN = (
    "SFX A Y 4\nSFX A а у а\nSFX A а ой а\nSFX A а ами а\nSFX A а ах а\n",
    "собака/A корова/A ворона/A улица/A я вижу на с что то это не знаю",
)
COUNTS = {"я": 900, "на": 900, "с": 500, "не": 900, "вижу": 200, "знаю": 200, "собака": 90}
GERMAN = (
    "COMPOUNDBEGIN x\nCOMPOUNDMIDDLE y\nCOMPOUNDEND z\nONLYINCOMPOUND o\nNEEDAFFIX h\n"
    "COMPOUNDPERMITFLAG c\nFORBIDDENWORD d\nNOSUGGEST n\nREP 1\nREP ue ü\n"
    "SFX j Y 1\nSFX j 0 0/xyoc .\nSFX E Y 1\nSFX E 0 en .\n",
    "Haus/j haus/oz Tür/E tür/Eoz Arbeit arbeits/hj zeit/ozE Zeit/E haushaus/d Mist/n die Tour",
)
FRENCH = (
    "PFX L Y 1\nPFX L 0 l' .\nSFX S Y 1\nSFX S 0 s .\n",
    "homme/LS étage/LS monte à le week-end aujourd'hui",
)


@pytest.fixture
def dic(tmp_path):
    def write(rules, stems):
        (tmp_path / "xx.aff").write_text(f"SET UTF-8\n{rules}", "utf-8")
        (tmp_path / "xx.dic").write_text("\n".join(["9", *stems.split(), ""]), "utf-8")
        return tmp_path / "xx.dic"

    return write


def test_a_dictionary_alone_is_enough(dic):
    corrector = fstlm.build(lexicon=dic(*RUSSIAN))
    assert corrector.correct("Я вижу сабаку с коровми") == "Я вижу собаку с коровами"
    assert fstlm.build(lexicon=["garden", "gate"]).correct("gardn gate") == "garden gate"


def test_a_rare_inflection_is_kept_beside_a_common_one(dic):
    corrector = fstlm.build(lexicon=dic(*RUSSIAN), frequencies=COUNTS | {"собака": 10**7})
    assert corrector.check("собаку собакой собаках собаками") == []


def test_a_frequent_word_that_is_rejected_is_a_misspelling(dic):
    corrector = fstlm.build(lexicon=dic(*RUSSIAN), frequencies=COUNTS | {"сабака": 200})
    assert corrector.correct("я незнаю это сабака") == "я не знаю это собака"
    assert "сабака" not in corrector.suggest("сабакка")


def test_the_alphabet_picks_the_keyboard():
    assert fstlm.build(lexicon=["порт", "торт", "борт"]).suggest("ьорт")[-1] == "порт"


def test_compounds_are_those_that_hunspell_accepts(dic, tmp_path):
    path = dic(*GERMAN)
    fstlm.build(lexicon=path).save(tmp_path / "de.fstlm")
    corrector = Corrector.load(tmp_path / "de.fstlm")
    reference = spylls.Dictionary.from_files(str(path.with_suffix("")))
    for pair in itertools.product(
        ("Haus", "Tür", "arbeits", "Arbeit"), ("tür", "türen", "zeiten", "arbeits", "tur")
    ):
        word = "".join(pair)
        assert bool(corrector.speller.compounds.pieces(word.lower())) == reference.lookup(word)
    assert corrector.correct("die Haustüren, Mist, Tuer") == "die Haustüren, Mist, Tür"
    assert "Mist" not in corrector.suggest("Misst")
    assert corrector.speller.channel.rules["ü", "ue"] < corrector.speller.channel.floors.insertion


def test_an_abbreviation_in_the_dictionary_is_kept(dic):
    corrector = fstlm.build(lexicon=dic("", "Nr. usw. nur uns"), frequencies={"nur": 9, "uns": 9})
    assert corrector.correct("Nr. 4 usw. nurr") == "Nr. 4 usw. nur"


def test_a_language_with_compounds_is_slower_to_split(dic):
    free, plain = (fstlm.build(lexicon=dic(*given)).weights for given in (GERMAN, RUSSIAN))
    assert free.split > plain.split


def test_a_compound_in_use_can_be_suggested(dic):
    corrector = fstlm.build(lexicon=dic(*GERMAN), frequencies={"die": 90, "haustür": 5})
    assert corrector.suggest("haustr")[0] == "Haustür"


def test_an_apostrophe_parts_words_where_the_dictionary_says_so(dic, tmp_path):
    counts = {"l'homme": 9, "monte": 5, "à": 20, "l'étage": 5, "le": 30}
    fstlm.build(lexicon=dic(*FRENCH), frequencies=counts).save(tmp_path / "fr.fstlm")
    corrector = Corrector.load(tmp_path / "fr.fstlm")
    assert corrector.correct("L’hommme monte à l’etage") == "L’homme monte à l’étage"
    assert corrector.correct("lhomme aujourd'hui le week-end") == "l'homme aujourd'hui le week-end"


def test_a_lost_apostrophe_comes_back(dic):
    path = dic(FRENCH[0], FRENCH[1] + " eau/L au")
    counts = {"le": 2000, "au": 600, "l'eau": 30, "aujourd'hui": 50, "l'homme": 2000, "à": 10**5}
    corrector = fstlm.build(lexicon=path, frequencies=counts)
    assert corrector.correct("aujourdhui leau monte") == "aujourd'hui l'eau monte"


def test_orthography_follows_the_counts():
    english = Orthography.of({"the": 50, "a": 20, "don't": 2, "it's": 2})
    french = Orthography.of({"le": 50, "y": 2, "l'eau": 9, "aujourd'hui": 1})
    czech = Orthography.of({"vlk": 5, "v": 20, "lese": 5})
    assert (english.clips, english.elides, french.elides, czech.clips) == (True, False, True, False)
    assert "v" in english.labels and "v" not in czech.labels

    def tokens(text, orthography):
        return prose.scan([text], orthography=orthography).folded.split()

    assert tokens("l'eau", french)[:-1] == ["l", "eau"] != tokens("l'eau", ENGLISH)[:-1]
    assert tokens("vlk. A", czech).count("</s>") == tokens("vlk. A", ENGLISH).count("</s>") + 1


def test_a_corpus_adds_context(dic):
    text = ["я вижу это корова", "на улице ворона"] * 20
    corrector = fstlm.build(text, lexicon=dic(*RUSSIAN), frequencies=COUNTS)
    assert corrector.correct("я вижу это корона") == "я вижу это корова"
    assert "собаками" in corrector.suggest("собакми")
    assert corrector.correct("на улице корона").endswith("ворона")


def test_sentence_pairs_teach_the_channel_and_the_weights(dic):
    pairs = [("я вижу чтото на улицах", "я вижу что-то на улицах")] * 10
    pairs += [("щас я вижу сабаку", "сейчас я вижу собаку"), ("это не корова", "это не корова")] * 6
    plain, taught = (
        fstlm.build(lexicon=dic(*RUSSIAN), frequencies=COUNTS, pairs=given)
        for given in (None, pairs)
    )
    assert taught.correct("щас я знаю чтото") == "сейчас я знаю что-то"
    assert taught.correct("я знаю что то") == "я знаю что-то"
    assert taught.weights.confusion < plain.weights.confusion


def test_word_pairs_do_not_make_a_corrector_bold(dic):
    pairs = [("сабака", "собака"), ("карова", "корова"), ("варона", "ворона")] * 10
    corrector = fstlm.build(lexicon=dic(*RUSSIAN), frequencies=COUNTS, pairs=pairs)
    assert corrector.correct("я вижу карову с Джеком") == "я вижу корову с Джеком"


def test_frequencies_from_wordfreq():
    pytest.importorskip("wordfreq")
    corrector = fstlm.build(language="is_IS")
    assert corrector.correct("Þetta er ekkki gott") == "Þetta er ekki gott"
    for code in ("xx", "zh"):
        with pytest.raises(FstlmError, match=rf"no language '{code}'.*ru"):
            fstlm.build(language=code)


def test_a_dictionary_is_read_in_the_encoding_that_it_names(dic):
    path = dic("", "Tür größer")
    path.with_suffix(".aff").write_text("")
    with pytest.raises(FstlmError, match="SET UTF-8"):
        fstlm.build(lexicon=path)
    path.write_text("2\nTür\ngrößer\n", "latin-1")
    assert fstlm.build(lexicon=path).suggest("Tur") == ["Tür"]
    path.with_suffix(".aff").write_text("SET UTF-8\n")
    with pytest.raises(FstlmError, match="mend SET"):
        fstlm.build(lexicon=path)


@pytest.mark.parametrize(
    "saved",
    [
        "das\t3000\nHaus\t600\nhaus\t400\n",
        "\ufeffword,count\r\ndas,3000\r\n\r\nhaus,1000\r\nTotal,4000\r\n",
        "   3000 das\n   1000 haus\n",
        "Wort;Anzahl\ndas;3.000\nhaus;1.000\n",
        "das;0,75\nhaus;0,25\n",
    ],
)
def test_a_frequency_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "counts.txt").write_text(saved, "utf-8")
    assert list_frequencies(tmp_path / "counts.txt") == pytest.approx({"das": 0.75, "haus": 0.25})


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ({}, "no words to build from"),
        ({"language": "Russian"}, "not a language's code"),
        ({"frequencies": {"a": math.nan}}, "has no count"),
        ({"frequencies": {"a": 0}}, "above 0"),
        ({"frequencies": ["a"]}, "mapping"),
        ({"frequencies": {"12": 5}}, "no word to correct to"),
        ({"lexicon": []}, "no word to correct to"),
        ({"lexicon": ["a"], "pairs": [("a", "a")]}, "no pair holds a mistake"),
    ],
)
def test_bad_sources(sources, message):
    with pytest.raises(FstlmError, match=message):
        fstlm.build(**sources)
