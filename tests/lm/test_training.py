import math
import warnings

import pytest

import fstlm
from fstlm import FstlmError
from fstlm.lm.smoothing.estimators import ESTIMATORS
from tests.lm.reference import listed, worst_sum, zipf_corpus

LINES = zipf_corpus(0, size=10)


def test_a_tiny_corpus_trains_and_says_once_what_fell_back():
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = fstlm.train(["red fox", "red hen"])
    assert len(caught) == 1 and "order 1, 2, 3; using 0.5, 1.0, 1.5" in str(caught[0].message)
    assert worst_sum(model) < 1e-6


@pytest.mark.parametrize("smoothing", ESTIMATORS)
@pytest.mark.parametrize(
    ("lines", "order", "tokens"),
    [(LINES * 5, 3, "whitespace"), (LINES, 6, "chars"), (["a"], 8, "words")],
    ids=["repeated", "characters", "shorter than the order"],
)
def test_awkward_corpora_train(smoothing, lines, order, tokens):
    model = fstlm.train(lines, order, smoothing, tokens=tokens)
    assert 1 <= model.perplexity(lines).perplexity < len(model.vocabulary)
    assert fstlm.describe(model)["normalized"] == (smoothing != "stupid-backoff")


def test_blank_lines_markers_and_line_ends_make_no_difference(tmp_path):
    (tmp_path / "plain").write_text("a b\nb c a\n")
    (tmp_path / "untidy").write_bytes(b"\xef\xbb\xbf\r\n a\tb \r\n \r\n<s> b c a </s>")
    assert listed(fstlm.train(tmp_path / "untidy")) == listed(fstlm.train(tmp_path / "plain"))


def test_a_literal_unk_is_the_unknown_word():
    model = fstlm.train(["a <unk> b", "a <unk> b", "a c"])
    assert list(model.vocabulary).count("<unk>") == 1
    assert model.score("a zebra b") == model.score("a <unk> b") > model.score("a c b")


def test_rare_words_become_unk():
    expected = listed(fstlm.train(["a <unk>", "a <unk> a"]))
    assert listed(fstlm.train(["a b", "a c a"], min_count=2)) == expected
    assert listed(fstlm.train(["a b", "a c a"], vocabulary=["a"])) == expected


@pytest.mark.parametrize("smoothing", sorted(set(ESTIMATORS) - {"mle"}))
def test_an_unknown_word_has_finite_perplexity(smoothing):
    result = fstlm.train(["birds sing"], 3, smoothing).perplexity(["frogs sing"])
    assert math.isfinite(result.perplexity) and (result.tokens, result.oov) == (3, 1)


@pytest.mark.parametrize(
    ("lines", "order", "message"),
    [([], 3, "no words"), (["", " "], 3, "no words"), (["a"], 0, "order"), (["a"], 33, "order")],
)
def test_bad_input(lines, order, message):
    with pytest.raises(FstlmError, match=message):
        fstlm.train(lines, order)
