from xml.etree import ElementTree

import pytest

import fstlm
from fstlm import FstlmError
from fstlm.lm.smoothing.estimators import ESTIMATORS
from tests.lm.reference import Repeater, zipf_corpus

LINES, HELD, TEST = zipf_corpus(0, 320), zipf_corpus(1, 40), zipf_corpus(2, 40)


def test_the_table_is_what_training_each_gives():
    methods = {
        "katz": {},
        "kneser-ney:discounts=1": {"discounts": 1},
        "interpolation": {"held_out": HELD},
    }
    table, curve = fstlm.compare(iter(LINES), iter(TEST), methods, [4, 1, 2], held_out=iter(HELD))
    assert [row[:2] for row in table] == [(name, n) for name in methods for n in (1, 2, 4)]
    assert curve == []
    for row in table:
        model = fstlm.train(LINES, row.order, row.name.split(":")[0], **methods[row.name])
        assert row.perplexity == pytest.approx(model.perplexity(TEST).perplexity)


def test_the_curve_falls_as_the_text_grows():
    table, curve = fstlm.compare(LINES, TEST, ["witten-bell"], [2], curve=True)
    sizes = [len(" ".join(LINES[:n]).split()) for n in (20, 40, 80, 160, 320)]
    assert [row.words for row in curve] == sizes
    assert curve[0].perplexity > curve[2].perplexity > curve[4].perplexity == table[0].perplexity


def test_the_picture_names_every_model_as_typed(tmp_path):
    matplotlib, given = pytest.importorskip("matplotlib"), Repeater(fstlm.train(LINES))
    comparison = fstlm.compare(LINES, TEST, models={"$\\oops$ <b>": given}, curve=True)
    assert comparison.table[-1].perplexity == given.perplexity(TEST).perplexity
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        fstlm.plot_comparison(comparison, tmp_path / "c.svg")
    words = {text.strip() for text in ElementTree.parse(tmp_path / "c.svg").getroot().itertext()}
    assert {"$\\oops$ <b>", "infinite", "stupid-backoff (not normalised)"} <= words
    assert set(ESTIMATORS) - words == {"stupid-backoff"}
    with pytest.raises(FstlmError, match="picture format"):
        fstlm.plot_comparison(comparison, tmp_path / "c.doc")


@pytest.mark.parametrize(
    "method",
    ["nothing", "katz:alpha=1", "add-alpha:alpha", 'add-alpha:alpha="1"', "add-alpha:alpha=[1]"],
)
def test_a_bad_method_is_named(method):
    with pytest.raises(FstlmError, match=method.split(":")[0]):
        fstlm.compare(LINES, TEST, [method])
