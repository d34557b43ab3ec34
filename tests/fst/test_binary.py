import random
import struct

import numpy as np
import pytest

from fstlm.errors import FstlmError
from fstlm.fst import binary, bridge
from fstlm.fst.machine import Machine

ARCS = [(1, 9, 0.5, 1), (0, 1, -1.25, 2), (9, 0, 3.0, 0)]
SYMBOLS = {0: "<eps>", 1: "é", 9: "two words"}


def sample():
    columns = map(np.array, zip(*ARCS, strict=True))
    return Machine.from_arcs(2, np.array([np.inf, 0.75, np.inf]), np.array([0, 0, 2]), *columns)


def assert_is_sample(machine):
    assert (machine.start, machine.first.tolist()) == (2, [0, 2, 2, 3])
    assert (machine.final.tolist(), machine.arcs.tolist()) == ([np.inf, 0.75, np.inf], ARCS)


@pytest.mark.parametrize("name", ["m.fst", "m.fst.gz"])
def test_round_trip_keeps_arcs_and_tables(tmp_path, name):
    binary.write(tmp_path / name, sample(), SYMBOLS, ["<eps>", "x"])
    machine, inputs, outputs = binary.read(tmp_path / name)
    assert_is_sample(machine)
    assert (inputs, outputs) == (SYMBOLS, {0: "<eps>", 1: "x"})


def test_pynini_sees_the_same_machine():
    pynini = pytest.importorskip("pynini")
    fst = bridge.to_pynini(sample(), SYMBOLS, SYMBOLS)
    arcs = [(a.ilabel, a.olabel, float(a.weight), a.nextstate) for s in (0, 2) for a in fst.arcs(s)]
    assert fst.verify() and arcs == ARCS and dict(fst.input_symbols()) == SYMBOLS
    assert_is_sample(bridge.from_pynini(fst))
    assert bridge.from_pynini(pynini.Fst()).start == -1


@pytest.mark.parametrize(
    "command",
    [
        ("fstconvert", "--fst_type=const"),
        ("fstconvert", "--fst_type=const", "--fst_align"),
        ("fstmap", "--map_type=to_log"),
    ],
)
def test_openfsts_other_layouts_whole_and_damaged(tmp_path, peer, command):
    binary.write(tmp_path / "m.fst", sample(), SYMBOLS, SYMBOLS)
    peer(*command, "m.fst", "other.fst")
    sound, rng = (tmp_path / "other.fst").read_bytes(), random.Random(0)
    assert_is_sample(binary.parse(sound, "it").machine)
    for size in range(len(sound)):
        with pytest.raises(FstlmError, match="cut short"):
            binary.parse(sound[:size], "it")
        data = bytearray(sound)
        data[size] = rng.randrange(256)
        try:
            machine = binary.parse(bytes(data), "it").machine
        except FstlmError:
            continue
        assert set(machine.arcs["target"]) <= set(range(len(machine.final)))


def test_other_arc_types_are_named(tmp_path, peer):
    binary.write(tmp_path / "m.fst", sample())
    peer("fstmap", "--map_type=to_log64", "m.fst", "other.fst")
    with pytest.raises(FstlmError, match=r"'log64' arcs.*fstmap"):
        binary.read(tmp_path / "other.fst")


def test_the_number_of_states_may_be_unknown_but_not_wrong():
    data = b"".join(binary.serialize(sample()))

    def claiming(states):
        return binary.parse(data[:50] + struct.pack("<q", states) + data[58:], "it").machine

    assert_is_sample(claiming(-1))
    for states in (2, 4, 2**60, -2):
        with pytest.raises(FstlmError, match="sizes disagree"):
            claiming(states)
