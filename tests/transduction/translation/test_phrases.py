"""The steps of training, each against a slow reference or numbers worked by hand."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm.text.vocabulary import BOS, EOS
from fstlm.transduction.translation import bleu
from fstlm.transduction.translation.alignment import Links, align, hmm_posteriors
from fstlm.transduction.translation.features import Features
from fstlm.transduction.translation.phrase_pairs import (
    EARLY,
    LATE,
    LONGEST,
    PAD,
    STAY,
    extract,
    phrase_rows,
)
from fstlm.transduction.translation.phrase_table import estimate_table


def stream(sentences):
    return np.array([w for words in sentences for w in (BOS, *words, EOS)], np.int32)


def linked(pairs):
    return Links(*np.array(pairs, np.int64).reshape(-1, 2).T)


def phrases(rows):
    return [tuple(row[row != PAD].tolist()) for row in rows]


def test_the_hmm_agrees_with_a_sum_over_every_alignment():
    random = np.random.default_rng(0)
    words, null, jumps = random.random((1, 4, 3)), random.random((1, 4)), random.random(15)
    expected, counts = np.zeros((4, 4)), np.zeros(15)
    for links in product(range(4), repeat=4):  # 0 is the null word.
        weight, place, made = 1.0, 0, []
        for j, link in enumerate(links):
            if link:
                made.append(7 + link - place)
                weight *= words[0, j, link - 1] * jumps[made[-1]] / jumps[8 - place :][:3].sum()
            weight, place = weight * (1 if link else null[0, j]), link or place
        expected[range(4), links] += weight
        np.add.at(counts, made, weight)
    total = expected[0].sum()
    assert hmm_posteriors(words, null, jumps) == pytest.approx(counts / total)
    assert np.column_stack([null[0], words[0]]) == pytest.approx(expected / total)


def test_alignment_finds_a_cipher_with_swapped_and_extra_words():
    random = np.random.default_rng(0)
    plain = [3 + random.permutation(20)[: random.integers(3, 9)] for _ in range(200)]
    source, target = stream(plain), stream([s[1], s[0], *s[2:], 99] for s in plain)
    links = align(source, target)
    right = source[links.source] == target[links.target]
    assert right.sum() == sum(map(len, plain))
    assert right.mean() > 0.99


@given(st.integers(1, 7), st.integers(1, 7), st.data())
def test_extraction_gives_the_spans_that_no_link_leaves(rows, columns, data):
    cells = st.tuples(st.integers(1, rows), st.integers(1, columns))
    links = sorted(data.draw(st.sets(cells, max_size=7)))
    expected = set()
    for a, b, c, d in product(range(1, 8), repeat=4):
        inside = [j for i, j in links if a <= i <= b]
        closed = all((a <= i <= b) == (c <= j <= d) for i, j in links)
        fits = b <= rows and d <= columns and max(b - a, d - c) < LONGEST
        if inside and closed and fits and min(inside) - c <= 2 and d - max(inside) <= 2:
            expected.add((tuple(range(a + 10, b + 11)), tuple(range(c + 10, d + 11))))
    alone = {words for words, _ in expected}
    expected |= {((i + 10,), (j + 10,)) for i, j in links if (i + 10,) not in alone}
    source, target = (stream([range(11, 11 + size), [50]]) for size in (rows, columns))
    found = extract(source, target, linked(links))
    assert sorted(zip(phrases(found.source), phrases(found.target), strict=True)) == sorted(
        expected
    )


def test_a_phrase_pair_knows_its_move_and_its_lexical_costs():
    source, target = stream([[3, 4, 5], [3]]), stream([[3, 5, 4], [6]])
    found = extract(source, target, linked([(1, 1), (2, 3), (3, 2), (6, 6)]))
    row = {words: i for i, words in enumerate(phrases(found.target))}
    assert [found.move[row[words]] for words in [(3,), (5,), (4,), (5, 4)]] == [
        STAY,
        EARLY,
        LATE,
        STAY,
    ]
    assert found.lexical[row[3, 5, 4]] == pytest.approx([0, math.log(2)])


def test_the_table_smooths_counts_by_kneser_and_ney():
    source, target = stream([[3], [3], [3], [4]]), stream([[3], [3], [4], [4]])
    pairs = extract(source, target, linked([(i, i) for i in (1, 4, 7, 10)]))
    table = estimate_table(pairs, fstlm.train(["a b"], 1, "witten-bell"), Features())
    [low], [high] = table.find(phrase_rows(source, np.array([1]), np.array([2])))
    found = dict(zip(phrases(table.targets[low:high]), table.features[low:high], strict=True))
    # The discount is 2 / (2 + 2 + 1). The source has two translations, and there are three entries.
    direct = (2 - 0.4 + 0.4 * 2 * 1 / 3) / 3, (1 - 0.4 + 0.4 * 2 * 2 / 3) / 3
    assert [math.exp(-found[words][1]) for words in [(3,), (4,)]] == pytest.approx(direct, rel=1e-2)
    assert np.exp(-table.moves.astype(float)).sum(axis=1) == pytest.approx(1, rel=1e-2)


@given(*[st.lists(st.integers(0, 2), max_size=12)] * 2)
def test_bleu_clips_each_ngram_at_the_references_count(output, reference):
    def ngrams(words, n):
        return Counter(zip(*(words[i:] for i in range(n)), strict=False))

    matched = [(ngrams(output, n) & ngrams(reference, n)).total() for n in range(1, 5)]
    twice, lengths = np.array(2 * output, np.int32), np.array([len(output)] * 2)
    found = bleu.statistics(twice, lengths, np.array(reference, np.int32))
    assert found.tolist() == 2 * [matched + [ngrams(output, n).total() for n in range(1, 5)]]


@pytest.mark.parametrize("reference_words", [900, 1100])
def test_bleu_and_its_gradient(reference_words):
    totals = np.array([600.0, 300, 200, 100, 1000, 950, 900, 850])
    value, gradient = bleu.log_bleu(totals, reference_words)
    nudged = [bleu.log_bleu(totals + step, reference_words)[0] for step in 1e-4 * np.eye(8)]
    assert gradient == pytest.approx((np.array(nudged) - value) / 1e-4, rel=1e-3)
    peer = pytest.importorskip("sacrebleu").BLEU.compute_bleu(
        totals[:4].tolist(), totals[4:].tolist(), 1000, reference_words
    )
    assert 100 * math.exp(value) == pytest.approx(peer.score, rel=1e-3)
