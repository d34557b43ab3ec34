import itertools
import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm.lm.classes.exchange import exchange
from tests.lm.reference import corpora


def likelihood(lines, classes):
    """Of a class bigram model, but for a constant."""
    pairs, singles = Counter(), Counter()
    for line in lines:
        names = [classes[word] for word in ["<s>", *line.split(), "</s>"]]
        pairs.update(itertools.pairwise(names))
        singles.update(names)
    pair_sum, single_sum = (sum(n * math.log(n) for n in c.values()) for c in (pairs, singles))
    return pair_sum - 2 * single_sum


def clustered(lines, wanted, **options):
    counts = fstlm.count(lines, 2, **options)
    return dict(zip(counts.vocabulary, exchange(counts, wanted).tolist(), strict=True))


@given(corpora((*"abcdefgh", "<unk>")), st.integers(1, 9))
def test_no_single_move_is_better(lines, wanted):
    classes = clustered(lines, wanted)
    best = likelihood(lines, classes)
    for word, other in itertools.product(list(classes)[3:], range(3, 3 + wanted)):
        assert 3 <= classes[word] < 3 + wanted
        assert likelihood(lines, {**classes, word: other}) < best + 1e-3


@pytest.mark.parametrize("repeats", [1, 10_000])
def test_parts_of_speech_are_kept_apart(repeats):
    groups = [["the", "a"], ["cat", "dog", "cow"], ["ran", "sat", "ate"]]
    lines = [" ".join(words) for words in itertools.product(*groups)] * repeats
    classes = clustered(lines, 4)
    found = [{classes[word] for word in group} for group in groups]
    assert sum(map(len, found)) == len(set.union(*found)) <= 4


def test_unseen_words_join_unk():
    assert clustered(["a b"], 5, vocabulary=["z", "a", "b"])["z"] == 0
