"""Out through each format and in again, with sound files and with damaged ones."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm.lm.formats import FORMATS
from fstlm.lm.smoothing.estimators import ESTIMATORS
from tests.lm.formats.samples import (
    TRIGRAM,
    arpa_text,
    assert_same_scores,
    backoff_score,
    loaded,
    sentences,
    strings,
    trained,
)

WORDS = ["a", "b", "c"]


@st.composite
def listings(draw):
    """Unnormalised n-grams up to order 4, with gaps among prefixes and suffixes, and zeros."""
    logp = st.sampled_from([-0.25, -0.5, -1.125, -2.0, -3.5, -np.inf])
    backoff = st.sampled_from([0, 0, -0.375, -1.5, 0.0625, -np.inf])
    longer = st.tuples(
        st.sampled_from(["<s>", *WORDS]),
        st.lists(st.sampled_from(WORDS), max_size=2),
        st.sampled_from(["</s>", *WORDS]),
    ).map(lambda parts: (parts[0], *parts[1], parts[2]))
    ngrams = [(word,) for word in ["<unk>", "<s>", "</s>", *WORDS]]
    ngrams += draw(st.lists(longer, max_size=14))
    return {ngram: (draw(logp), draw(backoff)) for ngram in ngrams}


@given(listings())
def test_any_listing_scores_by_the_textbook_in_every_format(tmp_path_factory, entries):
    folder, lines = tmp_path_factory.mktemp("trip"), strings([*WORDS, "other"], 4)
    lm = loaded(folder, arpa_text(entries))
    expected = [backoff_score(entries, line) for line in lines]
    for format in FORMATS:
        lm.save(folder / format, format=format)
        np.testing.assert_allclose(
            fstlm.load(folder / format).score_batch(lines), expected, 0, 1e-4, err_msg=format
        )


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("format", FORMATS)
def test_trained_model_keeps_its_ngrams_and_scores(tmp_path, format, order):
    lm = trained(order)
    lm.save(tmp_path / "lm", format=format)
    back = fstlm.load(tmp_path / "lm")
    assert back.sizes == lm.sizes
    assert_same_scores(back, lm, [*sentences(1, 100), "", "w1 unseen w2"])


@pytest.mark.parametrize("smoothing", ESTIMATORS)
def test_every_estimators_model_survives_as_g(tmp_path, smoothing):
    lm = fstlm.train(sentences(0, 300), 3, smoothing)
    lm.save(tmp_path / "G.fst", format="kaldi")
    lines = [*sentences(0, 30), *sentences(1, 30), "w1 unseen"]
    assert_same_scores(fstlm.load(tmp_path / "G.fst"), lm, lines)


@pytest.mark.parametrize("name", ["lm.fst", "lm.FST.gz", "lm.att", "lm.att.xz"])
def test_suffix_picks_the_format_and_contents_are_recognised(tmp_path, name):
    lm = trained()
    lm.save(tmp_path / name)
    back = fstlm.load((tmp_path / name).rename(tmp_path / "renamed"))
    assert back.info()["imported_from"] == ("AT&T" if "att" in name else "OpenFst")
    assert_same_scores(back, lm, sentences(1, 20))


@pytest.mark.parametrize("format", FORMATS[1:])
def test_characters_digits_and_odd_words_survive(tmp_path, format):
    lm = fstlm.train(["10 20 é\u00a0#", "0 1 @"], 3, tokens="chars")
    lm.save(tmp_path / "lm", format=format)
    back = fstlm.load(tmp_path / "lm", tokens="chars")
    assert set(back.vocabulary) == set(lm.vocabulary)
    assert_same_scores(back, lm, ["1 0 é", "@\u00a0#2"])


@pytest.mark.parametrize("format", FORMATS[1:])
def test_damage_gives_an_error_or_a_usable_model(tmp_path, format):
    path, rng, refused = tmp_path / "lm", random.Random(format), 0
    loaded(tmp_path, TRIGRAM).save(path, format=format)
    sound = path.read_bytes()
    for _ in range(250):
        data = bytearray(sound)
        if rng.random() < 0.25:
            del data[rng.randrange(len(data)) :]
        else:
            for at in rng.sample(range(len(data)), rng.randint(1, 3)):
                data[at] = rng.choice([data[at] ^ 1 << rng.randrange(8), *b"\0\1\x7f\xff9\n"])
        path.write_bytes(data)
        try:
            lm = fstlm.load(path)
        except fstlm.FstlmError as error:
            assert str(path) in str(error)
            refused += 1
        else:
            assert not np.isnan(lm.score_batch(["a b a", "b other"])).any()
    assert 100 < refused < 250
