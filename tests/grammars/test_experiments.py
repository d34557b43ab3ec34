import importlib
import re
import zipfile

import pytest

import fstlm
from grammars import (
    accents,
    corpora,
    date_slot,
    keyboard_and_sounds,
    own_machines,
    scoring,
    segmentation,
    t9,
    true_casing,
)

ENGLISH = ["the stock fell", "we went home", "a good night", "two phones rang", "we went to town"]
LM = fstlm.train(ENGLISH, smoothing="witten-bell")


def read(decoder, *observations):
    return [decoder.decode(observed)[0].text for observed in observations]


def test_keyboard_and_sounds():
    best = keyboard_and_sounds.decoder(LM).decode("two fones ranh")[0]
    assert (best.text, best.channel_cost) == ("two phones rang", pytest.approx(3 + 4.5))


def test_accents():
    decoder = accents.decoder(["il a été à Orléans", "elle a mangé", "il va à Paris"])
    assert read(decoder, "elle a ete a Paris") == ["elle a été à Paris"]


def test_true_casing():
    decoder = true_casing.decoder(["We may see Émile in May.", "They may go to the US."])
    assert read(decoder, "they may see émile in may.") == ["They may see Émile in May."]


def test_segmentation():
    assert read(segmentation.decoder(LM), "wewenttotown") == ["we went to town"]


def test_t9():
    assert read(t9.decoder(LM), "930936804663", "204663064448") == ["we went home", "a good night"]


def test_date_slot():
    texts = read(date_slot.decoder(), "fly to pcrth on l2 rnarch", "leave paris before 31 june")
    assert texts[0] == "fly to perth on 12 march"
    assert re.fullmatch(r"leave paris before \d+ june", texts[1])
    assert "31" not in texts[1]


@pytest.mark.parametrize(
    "name", ["keyboard_and_sounds", "accents", "true_casing", "segmentation", "t9"]
)
def test_each_measurement_runs_and_learns_a_tiny_corpus(name, monkeypatch, capsys):
    split = corpora.Split(ENGLISH * 2, ENGLISH)
    monkeypatch.setattr(corpora, "newswire", lambda: split)
    monkeypatch.setattr(corpora, "reviews", lambda: split)
    monkeypatch.setattr(corpora, "wikipedia", lambda language: split)
    monkeypatch.setattr(corpora, "misspellings", lambda: {"went": ["wnet"], "fell": ["fel"]})
    importlib.import_module(f"grammars.{name}").main()
    figures = re.findall(r"([\d.]+)%", capsys.readouterr().out)
    assert len(figures) >= 2
    assert figures[-1] == "100.0"


def test_the_illustration_runs(capsys):
    date_slot.main()
    assert "30 june" in capsys.readouterr().out


def test_each_own_machine_changes_the_correction(capsys):
    own_machines.main()
    assert re.findall(r" is '([^']*)'", capsys.readouterr().out) == [
        "the rook takes the pawn",
        "please send the document tomorrow",
        "then she moved the pawn",
        "two large lattes",
    ]


def test_accuracy_counts_substitutions_insertions_and_deletions():
    assert scoring.word_accuracy(["a x c", "d e f g", "h"], ["a b c", "d e f", "h i"]) == 1 - 3 / 8


def test_the_commonest_form_wins():
    assert scoring.commonest(["May may may Rome"], str.lower)("may rome x") == "may Rome x"


def test_a_cached_wheel_is_read_in_place(tmp_path, monkeypatch):
    monkeypatch.setattr(corpora, "CACHE", tmp_path)
    (folder := tmp_path / "pocketsphinx-5.1.1").mkdir()
    with zipfile.ZipFile(folder / "any.whl", "w") as wheel:
        wheel.writestr("pocketsphinx/model/en-us/cmudict-en-us.dict", "a AH\na(2) EY\n")
    assert corpora.pronunciations() == {"a": [["AH"], ["EY"]]}


def test_nltks_corpora_are_split_and_cleaned(tmp_path, monkeypatch):
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    with pytest.raises(SystemExit, match="needs NLTK's comtrans"):
        corpora.parliament()
    files = {
        "comtrans/alignment-en-fr.txt": "One  Summer\r\nUn Été\r\n0-0 1-1\r\n" * 2001,
        "movie_reviews/neg/0.txt": "a dull , dull and new film . \nit's not to be seen twice\n",
        "movie_reviews/neg/1.txt": "it's dull ! \n. . . \n",
    }
    for name, text in files.items():
        (path := tmp_path / "corpora" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("latin-1"))
    assert corpora.parliament() == ([pair := ("un été", "one summer")], [pair] * 2000)
    assert corpora.reviews() == (["it's dull"], ["a dull dull and new film"])
