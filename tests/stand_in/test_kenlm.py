"""`fstlm.kenlm`, against hand-worked numbers, KenLM itself, and pyctcdecode on each."""

import copy
import importlib
import math
import pickle
import sys
import weakref

import numpy as np
import pytest

import fstlm
from fstlm import kenlm
from tests.lm.formats.samples import TRIGRAM, sentences, trained

LINES = sentences(1, 40, words=44)
ODD_LINES = ["", " w1\tw2\nw3\v w4\r", "w1 </s> w2", "<unk> w1", "w1\xa0w2 é", "w1 w3 " * 1400]
ENDS = [(True, True), (True, False), (False, True), (False, False)]


@pytest.fixture
def model(tmp_path):
    (tmp_path / "m.arpa").write_text(TRIGRAM)
    return kenlm.Model(tmp_path / "m.arpa", kenlm.Config())


def walk(library, model, line, bos=True):
    """Each word's full score, and the state after it."""
    state, steps = library.State(), []
    (model.BeginSentenceWrite if bos else model.NullContextWrite)(state)
    for word in line.split():
        full = model.BaseFullScore(state, word, after := library.State())
        assert model.BaseScore(state, word, again := library.State()) == full.log_prob
        assert (again, hash(again)) == (after, hash(after))
        steps.append(((full.log_prob, full.ngram_length, full.oov), state := after))
    return steps


def test_hand_worked_scores(model):
    assert [model.score("a b", *ends) for ends in ENDS] == pytest.approx([-0.4, -0.25, -0.85, -0.7])
    assert model.perplexity(b"a b") == pytest.approx(10 ** (0.4 / 3))
    logp, orders, unknown = zip(*model.full_scores("a b x"), strict=True)
    assert logp == pytest.approx([-0.2, -0.05, -0.25 - 0.2 - 1.5, -0.7])
    assert (orders, unknown) == ((2, 3, 1, 1), (False, False, True, False))
    known = [word for word in ("a", b"b", "<s>", "<unk>", "x", "") if word in model]
    assert known == ["a", b"b", "<s>"]
    assert model.score("<s> a b", bos=False) == model.score("a b")


def test_states_merge_and_copy(model):
    (_, after_a), (_, after_ab), (_, empty) = walk(kenlm, model, "a b x")
    assert empty == kenlm.State() != after_a
    assert walk(kenlm, model, "b a b")[-1][1] == after_ab
    for state in (copy.copy(after_a), copy.deepcopy(after_a)):
        assert model.BaseScore(state, "b", state) == pytest.approx(-0.05)
        assert state == after_ab != after_a


def test_a_state_of_a_larger_model_is_refused(model):
    state = walk(kenlm, kenlm.Model(trained()), LINES[0])[-1][1]
    with pytest.raises(ValueError, match="another model"):
        model.BaseScore(state, "a", kenlm.State())


def test_base_score_takes_keywords_refuses_wrong_types_and_leaks_nothing(model):
    state, after, word = kenlm.State(), kenlm.State(), "".join(["un", "known"])
    assert model.BaseScore(state, out_state=after, word="a") == pytest.approx(-0.4)
    for wrong in [(state, b"a", after), (None, "a", after), (state, [], after), (state, "a"), ()]:
        with pytest.raises(TypeError):
            model.BaseScore(*wrong)
    with pytest.raises(AttributeError):
        model.BaseScore(state, "a", None)
    model = kenlm.Model(trained())
    score, words, owner = model.BaseScore, " ".join(LINES * 20).split(), weakref.ref(model)
    del model
    assert owner() is None
    references, blocks = [*map(sys.getrefcount, (state, word))], sys.getallocatedblocks()
    assert sum(score(state, each, state) + score(state, word, after) for each in words) < 0
    assert [*map(sys.getrefcount, (state, word))] == references
    assert sys.getallocatedblocks() < blocks + 50


def test_a_subclass_can_override_base_score():
    class Doubled(kenlm.Model):
        def BaseScore(self, *arguments):
            return 2 * super().BaseScore(*arguments)

    state, model = kenlm.State(), Doubled(trained())
    assert model.BaseScore(state, "w1", state) == 2 * model.score("w1", False, False)


