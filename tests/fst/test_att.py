import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fstlm.fst import att
from fstlm.fst.machine import Machine


def chain(costs, start=0):
    """State i reads i and writes 1 on its way to state i + 1. The last one is final."""
    states = np.arange(len(costs))
    final = np.append(np.full(len(costs), np.inf), 0)
    return Machine.from_arcs(
        start, final, states, states, states * 0 + 1, np.array(costs), states + 1
    )


def test_the_start_is_state_0_and_each_side_has_its_own_table(tmp_path):
    att.write(tmp_path / "m.att", chain([0.5, -12], start=1), None, {1: "é", 70: "x"})
    lines = ["0\t2\t1\té\t-12.0000000", "1\t0\t0\té\t0.500000000", "2\t0"]
    assert (tmp_path / "m.att").read_text().splitlines() == lines


@given(st.lists(st.floats(width=32, allow_nan=False), min_size=1, max_size=50))
@example([1e-45, -3.4e38, np.inf, 0.1, 1000, 0.99999994, 9.999999e8])
def test_costs_read_back_to_the_same_float32(tmp_path_factory, costs):
    path = tmp_path_factory.mktemp("att") / "m.att"
    att.write(path, chain(costs))
    written = [line.split("\t")[-1] for line in path.read_text().splitlines()[:-1]]
    assert np.array(written, np.float32).tolist() == np.array(costs, np.float32).tolist()


def test_states_stay_in_order_across_blocks(tmp_path):
    att.write(tmp_path / "m.att", chain(np.ones(70_000), start=40_000))
    lines = (tmp_path / "m.att").read_text().splitlines()
    assert [int(line.split("\t")[0]) for line in lines] == list(range(70_001))
    assert (lines[0].split("\t")[2], lines[40_000].split("\t")[2]) == ("40000", "0")


def test_a_label_without_a_symbol_leaves_no_file(tmp_path):
    with pytest.raises(KeyError, match="no symbol"):
        att.write(tmp_path / "m.att", chain([1, 1, 1]), ["<eps>", "a"])
    assert not list(tmp_path.iterdir())
