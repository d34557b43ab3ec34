import math

import pynini
import pytest

import fstlm
from fstlm import FstlmError, channels

SENTENCES = ["fly to $CITY", "fly to $CITY today", "fly home", "drive to work", "a <unk> car"]
LM = fstlm.train(SENTENCES, smoothing="witten-bell")
SLIPS = channels.EditModel({("o", "0"): 2.0, ("i", "1"): 3.0})


def nats(sentence):
    return -LM.score(sentence) * math.log(10)


def test_channel_and_source_costs_come_apart():
    [best] = fstlm.best_paths("dr1ve t0 w0rk", SLIPS, LM, 5, unknown_words=False)
    assert (best.text, best.tokens) == ("drive to work", ("drive", "to", "work"))
    assert (best.channel_cost, best.source_cost) == pytest.approx((7, nats("drive to work")))
    assert best.cost == best.channel_cost + best.source_cost


def test_the_n_best_are_distinct_in_order_and_start_alike():
    decoder = fstlm.Decoder(LM, channels.keyboard())
    found = decoder.decode("fly ti wrok", 8, beam=None)
    assert len({one.text for one in found}) == 8
    assert [round(one.cost, 4) for one in found] == sorted(round(one.cost, 4) for one in found)
    assert decoder.decode("fly ti wrok", 3, beam=None) == found[:3]
    assert decoder.decode("fly ti wrok")[0].text == found[0].text == "fly to work"
    assert len(decoder.decode("drive ti wrok", 8)) == 8


def test_nothing_typed_is_nothing_meant():
    [best] = fstlm.best_paths("", channels.keyboard(), LM)
    assert (best.text, best.cost) == ("", pytest.approx(nats("")))


def test_a_hand_written_grammar_and_a_cascade():
    source = channels.any_of({"effort [1] 🙂": 1, "fort [1] 🙂": 2})
    cascade = [channels.ContextRule("ff", "f", left="e", cost=1.5), channels.ocr()]
    found = fstlm.best_paths("efort [1] 🙂", cascade, source, 2)
    assert [(h.text, h.channel_cost, h.source_cost) for h in found] == [
        ("effort [1] 🙂", 1.5, 1),
        ("fort [1] 🙂", 9, 2),
    ]


def test_a_lattice_adds_its_costs_to_the_channel():
    lattice = channels.any_of({"fly h0me": 0.5, "fly home": 4, "fly ☃": 0})
    [best] = fstlm.best_paths(lattice, SLIPS, LM)
    assert (best.text, best.channel_cost) == ("fly home", 2.5)


@pytest.mark.parametrize("tokens", ["whitespace", "chars"])
def test_an_expanded_g_decodes_as_its_model_does(tokens):
    lm = fstlm.train(SENTENCES, smoothing="witten-bell", tokens=tokens)
    one, other = (fstlm.best_paths("fly h0me", SLIPS, g)[0] for g in (lm, lm.to_fst(expand=True)))
    assert one.text == other.text == "fly home"
    assert one.cost == pytest.approx(other.cost, abs=1e-4)


def test_a_slot_shares_its_probability_by_weight():
    slots = {"$CITY": {"rome": 3, "new york": 1}}
    [best] = fstlm.best_paths("fly to new y0rk", SLIPS, LM, slots=slots)
    assert (best.text, best.tokens) == ("fly to new york", ("fly", "to", "$CITY"))
    assert best.channel_cost == pytest.approx(2)
    assert best.source_cost == pytest.approx(nats("fly to $CITY") + math.log(4))


@pytest.mark.parametrize("size", [2, 2000])
def test_growing_a_slot_leaves_the_other_words_alone(size):
    decoder = fstlm.Decoder(LM, SLIPS, slots={"$CITY": [f"town{n}" for n in range(size)]})
    assert decoder.decode("fly to work")[0].source_cost == pytest.approx(nats("fly to work"))
    in_town = decoder.decode("fly to town0")[0].source_cost
    assert in_town == pytest.approx(nats("fly to $CITY") + math.log(size))


def test_a_slot_may_be_an_endless_grammar():
    gates = channels.accept("gate ") + channels.any_of(dict.fromkeys("0123", 0.5)).closure(1)
    [best] = fstlm.best_paths("fly t0 gate 310 today", SLIPS, LM, slots={"$CITY": gates})
    assert best.text == "fly to gate 310 today"
    assert best.source_cost == pytest.approx(nats("fly to $CITY today") + 1.5)