def test_path_order_pickling_and_errors(model, tmp_path):
    assert (model.path, model.order) == (bytes(tmp_path / "m.arpa"), 3)
    assert repr(model) == "<Model from m.arpa>"
    assert pickle.loads(pickle.dumps(model)).score("b a") == model.score("b a")
    with pytest.raises(OSError, match=r"absent\.arpa"):
        kenlm.Model("absent.arpa")


def test_probability_zero_is_minus_99_as_in_kenlm(tmp_path):
    (tmp_path / "m.arpa").write_text(TRIGRAM.replace("-1.5", "-99"))
    assert kenlm.Model(tmp_path / "m.arpa").score("x") == pytest.approx(-0.5 - 99 - 0.7)


@pytest.mark.parametrize("name", ["m.fstlm", "m.arpa"])
def test_text_is_split_at_spaces_whatever_the_tokeniser(tmp_path, name):
    (lm := fstlm.train(["ab ba", "ba b"], 2, tokens="chars")).save(tmp_path / name)
    config = kenlm.Config()
    config.load_method = kenlm.LoadMethod.LAZY
    model = kenlm.Model(tmp_path / name, config)
    assert model.score("a b <space> b") == pytest.approx(lm.score("ab b"), abs=1e-4)


def test_other_kinds_of_model():
    for lm in (
        fstlm.train_classes(sentences(0, 50), 4),
        trained(1),
        trained().quantize(),
    ):
        model = kenlm.Model(lm)
        for line in LINES[:5]:
            steps = walk(kenlm, model, f"{line} </s>")
            assert sum(full[0] for full, _ in steps) == pytest.approx(lm.score(line), abs=1e-4)
            assert model.score(line) == pytest.approx(lm.score(line), abs=1e-4)


@pytest.mark.parametrize("order", [2, 3, 5])
def test_every_bit_agrees_with_kenlm(peer, tmp_path, order):
    real = pytest.importorskip("kenlm")
    lm = fstlm.prune(trained(order), threshold=1e-4)
    lm.save(tmp_path / "m.arpa")
    peer("build_binary", "m.arpa", "m.bin")
    theirs = real.Model(str(tmp_path / "m.arpa"))
    for name in ("m.arpa", "m.bin"):
        ours = kenlm.Model(str(tmp_path / name))
        for line in [*LINES, *ODD_LINES]:
            assert ours.perplexity(line) == theirs.perplexity(line)
            for ends in ENDS:
                assert ours.score(line, *ends) == theirs.score(line, *ends)
                assert [*ours.full_scores(line, *ends)] == [*theirs.full_scores(line, *ends)]
        for bos in (True, False):
            text = " </s> ".join(LINES)
            scores, states = zip(*walk(kenlm, ours, text, bos), strict=True)
            their_scores, their_states = zip(*walk(real, theirs, text, bos), strict=True)
            assert scores == their_scores
            assert [*map(states.index, states)] == [*map(their_states.index, their_states)]


def pyctcdecode_on(library, monkeypatch):
    """The package, imported afresh with `library` as its kenlm."""
    monkeypatch.setitem(sys.modules, "kenlm", library)
    for name in [name for name in sys.modules if name.startswith("pyctcdecode")]:
        monkeypatch.delitem(sys.modules, name)
    return importlib.import_module("pyctcdecode")


@pytest.mark.parametrize("name", ["m.arpa", "m.bin"])
def test_pyctcdecode_gives_identical_beams(peer, tmp_path, monkeypatch, name):
    real, labels = pytest.importorskip("kenlm"), ["", " ", "w", *"0123456789"]
    pytest.importorskip("pyctcdecode")
    trained(4).save(tmp_path / "m.arpa")
    peer("build_binary", "m.arpa", "m.bin")
    spoken = [labels.index(each) for letter in " ".join(LINES[:3]) for each in (letter, "")]
    noise = np.random.default_rng(0).normal(size=(len(spoken), len(labels)))
    logits, results = 5 * np.eye(len(labels))[spoken] + 1.5 * noise, []
    for library in (real, kenlm):
        module = pyctcdecode_on(library, monkeypatch)
        decoder = module.build_ctcdecoder(labels, str(tmp_path / name))
        beams = decoder.decode_beams(logits, beam_width=20)
        assert all(type(beam[1]) is library.State and math.isfinite(beam[4]) for beam in beams)
        results.append([(text, *rest) for text, _, *rest in beams])
    assert len(results[0]) > 1
    assert results[0] == results[1]
