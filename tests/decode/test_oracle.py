"""With no beam, the decoder finds what stock pynini's compose and shortestpath find."""

import random
import string
from functools import partial

import pynini
import pytest

import fstlm
from fstlm import channels

FEW = "abc"
MANY = string.ascii_letters + "éßжяλ中文🙂[]\\" + "".join(map(chr, range(0x3B1, 0x3BA)))
BEST = 4
CLOSED = partial(fstlm.Decoder, unknown_words=False)


def spelled(text):
    return pynini.accep(pynini.escape(text), token_type="utf8")


def some_text(rng, letters, shortest, longest):
    return "".join(rng.choices(letters, k=rng.randint(shortest, longest)))


def some_model(rng, letters):
    """Every letter is in some word."""
    words = [some_text(rng, letters, 1, 3) for _ in range(5)]
    words += [letters[i : i + 6] for i in range(0, len(letters), 6)]
    sentences = [" ".join(rng.choices(words, k=rng.randint(1, 4))) for _ in range(8)]
    smoothing = rng.choice(["kneser-ney", "katz", "witten-bell"])
    return fstlm.train([*sentences, *words], rng.randint(1, 3), smoothing), sorted(set(words))


def some_edit_model(rng, letters):
    def side():
        return some_text(rng, letters, 1, 2)

    rules = {}
    for _ in range(3):
        for rule in [
            (side(), some_text(rng, letters, 0, 3)),
            (" " + side(), " " + side()),
            (side() + " ", some_text(rng, letters, 0, 2) + " "),
            (f"{side()} {side()}", side()),
            (side(), f"{side()} {side()}"),
        ]:
            rules[rule] = rng.uniform(0.1, 4)
    floors = channels.Floors(*(rng.uniform(1, 6) for _ in range(7)))
    return channels.EditModel(rules, floors, first_letter=rng.random())


def some_machine(rng, pairs, states, *, acyclic=False):
    """Costs are shifted by a potential, which makes some negative but no cycle."""
    fst, shift = pynini.Fst(), [rng.uniform(0, 3) for _ in range(states)]
    fst.add_states(states)
    fst.set_start(0)
    for state in {states - 1, rng.randrange(states)}:
        fst.set_final(state, rng.uniform(-1, 2))
    for number, (ilabel, olabel) in enumerate(pairs):
        source, target = rng.randrange(states), rng.randrange(states)
        if acyclic:
            source, target = sorted(rng.sample(range(states), 2))
        if number < states - 1:
            source, target = number, number + 1
        cost = rng.uniform(0.1, 3) + shift[source] - shift[target]
        fst.add_arc(source, pynini.Arc(ilabel, olabel, cost, target))
    return fst