def test_the_unknown_word_may_be_a_slot():
    any_word = channels.any_of(dict.fromkeys("abcdefghijklmnopqrstuvwxyz", 3.0)).closure(1)
    [best] = fstlm.best_paths("a g0ld car", SLIPS, LM, slots={"<unk>": any_word})
    assert (best.text, best.tokens) == ("a gold car", ("a", "<unk>", "car"))


def test_one_text_is_given_once_however_it_is_read():
    found = fstlm.best_paths("fly to work", SLIPS, LM, 5, slots={"$CITY": ["to work", "work"]})
    assert [one.text for one in found] == ["fly to work"]


def test_a_phrase_in_a_slot_is_spelled_through_the_lexicon():
    lexicon = {"fly": [["F", "AY"]], "to": [["T", "UW"]], "new": ["NY", "N"], "york": [["OR"]]}
    copy = channels.any_of([sound] for sound in ["F", "AY", "T", "UW", "N", "Y", "OR"]).closure()
    decoder = fstlm.Decoder(LM, copy, lexicon=lexicon, slots={"$CITY": ["new york"]})
    assert decoder.decode(["F", "AY", "T", "UW", "N", "OR"])[0].text == "fly to new york"


def test_a_separator_may_be_anything():
    assert fstlm.best_paths("fly--h0me", SLIPS, LM, separator="--")[0].text == "fly home"


def test_a_beam_that_finds_nothing_is_widened():
    table = channels.rewrites([("a", "x", 0), ("b", "x", 20), ("c", "y", 0)]).closure()
    assert fstlm.best_paths("xy", table, channels.any_of(["aa", "bc"]))[0].text == "bc"


def test_a_cycle_that_costs_nothing_gives_endless_ties():
    free = (channels.rewrite("a", "") | channels.accept("b")).closure()
    found = fstlm.best_paths("b", free, channels.any_of("ab").closure(), 4)
    assert len({one.text for one in found}) == 4
    assert {(one.text.strip("a"), one.cost) for one in found} == {("b", 0)}


LOOP, NOTHING = channels.accept("a", -1).closure(), pynini.Fst()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"channel": channels.rewrite("a", "", -1).closure()}, "channel has a cycle of negative"),
        ({"channel": NOTHING}, "channel accepts nothing"),
        ({"channel": pynini.cross("é", "e").closure()}, "channel spells characters as bytes"),
        ({"channel": "qwerty"}, "a channel must be"),
        ({"channel": []}, "at least one channel"),
        ({"channel": channels.any_of("fly ").closure()}, "never writes 'e', 'h', 'm', 'o'"),
        ({"source": LOOP}, "source has a cycle of negative"),
        ({"source": NOTHING}, "source accepts nothing"),
        ({"source": channels.rewrite("a", "b")}, "source is a transducer"),
        ({"source": "model.arpa"}, "fstlm.load"),
        ({"observed": channels.accept("a").closure()}, "no cycle"),
        ({"observed": NOTHING}, "must have a path"),
        ({"observed": b"fly"}, "takes text"),
        ({"observed": "fly away", "unknown_words": False}, "as 'fly away'; check"),
        ({"n": 0}, "n must be"),
        ({"beam": 0}, "beam must be"),
        ({"slots": {"$TOWN": ["rome"]}}, "no token '.TOWN'"),
        ({"slots": {"$CITY": "rome"}}, "list of strings"),
        ({"slots": {"$CITY": []}}, "list of strings"),
        ({"slots": {"$CITY": {"rome": 0}}}, "above 0"),
        ({"slots": {"$CITY": ["rome"]}, "lexicon": {"fly": ["fly"]}}, "lacks a word of 'rome'"),
        ({"slots": {"$CITY": channels.accept("x")}, "observed": ["f"]}, "needs text"),
        ({"lexicon": {"fly": "F L AY"}}, "list of spellings"),
    ],
)
def test_refusals_give_the_reason(changes, message):
    with pytest.raises(FstlmError, match=message):
        fstlm.best_paths(**{"observed": "fly home", "channel": SLIPS, "source": LM} | changes)


def test_a_source_whose_epsilons_would_swell_is_refused(monkeypatch):
    monkeypatch.setattr("fstlm.limits.EXPANDED_ARCS", 100)
    with pytest.raises(FstlmError, match="pass the model itself"):
        fstlm.Decoder(LM.to_fst(), SLIPS)
