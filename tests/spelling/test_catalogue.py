"""Catalogues and completion, against hand-worked numbers and against trying every name."""

import math
import pickle
import random
from copy import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

import fstlm
from benchmarks.catalogue import mistyped
from fstlm import FstlmError, FstlmWarning, channels
from fstlm.spelling import readings
from fstlm.text.catalogues import read_catalogue

LONG = "Vexlin Pro 27-inch monitor with a stand, two speakers and a camera, "
COUNTS = {
    "scikit-learn": 900,
    "scikit-image": 90,
    "requests": 1_000_000,
    "request": 1,
    "New York": 50,
    "Newark": 5,
    "São Paulo": 20,
    "iPhone 15 Pro": 30,
    "Apple": 3,
    "apple": 7,
    "Zurich": 4,
    "Нижний Новгород": 2,
    LONG + "black": 2,
    LONG + "white": 1,
}


@pytest.fixture(scope="module")
def names():
    return fstlm.build(catalogue=COUNTS)


@pytest.fixture(scope="module")
def crowd():
    """Names that all begin and end alike, and their catalogue."""
    chance = random.Random(0)
    middles = {"".join(chance.choices("aeioulnrst", k=chance.randint(3, 8))) for _ in range(1500)}
    listed = [f"librust-{middle}-dev" for middle in sorted(middles)]
    return listed, fstlm.build(catalogue=listed)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("scikit-lern", ["scikit-learn"]),
        ("SCIKIT LEARN", ["scikit-learn"]),
        ("  new   york ", ["New York"]),
        ("newyork", ["New York"]),
        ("ne wyork", ["New York"]),
        ("sao paolo", ["São Paulo"]),
        ("zürich", ["Zurich"]),
        ("Iphone 51 pro", ["iPhone 15 Pro"]),
        ("нижни новгород", ["Нижний Новгород"]),
        ("aple", ["apple", "Apple"]),
        ("Apple", ["Apple", "apple"]),
        ("request", ["request", "requests"]),
        ("requesd", ["requests", "request"]),
        (LONG.replace("stand", "stnad") + "black", [LONG + "black", LONG + "white"]),
    ],
)
def test_suggestions_are_whole_entries_as_listed(names, typed, meant):
    assert names.suggest(typed)[: len(meant)] == meant
    assert names.suggest(typed, 1) == meant[:1]


def test_nothing_is_suggested_for_what_is_like_no_entry(names):
    assert names.suggest_batch(["", " ", "scikit-qqqqqqqqqqq", "\0", "\ud800", "</s>"]) == [[]] * 6


def test_scores_are_posteriors_among_the_entries_and_an_unlisted_name():
    found = fstlm.build(catalogue={"abcd": 3, "abce": 1}).suggest_scored("abc")
    # A dropped letter costs 4.5, and an unlisted name 5 + 0.8 * 3 more than the rarest entry.
    odds = [3 * math.exp(-4.5), math.exp(-4.5), math.exp(-7.4)]
    assert [suggestion.text for suggestion in found] == ["abcd", "abce"]
    assert [s.score for s in found] == pytest.approx([p / sum(odds) for p in odds[:2]], rel=0.01)


def test_every_name_within_two_edits_is_found_however_alike_they_begin(crowd):
    (listed, catalogue), chance = crowd, random.Random(1)
    typed = [mistyped(name, chance) for name in chance.sample(listed, 300)]
    for query, found in zip(typed, catalogue.suggest_batch(typed, 128), strict=True):
        distances = {name: OSA.distance(query, name) for name in listed}
        least = min(distances.values())
        assert least > 2 or {name for name in listed if distances[name] == least} <= set(found)


def test_the_answers_are_those_of_the_whole_lattice(crowd):
    (listed, catalogue), chance = crowd, random.Random(2)
    typed = [query for name in listed[::15] if (query := mistyped(name, chance)) not in listed]
    whole = readings.suggestions(catalogue.first_pass(typed, alone=True), 1)
    assert catalogue.suggest_batch(typed, 1) == list(map(list, whole))


@given(st.text(max_size=80) | st.text("scikt-learnw yo", max_size=14))
def test_any_query_gives_distinct_entries_in_order_of_score(names, typed):
    found, completed = names.suggest_scored(typed), names.complete(typed)
    texts, scores = [s.text for s in found], [s.score for s in found]
    assert texts == names.suggest(typed)
    assert scores == sorted(scores, reverse=True)
    for listed in (texts, completed):
        assert len(listed) == len(COUNTS.keys() & listed)


