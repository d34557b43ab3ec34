import math

import pynini
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fstlm import FstlmError, channels

TRAPS = [
    "[1]",
    "a]b[",
    "[BOS]",
    "back\\slash\\",
    "\\[",
    "🙂 👍🏽",
    "café",
    "cafe\u0301",
    "<space>",
    "",
]
texts = st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=8)


def cost_of(fst):
    return float(pynini.shortestpath(fst).paths().weight())


@pytest.mark.parametrize("text", TRAPS)
def test_text_stays_text(text):
    fst = channels.accept(text)
    assert [label for label in fst.paths().olabels() if label] == [*map(ord, text)]
    assert channels.best_text(fst) == text
    assert channels.best_text(pynini.accep(channels.escape(text), token_type="utf8")) == text


@given(texts, texts, st.floats(-5, 5))
def test_a_rewrite_takes_one_text_to_another(intended, typed, cost):
    result = channels.accept(intended) @ channels.rewrite(intended, typed, cost)
    assert channels.best_text(channels.with_symbols(result)) == typed
    assert cost_of(result) == pytest.approx(cost, abs=1e-4)


def test_any_of_takes_characters_strings_or_costs():
    assert sorted(channels.any_of("é[").paths(output_token_type="utf8").ostrings()) == ["[", "é"]
    priced = channels.any_of({"dear": 2.0, "cheap": 0.5})
    assert (channels.best_text(priced), cost_of(priced)) == ("cheap", 0.5)


def test_a_mapping_is_a_table_of_rewrites():
    assert channels.best_text(channels.accept("rn") @ channels.rewrites({"rn": "m"})) == "m"


def test_words_are_symbols_and_keep_their_names_in_a_file(tmp_path):
    table = channels.rewrite(["potato"], ["pomme", "de", "terre"])
    assert channels.best_text(channels.accept(["potato"]) @ table) == "pomme de terre"
    channels.with_symbols(table).write(tmp_path / "table.fst")
    back = pynini.Fst.read(tmp_path / "table.fst")
    assert back.string(back.output_symbols()) == channels.best_text(back) == "pomme de terre"


def test_bytes_are_refused_unless_marked_as_characters():
    with pytest.raises(FstlmError, match="token_type='utf8'"):
        channels.best_text(pynini.accep("é"))
    assert channels.best_text(channels.with_symbols(channels.accept("Ã©"))) == "Ã©"


@pytest.mark.parametrize(
    "rows",
    [
        [],
        ["rn"],
        [("a",)],
        [("a", "b", "1")],
        [("a", "b", math.nan)],
        [("a\0", "b")],
        [([""], "b")],
    ],
)
def test_bad_rows_are_refused(rows):
    with pytest.raises(FstlmError):
        channels.rewrites(rows)


def test_a_machine_without_a_best_path_has_no_text():
    with pytest.raises(FstlmError, match="no path"):
        channels.best_text(channels.accept("a") @ channels.accept("b"))
    with pytest.raises(FstlmError, match="negative"):
        channels.best_text(channels.accept("a", -1).closure())
