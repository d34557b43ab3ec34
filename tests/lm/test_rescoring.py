"""The two exact routes for pynini users: `rescore`, and G with its back-offs expanded."""

import math
import random

import pytest

import fstlm
from fstlm import limits
from tests.lm.formats.samples import LN10, TRIGRAM, arpa_text, loaded, strings, trained

pynini = pytest.importorskip("pynini")


def paths(fst):
    found = fst.copy().connect().paths()  # The iterator takes dead ends for paths.
    while not found.done():
        sides = [tuple(filter(None, side)) for side in (found.ilabels(), found.olabels())]
        yield *sides, float(found.weight())
        found.next()


def total(fst):
    """The cost of the best path."""
    return min((cost for *_, cost in paths(fst)), default=math.inf)


def random_lattice(rng, words):
    """A transducer with epsilons, dead ends, several final states, and states in no order."""
    table = pynini.SymbolTable()
    for word in ["<eps>", *words]:
        table.add_symbol(word)
    lattice, states = pynini.Fst(), rng.sample(range(7), 7)
    lattice.add_states(7)
    lattice.set_start(states[0])
    for at, state in enumerate(states[:-1]):
        for _ in range(rng.randint(1, 3)):
            labels = rng.randrange(3), rng.randrange(len(words) + 1)
            target = rng.choice(states[at + 1 : at + 3])
            lattice.add_arc(state, pynini.Arc(*labels, rng.uniform(-1, 3), target))
    for state in [states[-2], *rng.sample(states, 2)]:
        lattice.set_final(state, rng.random())
    return lattice.set_output_symbols(table)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_every_path_of_random_lattices_gains_its_score(order):
    lm, rng, seen = trained(order), random.Random(order), 0
    for _ in range(25):
        lattice = random_lattice(rng, ["w0", "w1", "w2", "w3", "w4", "unseen", "</s>"])
        table, before = lattice.output_symbols(), lattice.print()
        expected = sorted(
            (read, written, cost - LN10 * lm.score(" ".join(map(table.find, written))))
            for read, written, cost in paths(lattice)
        )
        result = lm.rescore(lattice)
        found = sorted(paths(result))
        assert [path[:2] for path in found] == [path[:2] for path in expected]
        assert [path[2] for path in found] == pytest.approx([p[2] for p in expected], abs=1e-4)
        assert result.output_symbols().find(6) == "unseen"
        assert lattice.print() == before
        seen += len(found)
    assert seen > 200


def test_a_listed_word_never_backs_off_to_something_cheaper(tmp_path):
    half, log = math.log10(0.5), math.log10
    entries = {("<s>",): (-99, 0), ("</s>",): (log(0.2), 0), ("a",): (half, log(0.9 / 0.7))}
    lm = loaded(tmp_path, arpa_text(entries | {("b",): (log(0.3), 0), ("a", "b"): (-1, 0)}))
    g = lm.to_fst()
    sentence = pynini.accep("a b", token_type=g.input_symbols())

    def b_after_a(fst):
        return math.exp(-total(fst)) / (0.5 * 0.2)

    assert b_after_a(lm.rescore(sentence)) == pytest.approx(0.1, abs=1e-5)
    assert b_after_a(sentence @ lm.to_fst(expand=True)) == pytest.approx(0.1, abs=1e-5)
    assert b_after_a(sentence @ g) == pytest.approx(0.386, abs=1e-3)


@pytest.mark.parametrize(
    "edit",
    [("", ""), ("-0.5\tb a", "-99\tb a"), ("-0.15", "-99"), ("a\t-0.3", "a\t-99")],
    ids=["plain", "impossible word", "impossible end", "no backing off"],
)
def test_both_routes_give_every_string_one_path_at_its_score(tmp_path, edit):
    lm = loaded(tmp_path, TRIGRAM.replace(*edit))
    g = lm.to_fst(expand=True)
    for line in strings(["a", "b", "<unk>"], 3):
        sentence, cost = pynini.accep(line, token_type=g.input_symbols()), -LN10 * lm.score(line)
        for result in (sentence @ g, lm.rescore(sentence)):
            costs = [path[2] for path in paths(result)]
            assert costs == ([pytest.approx(cost, abs=1e-4)] if cost < math.inf else [])


def test_log_lattices_stay_log_and_empty_ones_empty():
    lm = trained()
    sentence = pynini.accep("w1 w3", arc_type="log", token_type=lm.to_fst().input_symbols())
    result = lm.rescore(sentence)
    assert result.arc_type() == "log"
    assert total(pynini.arcmap(result, map_type="to_std")) == pytest.approx(
        -LN10 * lm.score("w1 w3")
    )
    assert lm.rescore(pynini.Fst()).num_states() == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pynini.accep("[1]").closure(), "has a cycle"),
        (lambda: pynini.accep("z"), "label 122, which has no symbol"),
        (lambda: "w1 w2", "must be a pynini.Fst, not str"),
    ],
)
def test_bad_lattices(make, message):
    with pytest.raises(fstlm.FstlmError, match=message):
        trained().rescore(make())


def test_expanding_has_a_limit(tmp_path, monkeypatch):
    lm = loaded(tmp_path, TRIGRAM)
    monkeypatch.setattr(limits, "EXPANDED_ARCS", 17)
    with pytest.raises(fstlm.FstlmError, match=r"18 arcs \(6 states by 3 words\).*rescore"):
        lm.to_fst(expand=True)
