import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm import FstlmError
from tests.lm.reference import Repeater, back_off, corpora, listed, zipf_corpus

LINES = zipf_corpus(0, size=8)
TEST = [*zipf_corpus(1, 15, size=9), " ".join(LINES[:100]), ""]


@pytest.fixture(scope="module")
def trigram():
    lines = ["the cat sat", "the cat ran", "the cow sat", "a café sat", "the cat sat"]
    return fstlm.train(lines, smoothing="witten-bell")


@pytest.fixture(params=["back-off", "another kind"])
def model(request, trigram):
    return trigram if request.param == "back-off" else Repeater(trigram)


def stepped(model, sentence):
    state, scores = model.start_state(), []
    for word in [*sentence.split(), "</s>"]:
        logp, state = model.advance(state, word)
        scores.append(logp)
    assert state == model.start_state()
    return scores


@pytest.mark.parametrize("order", range(1, 7))
def test_scores_match_the_reference(order):
    model = fstlm.train(LINES, order)
    tables, totals = listed(model), []
    for line in TEST:
        words = ("<s>", *(w if w in model.vocabulary else "<unk>" for w in line.split()), "</s>")
        ngrams = [words[max(end - order, 0) : end] for end in range(2, len(words) + 1)]
        logp, orders = zip(*[back_off(tables, ngram) for ngram in ngrams], strict=True)
        found = model.word_scores(line)
        assert [score.logp for score in found] == pytest.approx(logp, abs=1e-5)
        assert tuple(score.order for score in found) == orders
        assert stepped(model, line) == pytest.approx(logp, abs=1e-5)
        assert model.prob("</s>", words[:-1]) == pytest.approx(10 ** logp[-1], 1e-4)
        assert model.distribution(words[:-1])[2] == pytest.approx(10 ** logp[-1], 1e-4)
        totals.append(sum(logp))
    assert model.score_batch(TEST) == pytest.approx(totals, 1e-6)
    result = model.perplexity(TEST)
    assert result.perplexity == pytest.approx(10 ** (-sum(totals[:-1]) / result.tokens))


@given(corpora(), corpora(("a", "b", "z")), st.integers(1, 5), st.sampled_from(["katz", "mle"]))
def test_stepping_through_a_pruned_model_is_scoring(lines, test, order, smoothing):
    model = fstlm.prune(fstlm.train(lines, order, smoothing), max_ngrams=20)
    found = [sum(stepped(model, line)) for line in test]
    assert found == pytest.approx(model.score_batch(test), abs=1e-4)


def test_word_scores_keep_the_typed_words(model):
    scores = model.word_scores("<s> the zebra sat </s>")
    assert [score.word for score in scores] == ["the", "zebra", "sat", "</s>"]
    assert [score.unknown for score in scores] == [False, True, False, False]
    assert [score.logp for score in scores] == pytest.approx(stepped(model, "the zebra sat"))
    assert sum(score.logp for score in scores) == pytest.approx(model.score("the zebra sat"))


def test_histories_that_score_alike_share_a_state(trigram):
    def state_after(sentence):
        state = trigram.start_state()
        for word in sentence.split():
            state = trigram.advance(state, word)[1]
        return state

    assert len({state_after("the cat"), state_after("a cow the cat"), state_after("the cow")}) == 2


@pytest.mark.parametrize("state", [-1, 10**9, (1,), "the"])
def test_a_foreign_state_is_refused(trigram, state):
    with pytest.raises(FstlmError, match="not a state"):
        trigram.advance(state, "cat")


def test_accents_may_be_typed_apart(trigram):
    apart = unicodedata.normalize("NFD", "café")
    assert trigram.prob(apart, "a") == trigram.prob("café", "a") > 0.3
    assert trigram.prob("sat", ["a", apart]) == trigram.prob("sat", "a café")
    assert stepped(trigram, apart) == stepped(trigram, "café")


