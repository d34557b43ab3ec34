"""Grammars learned from trees, and the commands."""

import math
from collections import Counter

import nltk
import numpy as np
import pytest

import fstlm
from fstlm.lm.grammar.treebank import read_trees
from tests.lm import contract

NEAR = "(PP (IN near) (NP (DT the) (NN {})))"
TREES = [
    f"(S (NP (NP (DT the) {noun}) {NEAR.format(place)}) (VP {verb}))"
    for noun, verb in [("(NNS dogs)", "(VBP bark)"), ("(NN dog)", "(VBZ barks)")]
    for place in ["barn", "gate"] * 3
] + [
    f"(S (NP (NNP {name})) (VP (VBD {verb})))"
    for name, verb in [("Ann", "walked"), ("Bob", "jumped"), ("Eve", "called")]
]


@pytest.fixture(scope="module")
def grammar():
    return fstlm.train_grammar(TREES)


def test_number_reaches_the_verb_across_a_phrase(grammar):
    for noun, right, wrong in [("dogs", "bark", "barks"), ("dog", "barks", "bark")]:
        context = f"<s> the {noun} near the barn"
        assert grammar.prob(right, context) > 3 * grammar.prob(wrong, context)


def test_trees_come_back_without_annotation(grammar):
    for tree in map(nltk.Tree.fromstring, TREES):
        assert nltk.Tree.convert(grammar.parse(tree.leaves())) == tree


def test_an_unknown_word_is_tagged_by_its_shape(tmp_path):
    words = [("NNP", "Ann"), ("NNP", "Bob"), ("CD", "12"), ("CD", "345"), ("NN", "kindness")]
    grammar = fstlm.train_grammar([f"(S (VB see) ({tag} {word}))" for tag, word in words])
    for model in (grammar, contract.reloaded(grammar, tmp_path / "g.fstlm")):
        for tag, word in [("NNP", "Émile"), ("CD", "7000"), ("NN", "sadness")]:
            assert model.parse(f"see {word}").pos() == [("see", "VB"), (word, tag)]


def test_any_words_have_a_probability_and_a_tree(grammar):
    odd = ["bark the the near", "zzz", "near near near dogs qq"]
    contract.assert_consistent(grammar, [*odd, "the dog near the gate barks"])
    assert [grammar.parse(sentence).leaves() for sentence in odd] == [s.split() for s in odd]
    contract.assert_samples_follow(grammar, "")


def test_smoothing_keeps_the_expected_number_of_phrases():
    """So derivations still end, even where the trees are close to endless."""
    tree = "(S (A a))"
    for _ in range(5):
        tree = f"(S {tree} (B b) {tree})"
    grammar = fstlm.train_grammar([tree])
    net = grammar.network
    expected = Counter()
    for category, count in zip(*net.children(net.visits()).closure().row(0), strict=True):
        expected[grammar.labels[category]] += count
    assert expected["S"] == pytest.approx(tree.count("S") / 1.1)


def test_the_vocabulary(grammar):
    assert "dog" in grammar.vocabulary and "Ann" not in grammar.vocabulary
    for options in [{"min_count": 1}, {"vocabulary": ["Ann", "unseen"]}]:
        model = fstlm.train_grammar(TREES, **options)
        assert "Ann" in model.vocabulary
        assert np.count_nonzero(model.distribution("<s>") == 0) == 2  # The markers.


def test_rules_written_for_nltk_give_the_same_best_tree(grammar, tmp_path):
    grammar.save(path := tmp_path / "g.pcfg")
    sentence = "the dog barks"
    (tree,) = nltk.ViterbiParser(nltk.PCFG.fromstring(path.read_text())).parse(sentence.split())
    assert tree.prob() == pytest.approx(grammar.parse(sentence).prob())
    assert fstlm.load(path).score(sentence) == pytest.approx(grammar.score(sentence))


def test_the_forms_that_treebanks_take(tmp_path):
    (path := tmp_path / "a.mrg").write_text(
        "\ufeff*x* A notice (1995 *x*\r\n\r\n( (S\r\n  (NP-SBJ=1 (NNS dogs) )\r\n"
        "  (VP (VBP bark) (NP (-NONE- *T*-1))) ))\r\n"
        "(ROOT (S (NP (NNS dogs)) (VP (VBP bark)))) (TOP (S (NP (NNS dogs))(VP (VBP bark))))",
        "utf-8",
    )
    plain = nltk.Tree.fromstring("(S (NP (NNS dogs)) (VP (VBP bark)))")
    assert list(read_trees(path)) == list(read_trees([plain])) * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S (A a))\n(S (A a)\n(S (A a))", "line 2: .* do not balance"),
        ("(S (A a)))", "line 1: .* do not balance"),
        ("dogs bark", "line 1: .*'dogs' is outside any brackets"),
        ("(S (A <s>))", "marks a sentence"),
        ("(S " * 300 + "a" + ")" * 300, "line 1: .* levels deep"),
        ("\n", "there are no trees"),
    ],
)
def test_bad_trees_are_refused_by_line(tmp_path, text, message):
    (path := tmp_path / "a.mrg").write_text(text)
    with pytest.raises(fstlm.FstlmError, match=message):
        fstlm.train_grammar(path)


def test_commands(cli, tmp_path, grammar):
    cli("train-grammar", "-", "-o", "g.fstlm", stdin="\n".join(TREES))
    score = fstlm.load(tmp_path / "g.fstlm").score("Ann walked")
    assert math.isfinite(score) and score == grammar.score("Ann walked")
    assert "binarised_rules" in cli("info", "g.fstlm").stdout
    done = cli("parse", "g.fstlm", stdin="Ann walked\n\n" + "a " * 300, ok=False)
    assert done.stdout == "(S (NP (NNP Ann)) (VP (VBD walked)))\n\n\n"
    assert "line 3: a sentence has 300 words" in done.stderr


@pytest.mark.parametrize("sentence", [None, ["Ann", None]])
def test_a_missing_value_is_not_parsed(grammar, sentence):
    with pytest.raises(fstlm.FstlmError, match="None"):
        grammar.parse(sentence)