def some_transducer(rng, letters):
    labels = [ord(letter) for letter in letters + " "]
    either = labels + [0] * (len(labels) // 2)
    pairs = [(label, label) for label in labels * 4]
    pairs += [(rng.choice(either), rng.choice(either)) for _ in range(4 * len(labels))]
    rng.shuffle(pairs)
    return some_machine(rng, pairs, rng.randint(1, 4))


def some_acceptor(rng, labels, **options):
    picked = rng.choices([*labels, 0], k=16)
    return some_machine(rng, [(label, label) for label in picked], rng.randint(2, 5), **options)


def some_input(rng, words, letters):
    text = list(" ".join(rng.choices(words, k=rng.randint(1, 2))))
    for _ in range(rng.randint(0, 2)):
        at = rng.randrange(len(text) + 1)
        text[at : at + rng.randint(0, 1)] = some_text(rng, letters + " ", 0, 1)
    return "".join(text)


def sentences_of(grammar, words):
    """L ∘ G as an acceptor over letters, where L is words with spaces between them."""
    table = grammar.input_symbols()
    word = pynini.Fst()
    for one in words:
        label = pynini.Fst()
        label.add_states(2)
        label.set_start(0).set_final(1).add_arc(0, pynini.Arc(*[table.find(one)] * 2, 0, 1))
        word |= pynini.cross(spelled(one), label)
    lexicon = (word + (pynini.cross(" ", "") + word).closure()).closure(0, 1)
    return (lexicon @ grammar.copy().set_input_symbols(None)).project("input")


def check(decoder, observed, channel, sentences):
    lattice = spelled(observed) if isinstance(observed, str) else observed
    heard = (channel @ lattice).project("input")
    both = (heard.arcsort("olabel") @ sentences).connect()
    if not both.num_states():
        with pytest.raises(fstlm.FstlmError, match="nothing that the source allows"):
            decoder.decode(observed, beam=None)
        return

    def cost_of(fst):
        return float(pynini.shortestpath(fst).paths().weight())

    found = decoder.decode(observed, BEST, beam=None)
    assert found[0].cost == pytest.approx(cost_of(both), abs=1e-3)
    best = pynini.shortestpath(both.copy().rmepsilon(), nshortest=BEST, unique=True, delta=1e-6)
    costs = sorted(map(float, best.connect().paths().weights()))
    assert [one.cost for one in found] == pytest.approx(costs, abs=2e-3)
    assert len({one.text for one in found}) == len(found)
    for one in found:
        assert one.channel_cost == pytest.approx(cost_of(spelled(one.text) @ heard), abs=1e-3)
        assert one.source_cost == pytest.approx(cost_of(spelled(one.text) @ sentences), abs=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_edit_models(seed):
    rng = random.Random(seed)
    (lm, words), channel = some_model(rng, FEW), some_edit_model(rng, FEW)
    decoder, sentences = CLOSED(lm, channel), sentences_of(lm.to_fst(expand=True), words)
    lattice = some_acceptor(rng, map(ord, FEW + " "), acyclic=True)
    for observed in (some_input(rng, words, FEW), some_input(rng, words, FEW + "x"), lattice):
        check(decoder, observed, channel.to_fst(FEW + "x"), sentences)


@pytest.mark.parametrize("letters", [FEW, MANY], ids=["few", "many"])
@pytest.mark.parametrize("seed", range(20))
def test_any_transducer(seed, letters):
    rng = random.Random(seed)
    (lm, words), channel = some_model(rng, letters), some_transducer(rng, letters)
    decoder, sentences = CLOSED(lm, channel), sentences_of(lm.to_fst(expand=True), words)
    lattice = some_acceptor(rng, map(ord, " ".join(words[:3])), acyclic=True)
    for observed in (some_input(rng, words, letters), rng.choice(words), "", lattice):
        check(decoder, observed, channel, sentences)


@pytest.mark.parametrize("seed", range(20))
def test_nondeterministic_sources_over_letters(seed):
    rng = random.Random(seed)
    source = some_acceptor(rng, map(ord, FEW + " "))
    channel = some_transducer(rng, FEW) if seed % 2 else some_edit_model(rng, FEW).to_fst(FEW)
    for _ in range(2):
        check(fstlm.Decoder(source, channel), some_text(rng, FEW + " ", 0, 5), channel, source)


@pytest.mark.parametrize("seed", range(10))
def test_nondeterministic_sources_over_words(seed):
    rng, words, table = random.Random(seed), ["ab", "abc", "ca", "bb"], pynini.SymbolTable()
    labels = [table.add_symbol(word) for word in ["<epsilon>", *words]]
    source = some_acceptor(rng, labels).set_input_symbols(table).set_output_symbols(table)
    channel, observed = some_transducer(rng, FEW), some_input(rng, words, FEW)
    check(fstlm.Decoder(source, channel), observed, channel, sentences_of(source, words))


@pytest.mark.parametrize("seed", range(10))
def test_cascades_and_unions(seed):
    rng = random.Random(seed)
    (lm, words), first, second = some_model(rng, FEW), *(some_transducer(rng, FEW) for _ in "12")
    rule = channels.ContextRule("a", "cc", left="b", cost=0.5)
    decoder = CLOSED(lm, channels.union(first, second), rule)
    channel = (first | second) @ rule.to_fst(FEW)
    sentences = sentences_of(lm.to_fst(expand=True), words)
    check(decoder, some_input(rng, words, FEW), channel, sentences)


def test_a_rewrite_rule_pays_for_the_end_of_the_input():
    lm = fstlm.train(["ab", "ab c"])
    channel = channels.cascade(
        channels.ContextRule("b", "c", cost=1), channels.ContextRule("x", "")
    )
    sentences = sentences_of(lm.to_fst(expand=True), ["ab", "c"])
    check(CLOSED(lm, channel), "ac c", channel.to_fst(FEW), sentences)
