import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm import FstlmError, FstlmWarning
from fstlm.lm.mixture.interpolation import Member, fit_weights
from fstlm.lm.model import read_tokens
from tests.lm.reference import NORMALIZED, Repeater, corpora, listed, worst_sum, zipf_corpus


def models(words):
    return st.builds(fstlm.train, corpora(words), st.integers(1, 4), st.sampled_from(NORMALIZED))


def test_equal_weights(arpa):
    first, second = arpa({"a": 0.2, "</s>": 0.8}), arpa({"a": 0.4, "</s>": 0.6})
    assert fstlm.mix([first, second], [1, 1]).prob("a") == pytest.approx(0.3)


def test_lacking_words_share_the_unk_mass(arpa):
    first = arpa({"a": 0.4, "<unk>": 0.3, "</s>": 0.3})
    second = arpa({"a": 0.1, "b": 0.2, "c": 0.4, "</s>": 0.3})
    mixed = fstlm.mix([first, second], [0.5, 0.5])
    assert [mixed.prob(w) for w in ("a", "b", "c", "<unk>")] == pytest.approx(
        [0.25, 0.15, 0.25, 0.05]
    )


@given(models(("a", "b", "c", "<unk>")), models(("c", "d")), models(("a",)), st.floats(0, 1))
def test_a_mixture_is_normalised_and_exact_on_what_it_lists(first, second, third, weight):
    parts, weights = [first, second, third], [0.9 * weight, 0.9 * (1 - weight), 0.1]
    mixed = fstlm.mix(parts, weights)
    assert worst_sum(mixed) < 1e-5
    logp = listed(mixed)[0]
    assert set(logp) == {ngram for part in parts for ngram in listed(part)[0]}
    sharing = [len(mixed.vocabulary) - len(part.vocabulary) + 1 for part in parts]
    for (*context, word), value in logp.items():
        exact = sum(
            w * part.prob(word, context) / (1 if word in part.vocabulary[1:] else among)
            for part, w, among in zip(parts, weights, sharing, strict=True)
        )
        assert 10**value == pytest.approx(exact, rel=1e-4, abs=1e-9)


def test_a_model_mixed_with_itself_is_unchanged():
    model, test = fstlm.train(zipf_corpus(0), 4), zipf_corpus(1, size=80)
    found = fstlm.mix([model, model], [1, 3]).score_batch(test)
    assert found == pytest.approx(model.score_batch(test), abs=1e-3)


def test_unnormalised_models_give_a_normalised_mixture(arpa):
    overfull = {"a a": 0.9, "a b": 0.4, "b a": 0.1, "b b": 0.1, "b </s>": 0.1, "a b a": 1}
    broken = arpa({"<s>": (1, 7), "a": (0.5, 0.1), "b": (0.4, 3), "</s>": 0.3, **overfull})
    stupid = fstlm.train(["a b c", "a a"], 3, "stupid-backoff")
    for parts in ([broken], [stupid], [broken, stupid]):
        mixed = fstlm.mix(parts, [1] * len(parts))
        assert worst_sum(mixed) < 1e-5 and fstlm.describe(mixed)["normalized"]
        assert np.isfinite(mixed.score_batch(["a zebra b b", "a b b a"])).all()


def test_fitted_weights_recover_the_source(arpa):
    first, second = arpa({"a": 0.5, "</s>": 0.5}), arpa({"b": 0.5, "</s>": 0.5})
    mixed = fstlm.mix([first, second], held_out=["a a", "a b"])
    assert mixed.provenance["weights"] == pytest.approx([0.75, 0.25], abs=1e-4)


def test_a_little_text_from_the_domain_helps(treebank):
    general = fstlm.train(treebank["train"][:3000])
    small = fstlm.train(treebank["valid"][:1000:2], vocabulary=general.vocabulary)
    mixed = fstlm.mix([general, small], held_out=treebank["valid"][1:1000:4])
    found = [m.perplexity(treebank["valid"][3:1000:4]).perplexity for m in (mixed, general, small)]
    assert found[0] < 0.9 * min(found[1:])


def test_weights_fit_any_kind_of_model():
    ngram = fstlm.train(["a b c"] * 9, 2)
    members = [Member.of(model, ngram.vocabulary) for model in (ngram, Repeater(ngram))]
    for text, best in (("a b c", 0), ("b b b b b b", 1)):
        tokens = read_tokens([text], ngram.tokenizer, ngram.vocabulary, "utf-8")
        assert fit_weights(members, tokens)[best] > 0.7


def test_tokenisers():
    plain, words, chars = (fstlm.train(["a"], tokens=t) for t in ("whitespace", "words", "chars"))
    with pytest.warns(FstlmWarning, match="the mixture has words"):
        assert fstlm.mix([plain, words], [1, 1]).tokenizer.name == "words"
    with pytest.raises(FstlmError, match="words and chars"):
        fstlm.mix([words, chars], [1, 1])


@pytest.mark.parametrize(
    "arguments",
    [{}, {"weights": [1, 1], "held_out": ["a"]}]
    + [{"weights": weights} for weights in ([1], [0, 0], [2, -1], [1, np.nan], [1, np.inf])],
)
def test_bad_weights(arguments):
    with pytest.raises(FstlmError, match="weights"):
        fstlm.mix([fstlm.train(["a"])] * 2, **arguments)
