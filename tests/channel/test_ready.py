import math

import pytest

import fstlm
from fstlm import FstlmError, channels
from tests.channel.costs import cost


def neighbours(layout, key):
    rules = channels.keyboard(layout).rules
    return "".join(sorted(typed for meant, typed in rules if meant == key and len(typed) == 1))


@pytest.mark.parametrize(
    ("layout", "key", "expected"),
    [
        ("qwerty", "s", "adewxz"),
        ("QWERTY", "q", "aw"),
        ("azerty", "s", "deqwxz"),
        ("qwertz", "z", "ghtu"),
        (["ЙЦУ", "фы в"], "ы", "уфц"),
    ],
)
def test_keys_have_their_neighbours(layout, key, expected):
    assert neighbours(layout, key) == expected


def test_the_nearer_key_wins():
    lm = fstlm.train(["bat", "bit"], smoothing="witten-bell")
    assert fstlm.best_paths("bst", channels.keyboard(), lm)[0].text == "bat"
    assert fstlm.best_paths("bot", channels.keyboard(), lm)[0].text == "bit"


@pytest.mark.parametrize("layout", ["dvorak", [], [" "]])
def test_an_unknown_or_empty_layout_is_refused(layout):
    with pytest.raises(FstlmError, match="layout"):
        channels.keyboard(layout)


def test_look_alikes_go_both_ways():
    assert cost(channels.ocr(), "computer", "cornputer") == cost(channels.ocr(), "corn", "com") == 4


def test_accents_are_dropped_in_any_alphabet_and_nothing_else_changes():
    channel = channels.dropped_accents(0.5)
    assert cost(channel, "Été cœur ёж", "Ete coeur еж") == 2
    assert cost(channel, "étage", "stage") == math.inf


@pytest.mark.parametrize(
    "content",
    [
        "m\trn\t0.5\n_kn\t_n\ne\t<eps>\t0.25\n[\t(\t0.01\n",
        "\ufeffintended;typed;probability\r\nm;rn;0,5\r\n_kn;_n;\r\ne;;25%\r\n[;(\r\n",
        "# mine\nProbability,Typed,Intended\n.5,rn,m\n0.01,_n,_kn\n0.25,,e\n1e-2,(,[\n0.1,rn,m",
    ],
)
def test_rules_are_read_as_people_save_them(tmp_path, content):
    (path := tmp_path / "rules.tsv").write_bytes(content.encode())
    expected = {("m", "rn"): 0.5, (" kn", " n"): 0.01, ("e", ""): 0.25, ("[", "("): 0.01}
    model = channels.read_rules(path)
    assert {rule: math.exp(-c) for rule, c in model.rules.items()} == pytest.approx(expected)
    assert (cost(model, "knee", "nee"), cost(model, "akn", "an")) == (4.605, math.inf)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rules"),
        ("typed\tprobability\na\t0.1\n", "needs intended and typed"),
        ("a\tb\t0.1\nc\td\t4.5\n", r"line 2: '4\.5' is no probability"),
        ("a\tb\toften\n", "line 1"),
        ("Keyboard slips\t\t\na\tb\t0.1\n", "line 1: .* a title"),
        ("a\tb\t0.1\nTotal\t\t0.1\n", "line 2: .* a total"),
        ("a\tb\t0\n", "above 0"),
        ("a\tb\nc\td\t0.1\te\n", "line 2"),
    ],
)
def test_bad_rules_are_refused_with_their_place(tmp_path, content, message):
    (path := tmp_path / "rules.tsv").write_text(content)
    with pytest.raises(FstlmError, match=message):
        channels.read_rules(path)