def test_predict_ranks_the_distribution(model):
    p = dict(zip(model.vocabulary, model.distribution("the cat"), strict=True))
    ranked = sorted((w for w in p if w not in ("<s>", "<unk>")), key=p.get, reverse=True)
    assert model.predict("the cat", 100) == [(word, p[word]) for word in ranked]
    assert model.predict("the cat", 3) == model.predict("the cat", 100)[:3]


@pytest.mark.parametrize(
    ("prefix", "words"),
    [("c", ["cat", "cow", "café"]), ("café", ["café"]), ("cats", []), ("sat\n" * 30, [])],
)
def test_predict_with_a_prefix(trigram, prefix, words):
    assert [found.word for found in trigram.predict("<s> the", prefix=prefix)] == words


def test_samples_follow_the_model(model):
    drawn = Counter(model.sample(2000, seed=0, start="the", max_tokens=1))
    for word, p in zip(model.vocabulary, model.distribution("<s> the"), strict=True):
        sentence = "the" if word == "</s>" else f"the {word}"
        assert drawn[sentence] / 2000 == pytest.approx(p, abs=0.03)


def test_samples_are_seeded(model):
    assert model.sample(9, seed=1) == model.sample(9, seed=1) != model.sample(9, seed=2)


def test_a_cold_sample_takes_the_best_words(trigram):
    assert trigram.sample(3, temperature=0.001) == ["the cat sat"] * 3


def test_a_character_model_samples_text():
    assert fstlm.train(["ab cd"], 2, "mle", tokens="chars").sample() == ["ab cd"]


@pytest.mark.parametrize("bad", [{"n": -1}, {"seed": -1}, {"temperature": 0}, {"max_tokens": 0}])
def test_bad_sampling_options(trigram, bad):
    with pytest.raises(FstlmError, match="must be"):
        trigram.sample(**bad)


@pytest.mark.parametrize(("bits", "error"), [(8, 0.005), (16, 1e-6)])
def test_quantising(tmp_path, bits, error):
    lines = zipf_corpus(0, 1500, size=200)
    model = fstlm.train(lines)
    model.save(tmp_path / "full.fstlm")
    model.quantize(bits).save(tmp_path / "small.fstlm")
    small = fstlm.load(tmp_path / "small.fstlm")
    for ours, exact in zip(listed(small), listed(model), strict=True):
        assert ours.keys() == exact.keys()
        errors = [abs(ours[k] - value) if ours[k] != value else 0 for k, value in exact.items()]
        assert np.mean(errors) < error and max(errors) < 20 * error
    assert small.table.entries.nbytes < 0.65 * model.table.entries.nbytes
    assert small.info()["quantized_bits"] == bits


def test_other_widths_are_refused(trigram):
    with pytest.raises(FstlmError, match="8 or 16"):
        trigram.quantize(4)


@pytest.mark.parametrize("spread", ["zipf", "even", "clumped"])
def test_fences_change_no_score(spread):
    """Contexts with thousands of children, whose words lie as expected or not."""
    random = np.random.default_rng(0)
    numbers = {
        "zipf": random.zipf(1.2, 9000) % 5000,
        "even": random.integers(0, 5000, 9000),
        "clumped": random.integers(4000, 4300, 9000),
    }[spread]
    lines = [f"of the w{number}" for number in numbers] + [f"w{n} w{n}" for n in range(5000)]
    lm = fstlm.train(lines, 3, "witten-bell")
    for context in ("the", "of the"):
        everyone = np.arange(len(lm.vocabulary), dtype=np.int32)[3:]
        history = np.tile(lm.history(f"<s> w1 {context}"), (len(everyone), 1))
        tokens = np.column_stack([history, everyone])
        found = lm.score_tokens(tokens.ravel()).reshape(tokens.shape)[:, -1]
        assert 10**found == pytest.approx(lm.distribution(context)[3:], rel=1e-4)
