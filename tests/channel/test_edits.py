import math
import random

import pytest

from fstlm import EditModel, FstlmError
from fstlm.channel.alignment import align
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
    assert EditModel.learn(words).rules == EditModel.learn(sentences).rules != {}


def test_em_finds_which_letters_spell_a_symbol():
    rng, spelling = random.Random(0), {"1": "sh", "2": "a", "3": "ough", "4": "t"}
    said = ["".join(rng.choices("1234", k=rng.randint(1, 4))) for _ in range(200)]
    examples = [("".join(map(spelling.get, word)), word, 1.0) for word in said]
    assert {piece for pieces in align(examples, 4) for piece in pieces} == set(spelling.items())


def test_pairs_without_a_mistake_are_refused():
    with pytest.raises(FstlmError, match="no pair holds a mistake"):
        EditModel.learn([("same", "Same")])
