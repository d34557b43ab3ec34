"""With a wide beam, the decoder finds what trying every alignment finds."""

import itertools
import math

import numpy as np
import pytest

import fstlm
from fstlm.decode.letter_model import LetterModel

LM = fstlm.train(["a ab", "ab b <unk>", "<unk> aa a", "ba <unk>"], 2, "witten-bell")
LETTERS = LetterModel.learn(LM.vocabulary[3:])
LEXICON = {"a": ["X"], "ab": ["X Y", "Y X"], "b": ["Y"], "aa": ["X X"], "ba": ["X Y"]}
BEST, WEIGHT, BONUS = 6, 0.8, 0.7


def language_cost(words):
    unknown = [word for word in words if word not in LM.vocabulary]
    return -LM.score(" ".join(words)) * math.log(10) + LETTERS.costs(unknown).sum()


def spelled(said):
    """Words, each with its first and last frame, from labels with theirs."""
    letters = [(letter, *span) for label, *span in said for letter in label.replace("▁", " ")]
    runs = [
        list(run) for space, run in itertools.groupby(letters, lambda s: s[0] == " ") if not space
    ]
    yield [("".join(letter[0] for letter in run), run[0][1], run[-1][2]) for run in runs]


def pronounced(said):
    if not said:
        yield []
    for word, ways in LEXICON.items():
        for way in map(str.split, ways):
            if way == [label for label, _, _ in said[: len(way)]]:
                for rest in pronounced(said[len(way) :]):
                    yield [(word, said[0][1], said[len(way) - 1][2]), *rest]


def reference(rows, labels, read):
    best = {}
    for columns in itertools.product(range(len(labels)), repeat=len(rows)):
        cost = -rows[range(len(rows)), columns].sum()
        runs = [
            (c, list(run)) for c, run in itertools.groupby(range(len(rows)), columns.__getitem__)
        ]
        for words in read([(labels[c], run[0], run[-1]) for c, run in runs if c]):
            key = tuple(word for word, _, _ in words)
            best[key] = min(best.get(key, (np.inf,)), (cost, words))
    return sorted(
        (cost + WEIGHT * language_cost(key) - BONUS * len(key), cost, words)
        for key, (cost, words) in best.items()
    )[:BEST]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("labels", "size", "lexicon"),
    [
        (["", " ", "a", "b"], 5, None),
        (["", "▁a", "a", "b", "▁ab", "b▁a"], 4, None),
        (["", "X", "Y"], 6, LEXICON),
    ],
    ids=["letters", "pieces", "phonemes"],
)
def test_costs_order_and_frames(labels, size, lexicon, seed):
    assert LM.prob("<unk>") > 1 / 20
    rows = np.log(np.random.default_rng(seed).dirichlet(np.full(len(labels), 0.6), size))
    decoder = fstlm.CtcDecoder(
        labels, LM, lexicon=lexicon, lm_weight=WEIGHT, word_bonus=BONUS, letter_bonus=0
    )
    right = reference(rows, labels, pronounced if lexicon else spelled)
    found = decoder.decode(rows, BEST, beam=60)
    assert [one.cost for one in found] == pytest.approx([row[0] for row in right], abs=1e-3)
    assert [one.acoustic_cost for one in found] == pytest.approx(
        [row[1] for row in right], abs=1e-3
    )
    assert [[word[:3] for word in one.words] for one in found] == [row[2] for row in right]
    assert decoder.decode(rows)[0].text == found[0].text