@pytest.mark.parametrize(
    ("prefix", "meant"),
    [
        ("", ["requests", "scikit-learn"]),
        ("sc", ["scikit-learn", "scikit-image"]),
        ("sickit-im", ["scikit-image"]),
        ("scikit i", ["scikit-image"]),
        ("newa", ["Newark"]),
        ("new ", ["New York"]),
        ("sao", ["São Paulo"]),
        ("ipohne 1", ["iPhone 15 Pro"]),
        (LONG + "b", [LONG + "black"]),
    ],
)
def test_completions_forgive_a_mistyped_beginning(names, prefix, meant):
    assert names.complete(prefix, len(meant)) == meant


def test_exact_beginnings_come_first_and_shortest_first(crowd):
    listed, catalogue = crowd
    exact = sorted((name for name in listed if name.startswith("librust-ra")), key=len)
    assert catalogue.complete("librust-ra", len(exact)) == exact
    assert catalogue.complete("xq") == []


def test_every_corrector_completes_and_scores():
    lm = fstlm.train(["receive receive receipt recess cat"], 1)
    for channel in (None, channels.dropped_accents()):
        assert fstlm.Corrector(lm, channel).complete("Recie", 2) == ["Receive", "Receipt"]
    [(text, score)] = fstlm.Corrector(lm).suggest_scored("recieve", 1)
    assert text == "receive"
    assert 0.5 < score < 1


def test_personal_words_and_pairs_are_whole_too_and_all_is_saved(names, tmp_path):
    mine = copy(names)
    mine.add_words(["Orrow Mk-2"])
    mine.add_pairs({"the big apple": "New York"})
    mine.save(tmp_path / "names.fstlm")
    typed = ["orow mk2", "The Big Apple", "aple", "sao paolo"]
    assert mine.suggest_batch(typed, 1) == [["Orrow Mk-2"], ["New York"], ["apple"], ["São Paulo"]]
    for other in (fstlm.Corrector.load(tmp_path / "names.fstlm"), pickle.loads(pickle.dumps(mine))):
        assert other.suggest_scored_batch(typed) == mine.suggest_scored_batch(typed)
        assert other.complete("orow m", 1) == ["Orrow Mk-2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"catalogue": [" "]}, "no entries"),
        ({"catalogue": ["a", None]}, "index 1"),
        ({"catalogue": {"a": -1}}, "count of 'a'"),
        ({"catalogue": ["a\nb"]}, "one line"),
        ({"catalogue": ["a", "<s>"]}, "'<s>' cannot"),
        ({"catalogue": ["a"], "text": ["b c"]}, "pairs or a channel only"),
        ({"catalogue": ["a"], "channel": channels.dropped_accents()}, "every single edit"),
    ],
)
def test_bad_catalogues_are_refused(arguments, message):
    with pytest.raises(FstlmError, match=message):
        fstlm.build(**arguments)


def test_a_catalogue_refuses_running_text(names):
    for work in (lambda: names.correct("scikit-lern"), lambda: names.adapt(["some more text"])):
        with pytest.raises(FstlmError, match="running text"):
            work()


@pytest.mark.parametrize(
    "text",
    [
        "Paris, Texas\t1200\nF-16\t3\n1984\n",
        "\ufeffname\tcount\r\n\r\nParis, Texas\t1,200\r\n F-16 \t3.0\r\n1984\tn/a\r\n",
        "Places\n\nName;Count\nParis, Texas;1.200\nF-16;3\n1984;\nTotal;1204\n",
        "count\tnote\tname\n1200\tbig\tParis, Texas\n3\t\tF-16\n\t\t1984\n",
        '# remark\n"Paris, Texas",1200\nF-16,3\n"1984",1\n,\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (path := tmp_path / "names.txt").write_bytes(text.encode())
    assert read_catalogue(path) == (["Paris, Texas", "F-16", "1984"], [1200, 3, 1])


def test_unclear_files_are_named(tmp_path):
    (path := tmp_path / "names.txt").write_text("\nb\tmany\na\t1\n")
    with pytest.raises(FstlmError, match="line 2: expected an entry"):
        read_catalogue(path)
    path.write_text("a 1\nb 2\nc 3\nd 4\n")
    with pytest.warns(FstlmWarning, match="after a tab"):
        assert read_catalogue(path).names[0] == "a 1"


def test_the_commands(cli, tmp_path):
    (tmp_path / "names.txt").write_text("scikit-learn\t9\nscikit-image\t2\nNew York\n")
    cli("build", "--catalogue", "names.txt", "-o", "names.fstlm")
    found = cli("suggest", "--model", "names.fstlm", "--scores", "-n", 1, "new york", "qqqqqq")
    assert found.stdout == "New York\t1\n\n"
    found = cli("complete", "--model", "names.fstlm", stdin="sickit\nnwe y\n")
    assert found.stdout == "scikit-learn\tscikit-image\nNew York\n"
