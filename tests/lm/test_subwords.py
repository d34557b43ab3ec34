import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm import FstlmError
from fstlm.text.tokenizers import SubwordTokenizer
from tests.lm.contract import reloaded

pytest.importorskip("sentencepiece")

STEMS, CASES = ["talo", "auto", "kirja", "koulu", "järvi"], ["", "ssa", "sta", "lla", "lle", "ksi"]
FORMS = [stem + case for stem, case in itertools.product(STEMS, CASES)]
UNSEEN = FORMS[1::7]
LINES = [f"on {form} nyt" for form in FORMS if form not in UNSEEN] * 3


@pytest.fixture(scope="module")
def lm():
    return fstlm.train(LINES, tokens=fstlm.learn_subwords(LINES, 30))


def test_new_forms_are_no_longer_unknown(lm):
    test = [f"on {form} nyt" for form in UNSEEN]
    by_word, by_piece = fstlm.train(LINES).perplexity(test), lm.perplexity(test)
    assert (by_word.oov, by_piece.oov) == (len(UNSEEN), 0)
    assert by_word.tokens == by_piece.tokens == 4 * len(UNSEEN)


def test_perplexity_is_per_word(lm):
    lines = ["on talolle", "", "<s> taloQssa <unk> Qtalo nyt </s>"]
    found = lm.perplexity(lines)
    assert (found.tokens, found.oov) == (8, 3)
    assert len(lm.word_scores(lines[0])) > 3
    assert found.perplexity == pytest.approx(10 ** -((lm.score(lines[0]) + lm.score(lines[2])) / 8))
    last_word = lm.word_scores(lines[2])[-1 - len(lm.tokenizer.split("nyt")) :]
    known = lm.score(lines[0]) + sum(score.logp for score in last_word)
    assert found.perplexity_without_oov == pytest.approx(10 ** -(known / 5))


@given(st.lists(st.text("talosäQ\xa0\u2028\x0b#", min_size=1, max_size=8), min_size=1, max_size=5))
def test_pieces_spell_the_words(lm, words):
    sentence = " ".join(words)
    assert lm.tokenizer.join(lm.tokenizer.split(sentence)) == sentence
    assert lm.perplexity([f"{sentence} a▁b ▁"]).tokens == len(words) + 3


def test_the_model_file_holds_the_tokeniser(lm, tmp_path):
    loaded = reloaded(lm, tmp_path / "m.fstlm")
    assert loaded.perplexity(UNSEEN) == lm.perplexity(UNSEEN)
    assert loaded.sample(5, seed=0, temperature=0.01)[0].split()[::2] == ["on", "nyt"]


def test_only_like_pieces_mix(lm):
    again = fstlm.train_classes(LINES, 5, tokens=fstlm.learn_subwords(LINES, 30))
    assert fstlm.mix([lm, again], [1, 1]).perplexity(UNSEEN).tokens == 2 * len(UNSEEN)
    with pytest.raises(FstlmError, match="train them the same way"):
        fstlm.mix([lm, fstlm.train(LINES, tokens=fstlm.learn_subwords(LINES, 25))], [1, 1])


def test_the_fewest_and_the_most_pieces():
    assert fstlm.learn_subwords(["abc ab"], 4).split("ab") == ["▁", "a", "b"]
    assert "".join(fstlm.learn_subwords(["abc ab"]).split("ab")) == "▁ab"
    with pytest.raises(FstlmError, match="ask for 4 or more"):
        fstlm.learn_subwords(["abc ab"], 3)


def test_bad_input():
    with pytest.raises(FstlmError, match="no words"):
        fstlm.learn_subwords(["", "<unk>"])
    with pytest.raises(FstlmError, match="damaged"):
        SubwordTokenizer(b"not a model").split("a")
