"""The accurate mode, with the smallest real masked model: two layers of BERT, 18 MB."""

import pickle
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

import fstlm
from fstlm import Corrector, FstlmError
from fstlm.spelling.masked.model import Gap, MaskedModel
from fstlm.spelling.masked.rescorer import FEATURES
from fstlm.spelling.model.weights import Network

pytestmark = pytest.mark.skipif(not find_spec("transformers"), reason="needs the accurate extra")

TINY = "google/bert_uncased_L-2_H-128_A-2"
TEXT = "We sailed for a week. Then teh bost sank in a storm, and the crew swam too the shore."


@pytest.fixture(scope="module")
def model():
    return MaskedModel(TINY)


@pytest.fixture(scope="module")
def stock():
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    return AutoTokenizer.from_pretrained(TINY), AutoModelForMaskedLM.from_pretrained(TINY)


@pytest.fixture(scope="module")
def accurate():
    return Corrector.english(accurate=True, masked_model=TINY)


def _slow_cost(stock, before, text, after):
    """The chain rule with the stock model, in floats, a piece at a time."""
    tokenizer, network = stock
    ids, cost = tokenizer(before + text + after, return_tensors="pt").input_ids, 0.0
    start = 1 + len(tokenizer.tokenize(before))
    stop = start + len(tokenizer.tokenize(text))
    for at in range(start, stop):
        masked = ids.clone()
        masked[0, at:stop] = tokenizer.mask_token_id
        cost -= network(masked).logits[0, at].log_softmax(-1)[ids[0, at]].item()
    return cost


def test_scores_are_those_of_the_stock_model(model, stock, monkeypatch):
    before, texts, after = "She drank a cup of ", ["tea", "tee", "it's", "ice tea"], " at noon."
    scores = model.scores([Gap(before, texts, after, [True] * 4)])
    assert scores["pieces"].tolist() == scores["scored"].tolist() == [1, 1, 3, 2]
    expected = [_slow_cost(stock, before, text, after) for text in texts]
    assert scores["cost"] == pytest.approx(expected, rel=0.1)
    monkeypatch.setattr("fstlm.spelling.masked.quantized.quantize", lambda network: None)
    in_floats = MaskedModel(TINY).scores([Gap(before, texts, after, [True] * 4)])
    assert in_floats["cost"] == pytest.approx(expected, abs=1e-3)


def test_a_text_that_is_not_worth_more_is_scored_by_its_first_piece(model):
    part, first = model.scores([Gap("A cup of ", ["ice tea", "ice"], ".", [False, True])]).tolist()
    assert part == (first[0], 2, 1)


def test_a_score_does_not_depend_on_the_batch(model):
    gaps = [Gap(f"I saw {n} ", ["ships", "sheep"], " at sea.", [True] * 2) for n in range(70)]
    together = model.scores(gaps)["cost"][-2:]
    assert model.scores(gaps[-1:])["cost"] == pytest.approx(together, abs=0.02)


def test_only_nearby_text_is_read(model):
    near = "and so on " * 10
    gaps = [Gap(far + near, ["tea"], f" {near}{far}", [True]) for far in ("", "word " * 10**5)]
    short, long = model.scores(gaps)["cost"]
    assert short == long


def test_a_mask_in_the_text_is_only_text(model):
    gaps = [Gap(f"{m} \udc80 a cup of ", ["tea"], "", [True]) for m in ("[MASK]", "[ mask ]")]
    typed, spaced = model.scores(gaps)["cost"]
    assert typed == spaced


def test_it_corrects_and_keeps_what_is_right(accurate):
    texts = ["It took a lot of effert.", "", "This sentence is right.", "…"]
    assert accurate.correct_batch(texts, threads=2) == ["It took a lot of effort.", *texts[1:]]
    assert Corrector.english().second_pass is None


def test_the_opinion_is_a_cost_on_the_arcs(accurate, model):
    """With a network that passes on the model's cost, that is what each arc gains."""
    layer = np.zeros((len(FEATURES) + 1, 1), np.float32)
    layer[FEATURES.index("meant")] = 1
    masked, lattice = (
        replace(accurate.second_pass, network=Network([layer])),
        accurate.first_pass([TEXT]),
    )
    doubt = next(d for d in masked.doubts(lattice) if d.texts[0] == "bost")
    assert doubt.before == "We sailed for a week. Then the "
    gained = (masked.rescored(lattice).costs - lattice.costs)[
        doubt.arcs[doubt.texts.index("boat") - 1]
    ]
    expected = model.scores([Gap(doubt.before, ["boat"], doubt.after, [True])])["cost"][0]
    assert gained == pytest.approx(expected, abs=0.02)


def test_every_way_of_asking_agrees(accurate):
    pynini = pytest.importorskip("pynini")
    corrected, (w, g) = accurate.correct(TEXT), accurate.machines(TEXT)
    reading = accurate.nbest(TEXT)[0]
    assert reading.text == corrected != TEXT
    assert reading.cost != pytest.approx(Corrector.english().nbest(TEXT)[0].cost, abs=1e-2)
    path = pynini.shortestpath(w @ g).paths(input_token_type=w.input_symbols())
    assert float(path.weight()) == pytest.approx(reading.cost, abs=1e-2)
    assert all(edit.replacement in path.istring().split() for edit in accurate.check(TEXT))


def test_it_travels_to_other_processes_by_name(accurate):
    sent = pickle.dumps(accurate.second_pass)
    assert len(sent) < 100_000
    assert pickle.loads(sent).model == TINY


def test_a_folder_will_do_if_it_is_whole(tmp_path, stock, accurate):
    tokenizer, network = stock
    with pytest.raises(FstlmError, match=r"cannot read .* as a masked language model"):
        fstlm.MaskedPass(tmp_path)
    network.base_model.save_pretrained(tmp_path)
    with pytest.raises(FstlmError, match="no trained layer to fill masks"):
        fstlm.MaskedPass(tmp_path)
    network.save_pretrained(tmp_path)
    with pytest.raises(FstlmError, match="no tokenizer"):
        fstlm.MaskedPass(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert Corrector.english(masked_model=tmp_path).check(TEXT) == accurate.check(TEXT)


def test_with_no_network_and_no_copy_one_error_says_what_to_do(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    (error,) = cli("correct", "--accurate", stdin="teh", ok=False).stderr.splitlines()
    assert "roberta-base" in error and "--masked-model" in error
