"""Against other toolkits, and against published figures."""

import pytest

import fstlm
from fstlm.lm.smoothing.estimators import ESTIMATORS
from tests.lm.reference import NORMALIZED, listed, zipf_corpus

LINES = zipf_corpus(0, size=200)


@pytest.mark.parametrize(("order", "sentences"), [(2, 1000), (3, 1000), (5, 600), (3, 2)])
def test_kneser_ney_agrees_with_lmplz(peer, treebank, order, sentences):
    # lmplz refuses <unk>, and miscounts unless the newest word occurs only once.
    lines = [line.replace("<unk>", "UNKNOWN") for line in treebank["train"][:sentences]]
    lines.append("the finale")
    small = ("-S", "40M", "--vocab_estimate", 1000, "--sort_block", "1M", "--discount_fallback")
    arpa = peer("lmplz", "-o", order, "-T", ".", *small, stdin="\n".join([*lines, ""]))
    rows = [line.split("\t") for line in arpa.splitlines() if "\t" in line]
    logp, backoff = listed(fstlm.train(lines, order))
    logp["<s>",] = 0
    assert len(logp) == len(rows)
    for value, words, *rest in rows:
        ngram = tuple(words.split())
        assert abs(logp[ngram] - float(value)) < 1e-4
        assert all(abs(backoff[ngram] - float(weight)) < 1e-4 for weight in rest)


@pytest.mark.parametrize("smoothing", sorted(set(ESTIMATORS) - {"mle"}))
def test_kenlm_scores_every_method_alike(tmp_path, smoothing):
    kenlm, model = pytest.importorskip("kenlm"), fstlm.train(LINES, 3, smoothing)
    model.save(tmp_path / "m.arpa")
    theirs, test = kenlm.Model(str(tmp_path / "m.arpa")), zipf_corpus(1, 40, size=300)
    assert model.score_batch(test) == pytest.approx([*map(theirs.score, test)], abs=1e-4)


@pytest.mark.parametrize("smoothing", sorted(set(NORMALIZED) - {"mle"}))
def test_opengrm_finds_models_normalised(peer, tmp_path, smoothing):
    model = fstlm.train(LINES, 3, smoothing)
    mixed = fstlm.mix([model, fstlm.train(zipf_corpus(1, size=300), 2)], [1, 2])
    for each in (model, mixed, fstlm.prune(mixed, max_ngrams=800)):
        each.save(tmp_path / "m.fst")
        report = dict(line.rsplit(None, 1) for line in peer("ngraminfo", "m.fst").splitlines())
        assert (report["well-formed"], report["normalized"]) == ("y", "y")


@pytest.fixture(scope="module")
def counts(treebank):
    return fstlm.count(treebank["train"], 5)


@pytest.mark.parametrize(("order", "published"), [(3, 148.3), (5, 141.2)])
def test_treebank_kneser_ney(counts, treebank, order, published):
    result = fstlm.estimate(counts.truncated(order)).perplexity(treebank["test"])
    assert result.perplexity == pytest.approx(published, abs=0.2)
    assert result.tokens == 82430


@pytest.mark.parametrize(
    ("smoothing", "most"),
    [
        ("katz", 167.5),
        ("absolute", 167),
        ("witten-bell", 188),
        ("kneser-ney-backoff", 160),
        ("interpolation", 166),
    ],
)
def test_treebank_trigrams(counts, treebank, smoothing, most):
    model = fstlm.estimate(counts.truncated(3), smoothing)
    assert 148.3 < model.perplexity(treebank["test"]).perplexity <= most
    assert fstlm.describe(model)["normalization_error"] < 1e-5


def test_treebank_pruned_and_quantised(counts, treebank):
    model = fstlm.prune(fstlm.estimate(counts.truncated(3)), max_ngrams=200_000)
    exact = model.perplexity(treebank["test"]).perplexity
    assert sum(model.sizes) == 200_000 and exact <= 171.3
    assert model.quantize(8).perplexity(treebank["test"]).perplexity == pytest.approx(exact, 2e-3)
