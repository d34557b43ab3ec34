"""Hand-written grammars, against hand-worked numbers, enumeration, NLTK and pynini."""

import itertools
import math
import pickle
from collections import defaultdict

import nltk
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import fstlm
from fstlm import limits
from tests.lm import contract

ATTACHMENT = """
S -> NP VP [1.0]
NP -> NP PP [0.2] | 'dogs' [0.5] | 'cats' [0.3]
VP -> 'bark' [0.5] | 'chase' NP [0.4] | VP PP [0.1]
PP -> 'near' NP [1.0]
"""
LISTS = """
S -> NP VP [1.0]
NP -> NP 'and' N [0.25] | N [0.75]
N -> 'dogs' [0.5] | 'cats' [0.25] | 'old' N [0.25]
VP -> 'bark' [0.5] | 'chase' NP [0.5]
"""
SENTENCES = ["dogs bark", "cats near dogs bark", "dogs chase cats near dogs near cats"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("grammars") / "g.pcfg"

    def read(text):
        path.write_text(text, "utf-8")
        return fstlm.load(path)

    return read


def test_hand_worked_numbers(read):
    grammar = read(ATTACHMENT)
    assert 10 ** grammar.score("dogs bark") == pytest.approx(0.5 * 0.5)
    # The PP goes with the object or with the verb phrase.
    assert 10 ** grammar.score("dogs chase cats near dogs") == pytest.approx(
        0.5 * 0.4 * 0.3 * 0.5 * (0.2 + 0.1)
    )
    # Left recursion is a geometric series.
    assert grammar.prob("dogs", "<s>") == pytest.approx(0.5 / 0.8)
    assert grammar.prob("near", "<s> dogs") == pytest.approx(0.2)
    assert grammar.prob("bark", "<s> dogs") == pytest.approx(0.8 * 0.5 / 0.9)
    assert grammar.score("dogs cats") == grammar.score("wolves bark") == -math.inf


def test_a_cycle_of_unit_rules(read):
    grammar = read("S -> A [0.5] | 'a' [0.5]\nA -> S [0.5] | 'b' [0.5]")
    assert 10 ** grammar.score_batch(["a", "b"]) == pytest.approx([2 / 3, 1 / 3])
    assert grammar.parse("b").prob() == pytest.approx(0.25)


def test_a_critical_grammar_gives_catalan_numbers(read):
    grammar = read("S -> S S [0.5] | 'a' [0.5]")
    n = limits.PARSED_WORDS
    trees = math.comb(2 * n - 2, n - 1) // n
    assert grammar.score("a " * n) == pytest.approx(math.log10(trees) - (2 * n - 1) * math.log10(2))
    assert grammar.distribution("a a").sum() == pytest.approx(1)
    assert max(len(s.split()) for s in grammar.sample(300, seed=0, max_tokens=20)) == 20


def test_a_long_sentence_does_not_underflow_and_a_longer_is_refused(read):
    grammar = read("S -> 'a' S [0.001] | 'b' [0.999]")
    sentence = "a " * (limits.PARSED_WORDS - 1) + "b"
    assert grammar.score(sentence) == pytest.approx(-3 * (limits.PARSED_WORDS - 1), abs=1e-3)
    assert grammar.parse(sentence).logprob() * math.log10(2) == pytest.approx(
        grammar.score(sentence)
    )
    for ask in (grammar.score, grammar.parse, grammar.distribution):
        with pytest.raises(fstlm.FstlmError, match="251 words, and a grammar takes at most 250"):
            ask("a " + sentence)


def enumerated(text, longest):
    """P(string) for short strings, by rewriting sets of strings until nothing changes."""
    grammar, strings = nltk.PCFG.fromstring(text), defaultdict(dict)
    for _ in range(500):
        before, strings = strings, defaultdict(lambda: defaultdict(float))
        for rule in grammar.productions():
            found = [((), rule.prob())]
            for child in rule.rhs():
                options = {(child,): 1} if isinstance(child, str) else before[child]
                found = [
                    (a + b, p * q)
                    for a, p in found
                    for b, q in options.items()
                    if len(a + b) <= longest
                ]
            for string, p in found:
                strings[rule.lhs()][string] += p
        if all(dict(strings[a]) == pytest.approx(dict(before[a]), 1e-11, 0) for a in strings):
            break
    return {" ".join(string): p for string, p in strings[grammar.start()].items()}


def random_grammars():
    """Each symbol has a word, with so much probability that derivations end."""
    side = st.lists(st.sampled_from(["S", "A", "B", "'a'", "'b'"]), max_size=3).map(" ".join)
    rules = st.tuples(side, side, st.sampled_from("ab"))
    line = "{} -> {} [0.125] | {} [0.1875] | '{}' [0.6875]"
    return st.tuples(rules, rules, rules).map(
        lambda three: "\n".join(line.format(a, *r) for a, r in zip("SAB", three, strict=True))
    )


def strings_up_to(longest):
    return [" ".join(s) for n in range(longest + 1) for s in itertools.product("ab", repeat=n)]


@given(random_grammars())
def test_scores_are_those_of_enumeration(read, text):
    grammar, expected, strings = read(text), enumerated(text, 3), strings_up_to(3)
    assert 10 ** grammar.score_batch(strings) == pytest.approx(
        [expected.get(s, 0) for s in strings]
    )
    for string in strings:
        for context in (string, f"<s> {string}"):
            assert grammar.distribution(context).sum() == pytest.approx(1)
        if expected.get(string):
            tree = grammar.parse(string)
            assert tree.leaves() == string.split() and tree.prob() < expected[string] * (1 + 1e-6)


def test_next_words_are_ratios_of_enumerated_counts(read):
    text = """
    S -> A B A [0.7] | B [0.3]
    A -> 'a' [0.5] | B 'a' [0.3] | [0.2]
    B -> 'b' [0.6] | 'a' 'b' [0.4]
    """
    grammar, counts = read(text), defaultdict(float)
    for string, p in enumerated(text, 8).items():
        tokens = ("<s>", *string.split(), "</s>")
        for start, end in itertools.combinations(range(len(tokens) + 1), 2):
            counts[tokens[start:end]] += p
    counts[()] = sum(counts[word,] for word in ("a", "b", "</s>"))
    for (*context, word), count in ((key, n) for key, n in counts.items() if key):
        if word != "<s>":
            expected = pytest.approx(count / counts[*context,])
            assert grammar.prob(word, context) == expected
            assert grammar.distribution(context)[grammar.vocabulary.index(word)] == expected


@pytest.mark.parametrize("text", [ATTACHMENT, LISTS])
def test_trees_are_nltks(read, text):
    grammar, peer = read(text), nltk.ViterbiParser(nltk.PCFG.fromstring(text))
    for sentence in grammar.sample(40, seed=1):
        ours, (theirs,) = grammar.parse(sentence), peer.parse(sentence.split())
        rules = {(r.lhs(), r.rhs()): r.prob() for r in peer.grammar().productions()}
        assert ours.prob() == pytest.approx(theirs.prob())
        assert math.prod(rules[r.lhs(), r.rhs()] for r in ours.productions()) == pytest.approx(
            ours.prob()
        )
        assert ours.leaves() == sentence.split()


@pytest.mark.parametrize(
    ("sentence", "problem"),
    [
        ("dogs dogs", "word 2, 'dogs', cannot"),
        ("dogs yap", "'yap', is in no rule"),
        ("", "too soon"),
    ],
)
def test_no_tree(read, sentence, problem):
    with pytest.raises(fstlm.FstlmError, match=problem):
        read(ATTACHMENT).parse(sentence)


def test_it_is_a_language_model(read, tmp_path):
    grammar = read(ATTACHMENT)
    contract.assert_consistent(grammar, SENTENCES)
    contract.assert_samples_follow(grammar, "")
    contract.assert_samples_follow(grammar, "dogs", n=300, temperature=2)
    copies = [contract.reloaded(grammar, tmp_path / name) for name in ("g.fstlm", "g.pcfg.gz")]
    for copy in [*copies, pickle.loads(pickle.dumps(grammar))]:
        assert copy.score_batch(SENTENCES) == pytest.approx(grammar.score_batch(SENTENCES))
    assert copies[0].parse(SENTENCES[2]) == grammar.parse(SENTENCES[2])
    logp, state = grammar.advance(grammar.start_state(), "dogs")
    assert 10 ** (logp + grammar.advance(state, "near")[0]) == pytest.approx(0.625 * 0.2)
    assert fstlm.distil(grammar, 2, words=20_000).prob("dogs", "<s>") == pytest.approx(
        0.625, abs=0.03
    )
    with pytest.raises(fstlm.FstlmError, match="starts with 'bark'"):
        grammar.sample(start="bark")


def test_a_mixture_sums_to_one_after_a_word_that_the_grammar_refuses(read, tmp_path):
    bigram = fstlm.train([*SENTENCES, "wolves howl"], 2, "witten-bell")
    mixture = fstlm.mix([read(ATTACHMENT), bigram], held_out=["cats bark", "wolves howl"])
    assert 0.05 < mixture.weights[0] < 0.95
    reloaded = contract.reloaded(mixture, tmp_path / "m.fstlm")
    contract.assert_consistent(reloaded, [*SENTENCES, "dogs wolves chase cats", "bark bark"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> 'a' [0.5] | 'b' [0.3]", r"sum to 0.8, not 1: S -> 'a' \[0.5\]; S -> 'b'"),
        ("S -> 'a'", "sum to 0, not 1: S -> 'a'"),
        ("S -> NP 'a' [1.0]", r"S -> NP 'a' \[1.0\] uses NP, which has no rule"),
        ("S -> S S [0.6] | 'a' [0.4]", r"S -> S S \[0.6\] loses probability"),
        ("S -> A [0.5] | 'a' [0.5]\nA -> A 'a' [1.0]", r"A -> A 'a' \[1.0\] loses probability"),
        ("S -> A [1.0]\nA -> B B B [0.5] | 'a' [0.5]\nB -> A [0.8] | 'b' [0.2]", "A -> B B B"),
        ("S -> S [1.0]", r"S -> S \[1.0\] loses"),
        ("S -> [1.0]", "no word can be derived"),
        ("%start T\nS -> 'a' [1.0]", "start symbol T has no rule"),
        ("S -> 'a' '</s>' [1.0]", "sentence marker"),
        ("# A comment\nS => 'a' [1.0]", "line 2: S => 'a'"),
        ("", "No productions"),
    ],
)
def test_a_bad_grammar_is_refused_by_its_rule(read, text, message):
    with pytest.raises(fstlm.FstlmError, match=f"g.pcfg: .*{message}"):
        read(text)


def test_a_file_as_people_save_it(read):
    with pytest.warns(fstlm.FstlmWarning, match="sum to 0.999"):
        grammar = read(
            "\ufeffS -> 'new york' [0.333] | \\\r\n\"o'er\" [0.333] | 'e\u0301' [0.333]\r\n"
        )
    assert 10 ** grammar.score_batch(["new york", "o'er", "é"]) == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("name", ["owner", "child", "start", "final"])
def test_damage_is_found(read, tmp_path, name):
    part = read(ATTACHMENT).to_part()
    part.parts["network"].arrays[name] = part.parts["network"].arrays[name] + 100
    contract.assert_damage_is_found(part, tmp_path / "g.fstlm")


def acceptor(words, table):
    pynini = pytest.importorskip("pynini")
    return pynini.accep(words, token_type=table).set_input_symbols(table).set_output_symbols(table)


@given(random_grammars())
def test_machines_agree_with_the_model(read, text):
    pynini = pytest.importorskip("pynini")
    grammar = read(text)
    assume({"a", "b"} <= set(grammar.vocabulary))
    pdt, parentheses = grammar.to_pdt()
    fst = grammar.to_fst() if grammar.is_finite_state else None
    for string in strings_up_to(3):
        p = 10 ** grammar.score(string)
        typed = acceptor(string, pdt.input_symbols())
        paths = pynini.pdt_compose(typed, pdt, parentheses, left_pdt=False, compose_filter="expand")
        best = pynini.shortestpath(paths).paths()
        found = 0 if best.done() else math.exp(-float(best.weight()))
        assert found == pytest.approx(grammar.parse(string).prob() if p else 0, 1e-4)
        if fst is not None:
            paths = pynini.arcmap(acceptor(string, fst.input_symbols()) @ fst, map_type="to_log64")
            costs = pynini.shortestdistance(paths, delta=1e-9, reverse=True)
            assert (math.exp(-float(costs[paths.start()])) if costs else 0) == pytest.approx(
                p, 1e-4
            )


def test_a_grammar_without_centre_recursion_is_a_source(read):
    pytest.importorskip("pynini")
    grammar = read(LISTS)
    contract.assert_steps_as_it_scores(grammar, ["old old dogs and cats chase dogs", "cats bark"])
    (best,) = fstlm.best_paths("old dgs and cats barc", fstlm.channels.keyboard(), grammar)
    assert best.text == "old dogs and cats bark"
    assert best.source_cost == pytest.approx(-math.log(10) * grammar.score(best.text))


def test_centre_recursion_is_named(read):
    grammar = read("S -> 'a' S 'b' [0.5] | 'c' [0.5]")
    assert not grammar.is_finite_state
    with pytest.raises(fstlm.FstlmError, match="S can derive itself with words on both sides"):
        grammar.to_fst()


@pytest.mark.parametrize("text", [ATTACHMENT, LISTS])
def test_rescoring(read, text):
    pynini = pytest.importorskip("pynini")
    grammar, table = read(text), pynini.SymbolTable()
    for word in ("<eps>", "bark", "chase", "cats", "dogs"):
        table.add_symbol(word)
    costs = {"dogs chase": 0, "cats bark": 1, "dogs chase cats": 2}
    lattice = pynini.union(*(pynini.accep(s, c, token_type=table) for s, c in costs.items()))
    lattice.set_output_symbols(table)
    for n, kept in [(None, ["cats bark", "dogs chase cats"]), (2, ["cats bark"]), (1, [])]:
        paths = grammar.rescore(lattice, n).paths(output_token_type=table).items()
        expected = {s: costs[s] - np.log(10) * grammar.score(s) for s in kept}
        assert {words: float(cost) for _, words, cost in paths} == pytest.approx(expected, 1e-4)
