import math

import pytest

from fstlm import EditModel, FstlmError
from fstlm.channel.learning import learn_rules

pynini = pytest.importorskip("pynini")


def cost(fst, intended, typed):
    sides = [pynini.accep(text, token_type="utf8") for text in (intended, typed)]
    paths = sides[0] @ fst @ sides[1]
    return (
        float(pynini.shortestdistance(paths, reverse=True)[paths.start()])
        if paths.num_states()
        else math.inf
    )


def test_a_rule_costs_its_share_of_the_intended_string():
    # `ph` occurs four times and is typed `f` in three; three unseen occurrences are added.
    pairs = [("fone", "phone"), ("graf", "graph"), ("alfa", "alpha"), ("phto", "photo")]
    assert learn_rules([(*pair, 1.0) for pair in pairs])["ph", "f"] == pytest.approx(
        math.log(7 / 3)
    )


def test_a_rule_can_be_tied_to_a_word_boundary():
    pairs = [("now", "know"), ("nee", "knee"), ("nit", "knit")]
    pairs += [("walkk", "walk"), ("akna", "akne"), ("oknu", "okno")] * 9
    fst = EditModel.learn(pairs).to_fst()
    assert cost(fst, "knot", "not") < cost(fst, "aknot", "anot") - 1
    assert cost(fst, "a knot", "a not") == pytest.approx(cost(fst, "knot", "not"))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("мёд и", 0),
        ("мд и", 4.5),
        ("мдё и", 4.5),
        ("мед и", 1.5),
        ("мид и", 7),
        ("мёди", 6),
        ("м ёд и", 7),
    ],
)
def test_the_uniform_model_in_another_alphabet(typed, expected):
    assert cost(EditModel.uniform().to_fst("мёди"), "мёд и", typed) == pytest.approx(expected)


def test_pairs_may_be_sentences_in_any_case():
    words, sentences = [("Teh", "The")], [("I saw TEH cat", "I saw the cat")]
    rules = [EditModel.learn(pairs, ignore_case=True).rules for pairs in (words, sentences)]
    assert rules[0] == rules[1] != {}


def test_rules_keep_case_and_digits():
    rules = EditModel.learn([("Ihe", "the"), ("fi1m", "film")] * 9).rules
    assert {("t", "I"), ("l", "1")} <= rules.keys()
    assert not any("i" in typed for intended, typed in rules if "t" in intended)


@pytest.mark.parametrize("pair", [("cat", ["K", "AE", "T"]), ("cat", None), "at", ("a", "b", "c")])
def test_a_pair_that_is_not_two_strings_is_refused(pair):
    with pytest.raises(FstlmError, match=r"index 1 is .*two strings"):
        EditModel.learn([("teh", "the"), pair])


def test_pairs_without_a_mistake_are_refused():
    with pytest.raises(FstlmError, match="no pair holds a mistake"):
        EditModel.learn([("same", "same")])
