import math

import pynini
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm.channels import ContextRule, EditModel, Floors, any_of, cascade, keyboard, rewrite, union
from tests.channel.costs import cost

A_TO_B, B_TO_C = EditModel({("a", "b"): 1.0}), EditModel({("b", "c"): 2.0})


def test_edit_models_merge_and_choose_afresh_for_each_edit():
    assert cost(union(A_TO_B, B_TO_C), "ab", "bc") == 3
    weighted = union(A_TO_B, B_TO_C, weights=[3, 1])
    assert cost(weighted, "ab", "bc") == round(3 - math.log(3 / 4 * 1 / 4), 3)
    assert cost(weighted, "ab", "ab") == 0


def test_floors_are_weighted_too():
    merged = union(EditModel(floors=Floors(deletion=2)), A_TO_B, weights=[1, 1])
    assert cost(merged, "xy", "x") == round(2 + math.log(2), 3)


def test_other_unions_choose_once():
    either = union(A_TO_B, rewrite("ab", "zz", 0.5), weights=[1, 3])
    assert cost(either, "ab", "bb") == round(1 + math.log(4), 3)
    assert cost(either, "ab", "zz") == round(0.5 + math.log(4 / 3), 3)
    assert cost(either, "aba", "zzb") == math.inf


def test_a_cascade_runs_in_order():
    assert cost(cascade(A_TO_B, B_TO_C), "a", "c") == 3
    assert cost(cascade(B_TO_C, A_TO_B), "a", "c") == math.inf


def test_a_cascade_passes_on_letters_that_only_one_part_names():
    assert cost(cascade(EditModel({("a", "λ"): 1}), EditModel({("λ", "b"): 1})), "a", "b") == 2


def test_a_stock_cdrewrite_rule_joins_a_cascade():
    rule = pynini.cdrewrite(rewrite("b", "p"), "", "[EOS]", any_of("abcp").closure().optimize())
    assert cost(cascade(A_TO_B, rule), "bca", "bcp") == 1


@given(st.text("ab[", max_size=6))
def test_an_obligatory_rule_is_a_replacement(text):
    rule = ContextRule("[", "é]", left="a")
    assert cost(rule, text, text.replace("a[", "aé]")) == 0
    assert cost(rule, text, text) == (math.inf if "a[" in text else 0)


def test_an_optional_rule_has_a_cost_and_alternative_contexts():
    rule = ContextRule("c", "s", right=["e", "i"], cost=1.5)
    assert [cost(rule, "cecica", typed) for typed in ("cecica", "sesica", "cecisa")] == [
        0,
        3,
        math.inf,
    ]


def test_a_space_in_a_context_is_any_word_boundary():
    assert cost(ContextRule("h", "", left=" "), "hah hah", "ah ah") == 0
    assert cost(ContextRule("g", "'", left="in", right=" "), "singing ring", "singin' rin'") == 0


def test_a_combined_channel_corrects_running_text():
    lm = fstlm.train(["the door was open"], smoothing="witten-bell")
    channel = cascade(ContextRule("oo", "u", cost=1), fstlm.channels.ocr())
    assert fstlm.Corrector(lm, channel).correct("The dur vvas open!") == "The door was open!"


@pytest.mark.parametrize(
    "make",
    [
        union,
        cascade,
        lambda: union(A_TO_B, B_TO_C, weights=[1]),
        lambda: union(A_TO_B, B_TO_C, weights=[1, 0]),
        lambda: union(A_TO_B, B_TO_C, weights=[1, math.nan]),
        lambda: cascade(A_TO_B, "qwerty"),
        lambda: ContextRule("a", "b", cost=-1),
    ],
)
def test_bad_combinations_are_refused(make):
    with pytest.raises(fstlm.FstlmError):
        make()


def test_channels_too_large_to_compose_are_refused(monkeypatch):
    monkeypatch.setattr("fstlm.limits.EXPANDED_ARCS", 1000)
    with pytest.raises(fstlm.FstlmError, match="too large"):
        cascade(keyboard(), keyboard()).to_fst()
