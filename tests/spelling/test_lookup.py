"""The index against the edit model's own transducer, and against trying every word."""

import random
from dataclasses import replace

import numpy as np
import pytest
from rapidfuzz.distance import OSA

import fstlm
from fstlm import EditModel, channels
from fstlm.channel.edits import SOUND
from fstlm.spelling.lookup.beam import BeamFinder
from fstlm.spelling.lookup.candidates import QUERY
from fstlm.spelling.lookup.index import IndexFinder
from fstlm.spelling.lookup.spellings import Sounds

WORDS = "phone photo fun rough enough tough think thing café cafes a an na ban banana".split()  # noqa: SIM905
SAID = {"rough": "\ue001\ue002\ue003", "fun": "\ue003\ue002\ue004"}
RULES = {
    ("ph", "f"): 1.5,
    ("gh ", "ff "): 2.0,
    (" th", " f"): 1.0,
    ("n", "nn"): 3.0,
    ("e ", " "): 2.2,
}
SOUNDS = {("\ue001", "r"): 0.1, ("\ue002", "u"): 0.4, ("\ue003", "f"): 0.2, ("\ue004", "n"): 0.1}
MODEL = replace(
    EditModel.uniform(),
    rules={**RULES, (" think ", " thing "): 0.3},
    first_letter=1.25,
    sounds=SOUNDS,
    by_ear=1.0,
)


@pytest.fixture(scope="module")
def speller():
    built = fstlm.Corrector(fstlm.train(WORDS, 1), MODEL).speller
    return replace(
        built, sounds=Sounds.of({built.words.vocabulary.index(w): [s] for w, s in SAID.items()})
    )


def costs(speller, typed, finder=IndexFinder):
    found = finder(speller.channel, speller.words, speller.words.suggested, speller.sounds).find(
        f"{typed}\n".encode(), np.array([(-1, 0, 30, 40, 0, 99)], QUERY)
    )
    key = speller.words.key
    return {" ".join(key(e) for e in item[:3] if e): item[3] for item in found.items.tolist()}


@pytest.mark.parametrize(
    ("typed", "word", "cost"),
    [
        ("fone", "phone", 1.25 + 1.5),
        ("phon", "phone", 2.2),
        ("fink", "think", 1.0),
        ("thing", "think", 0.3),
        ("touff", "tough", 2.0),
        ("ruf", "rough", 1.0 + 0.1 + 0.4 + 0.2),
        ("cafe", "café", 1.5),
        ("bannanna", "banana", 6.0),
        ("aphoto", "a photo", 6.0),
    ],
)
@pytest.mark.parametrize("finder", [IndexFinder, BeamFinder])
def test_costs_by_hand(speller, typed, word, cost, finder):
    assert costs(speller, typed, finder)[word] == pytest.approx(cost, abs=1e-3)


def test_every_near_word_is_found_at_the_cost_of_its_best_path_through_e(speller):
    pynini = pytest.importorskip("pynini")
    letters, rng = sorted(set("".join(WORDS))), random.Random(0)
    machine, compared = MODEL.to_fst(letters), 0
    for _ in range(120):
        typed = list(rng.choice(WORDS))
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(typed) + 1)
            typed[at : at + rng.randint(0, 1)] = rng.sample(letters, rng.randint(0, 1))
        if not (typed := "".join(typed)):
            continue
        found = costs(speller, typed)
        assert {word for word in WORDS if OSA.distance(word, typed) == 1} <= found.keys()
        for word in found.keys() & set(WORDS):
            spellings = pynini.union(*map(channels.accept, [word, SOUND + SAID.get(word, "?")]))
            best = pynini.shortestpath(spellings @ machine @ channels.accept(typed))
            assert found[word] == pytest.approx(float(best.paths().weight()), abs=1e-3), typed
            compared += 1
    assert compared > 200
