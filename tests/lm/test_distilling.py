import numpy as np
import pytest

import fstlm
from fstlm import FstlmError
from tests.lm.contract import assert_consistent, reloaded
from tests.lm.reference import zipf_corpus

LINES, TEST = zipf_corpus(0, size=12), zipf_corpus(1, 100, size=12)


@pytest.fixture(scope="module")
def teacher():
    return fstlm.train_classes(LINES, 4, 2)


def test_more_words_come_closer(teacher):
    def error(words):
        student = fstlm.distil(teacher, 2, words=words)
        return np.abs(student.score_batch(TEST) - teacher.score_batch(TEST)).mean()

    assert error(300_000) < 0.04 < error(1000)


def test_it_is_an_ordinary_model(teacher, tmp_path):
    student = fstlm.distil(teacher, 3, words=20_000)
    assert (student.order, student.vocabulary) == (3, teacher.vocabulary)
    assert 20_000 <= student.provenance["words"] + student.provenance["sentences"] < 24_000
    assert_consistent(reloaded(student, tmp_path / "m.arpa"), TEST[:3])


def test_it_is_seeded(teacher):
    one, same, other = (fstlm.distil(teacher, words=2000, seed=s).score(TEST[0]) for s in (1, 1, 2))
    assert one == same != other


def test_a_mixture_keeps_its_weights_and_its_back_off_parts(teacher):
    words = fstlm.train(LINES, 3)
    student = fstlm.distil(fstlm.mix([words, teacher], [3, 1]), 2, words=5000)
    expected = fstlm.mix([words, fstlm.distil(teacher, 2, words=5000)], [3, 1])
    assert student.order == 3
    assert student.score_batch(TEST) == pytest.approx(expected.score_batch(TEST), 1e-5)


@pytest.mark.parametrize("bad", [{"order": 0}, {"words": 0}, {"words": 10**12}, {"seed": -1}])
def test_bad_options(teacher, bad):
    with pytest.raises(FstlmError, match="must be"):
        fstlm.distil(teacher, **bad)
