import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm.lm.backoff.normalization import normalization_error
from tests.lm.formats.samples import arpa_text, loaded, sentences

WORDS = [f"w{i}" for i in range(8)]


def test_hand_worked(tmp_path):
    unigrams = {"<s>": 1e-99, "a": 0.4, "b": 0.2, "c": 0.2, "</s>": 0.2}
    entries = {(word,): (np.log10(p), 0) for word, p in unigrams.items()}
    entries["a",] = np.log10(0.4), np.log10(0.5)
    entries["a", "b"], entries["a", "c"] = (np.log10(0.5), 0), (np.log10(0.2), 0)
    lm = fstlm.restrict(loaded(tmp_path, arpa_text(entries)), ["a", "b", "new"])
    assert list(lm.vocabulary) == ["<unk>", "<s>", "</s>", "a", "b"]
    assert lm.distribution() == pytest.approx([0, 0, 0.25, 0.5, 0.25])
    assert lm.distribution("a") == pytest.approx([0, 0, 0.1 / 0.8, 0.2 / 0.8, 0.5 / 0.8])


@given(
    st.sets(st.sampled_from(WORDS), min_size=1),
    st.sampled_from(["kneser-ney", "katz", "mle", "stupid-backoff"]),
    st.integers(1, 4),
    st.booleans(),
)
def test_each_context_is_the_old_one_given_the_kept_words(kept, smoothing, order, unknown):
    old = fstlm.train(
        [*sentences(0, 25, words=8), " ".join([*WORDS, "<unk> w0"])], order, smoothing
    )
    new = fstlm.restrict(old, kept, unknown=unknown)
    assert normalization_error(new) < 1e-5
    for history in itertools.product(["<s>", *sorted(kept)[:3]], repeat=order - 1):
        p = old.distribution(history)[old.vocabulary.numbers(new.vocabulary)]
        p[0] *= unknown
        if p.any():
            assert new.distribution(history) == pytest.approx(p / p.sum(), abs=1e-5)


def test_words_in_another_case_are_named():
    with pytest.raises(fstlm.FstlmError, match=r"none of the words.*case"):
        fstlm.restrict(fstlm.train(["a b"]), ["A", "B", "</s>"])


def test_convert_and_prune_keep_a_tables_words(cli, tmp_path):
    fstlm.train(sentences(0, 50, words=8)).save(tmp_path / "m.fstlm")
    (tmp_path / "words.txt").write_text("<eps> 0\nw3 1\nw1 2\nw0 3\nother 4\n#0 5\n")
    to_kaldi = "convert", "m.fstlm", "G.fst", "--format", "kaldi", "--symbols", "words.txt"
    assert "--restrict" in cli(*to_kaldi, ok=False).stderr
    assert "<unk>" not in cli(*to_kaldi, "--restrict").stderr
    cli("convert", "m.fstlm", "m.arpa", "--vocabulary", "words.txt")
    cli("prune", "m.fstlm", "-o", "p.fstlm", "--vocabulary", "words.txt", "--max-ngrams", 12)
    for name in ("G.fst", "m.arpa", "p.fstlm"):
        lm = fstlm.load(tmp_path / name)
        assert sorted(lm.vocabulary[3:]) == ["w0", "w1", "w3"]
        assert normalization_error(lm) < 1e-4
        assert (lm.prob("other") < 1e-90) == (name == "G.fst")
    assert sum(lm.sizes) == 12
