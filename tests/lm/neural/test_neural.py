import itertools
import math

import numpy as np
import pytest

import fstlm
from fstlm import FstlmError, FstlmWarning
from fstlm.lm.neural.learner import inclusion_chances
from tests.lm import contract

pytest.importorskip("torch")

# The last word depends on the first, which is out of a trigram's reach.
LINES = [
    f"{who} {how} seen {does}"
    for (who, does), how in itertools.product([("cat", "purring"), ("dog", "barking")], "xyz")
] * 60
SMALL = {"held_out": LINES[:6], "size": 12, "learning_rate": 0.03, "dropout": 0.05, "device": "cpu"}


@pytest.fixture(scope="module")
def lm():
    return fstlm.train_neural(LINES, epochs=5, **SMALL)


def test_it_remembers_what_a_trigram_cannot(lm):
    assert lm.prob("purring", "<s> cat x seen") > 0.9
    assert lm.perplexity(LINES).perplexity < fstlm.train(LINES).perplexity(LINES).perplexity


def test_a_sampled_softmax_learns_the_same(monkeypatch):
    monkeypatch.setattr("fstlm.lm.neural.learner._RIVALS", 6)
    lm = fstlm.train_neural(LINES, epochs=5, **SMALL)
    assert lm.perplexity(LINES).perplexity == pytest.approx(6 ** (1 / 5), rel=0.15)


def test_inclusion_chances():
    chances = inclusion_chances(np.array([0, 500, 9999, 15, 15, 0]), 3)
    assert chances == pytest.approx([1 / 9, 0, 1, 8 / 9, 8 / 9, 1 / 9])


def test_against_a_plain_lstm(lm):
    weights, total = lm.weights, 0.0
    table, hidden, cell = weights["embeddings"].astype(float), np.zeros(12), np.zeros(12)
    numbers = lm.history("<s> dog new seen x </s>")
    for word, following in itertools.pairwise(numbers):
        gates = weights["weight_ih_l0"] @ table[word] + weights["weight_hh_l0"] @ hidden
        gates = (gates + weights["bias_ih_l0"] + weights["bias_hh_l0"]).reshape(4, -1)
        admit, keep, _, show = 1 / (1 + np.exp(-gates))
        cell = keep * cell + admit * np.tanh(gates[2])
        hidden = show * np.tanh(cell)
        p = np.exp(table @ hidden + weights["bias"])
        total += math.log10(p[following] / (p.sum() - p[1]))
    assert lm.score("dog new seen x") == pytest.approx(total, 1e-4)


def test_batches_score_each_sentence_alone(lm, monkeypatch):
    monkeypatch.setattr(lm, "_rows", 8)
    contract.assert_consistent(lm, ["", "cat", " ".join(LINES[:4]), "dog was new", LINES[1], "x"])
    for context in ["", "x seen", "dog <s> cat"]:
        assert lm.prob("seen", context) == pytest.approx(
            lm.distribution(context)[lm.vocabulary.index("seen")], 1e-3
        )


@pytest.mark.parametrize(("start", "temperature"), [("", 1), ("dog x", 2)])
def test_samples(lm, start, temperature):
    contract.assert_samples_follow(lm, start, 4000, temperature)


def test_mixing_and_distilling(lm, tmp_path):
    mixed = fstlm.mix([lm, fstlm.train(["cat was new"])], [1, 1])
    contract.assert_consistent(contract.reloaded(mixed, tmp_path / "m.fstlm"), LINES[:1])
    student = fstlm.distil(lm, 5, words=20_000)
    assert student.prob("barking", "<s> dog y seen") > 0.9


def test_saving(lm, tmp_path):
    assert contract.reloaded(lm, tmp_path / "m.fstlm").score(LINES[0]) == lm.score(LINES[0])
    for name, change in [("bias", lambda a: a[1:]), ("weight_hh_l0", lambda a: a * np.nan)]:
        part = lm.to_part()
        part.arrays = {**part.arrays, name: change(part.arrays[name])}
        contract.assert_damage_is_found(part, tmp_path / "m.fstlm")


def test_resuming_gives_the_same_model(tmp_path):
    def interrupt(epoch, perplexity):
        raise KeyboardInterrupt

    options, epochs = {**SMALL, "epochs": 2, "checkpoint": tmp_path / "c.fstlm"}, []
    with pytest.raises(KeyboardInterrupt):
        fstlm.train_neural(LINES, **options, report=interrupt)
    assert len(fstlm.load(tmp_path / "c.fstlm").info()["held_out_perplexities"]) == 1
    resumed = fstlm.train_neural(LINES, **options, report=lambda epoch, _: epochs.append(epoch))
    whole, other = (fstlm.train_neural(LINES, **SMALL, epochs=2, seed=seed) for seed in (0, 1))
    assert epochs == [2]
    assert resumed.score("cat was") == whole.score("cat was") != other.score("cat was")
    with pytest.raises(FstlmError, match="other text and seed"):
        fstlm.train_neural(LINES[1:], **options, seed=1)
    whole.save(tmp_path / "c.fstlm")
    with pytest.raises(FstlmError, match="not a checkpoint"):
        fstlm.train_neural(LINES, **options)


def test_it_stops_early_and_keeps_the_best():
    backwards = [" ".join(line.split()[::-1]) for line in LINES]
    lm = fstlm.train_neural(LINES, **{**SMALL, "held_out": backwards}, epochs=30, patience=2)
    history = lm.provenance["held_out_perplexities"]
    assert len(history) < 30
    assert lm.perplexity(backwards).perplexity == pytest.approx(min(history), 1e-4)
    assert min(history) == history[-3]


def test_it_sets_text_aside_and_cuts_long_sentences():
    with pytest.warns(FstlmWarning, match="last 1 of the 2 sentences"):
        lm = fstlm.train_neural(["a b " * 300, "a b"], size=4, epochs=1)
    assert lm.provenance["words"] == 600
    with pytest.raises(FstlmError, match="one sentence"):
        fstlm.train_neural(["a b"])


@pytest.mark.parametrize(
    "bad", [{"size": 0}, {"epochs": 0}, {"dropout": 1}, {"seed": -1}, {"device": "abacus"}]
)
def test_bad_options(bad):
    with pytest.raises(FstlmError, match=r"must be|cannot use"):
        fstlm.train_neural(LINES, **bad)
