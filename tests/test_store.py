import json
import random

import numpy as np
import pytest

import fstlm
from fstlm import store
from fstlm.errors import FstlmError
from fstlm.store import Part


@pytest.fixture
def saved(tmp_path):
    inner = Part("inner", {"n": 2}, {"grid": np.arange(6, dtype=np.float16).reshape(2, 3)})
    arrays = {"bytes": np.arange(3, dtype=np.uint8), "wide": np.array([2**40]), "none": np.ones(0)}
    store.save(tmp_path / "m.fstlm", Part("outer", {"name": "é"}, arrays, {"child": inner}))
    return tmp_path / "m.fstlm"


def test_nested_parts_come_back_mapped_and_aligned(saved):
    with store.opened(saved) as root:
        grid = root.parts["child"].arrays["grid"]
    assert (root.kind, root.settings) == ("outer", {"name": "é"})
    assert {name: array.tolist() for name, array in root.arrays.items()} == {
        "bytes": [0, 1, 2],
        "wide": [2**40],
        "none": [],
    }
    assert grid.dtype == np.float16 and grid.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert grid.flags.aligned and not grid.flags.writeable and not grid.flags.owndata


def test_safetensors_reads_the_file(saved):
    arrays = pytest.importorskip("safetensors.numpy").load_file(saved)
    assert arrays["child/grid"].shape == (2, 3) and arrays["wide"][0] == 2**40


def test_every_changed_byte_is_noticed(saved):
    data = saved.read_bytes()
    for place in range(len(data)):
        saved.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        with pytest.raises(FstlmError, match=r"m\.fstlm"), store.opened(saved):
            pass


def test_every_cut_and_any_addition_is_noticed(saved):
    data = saved.read_bytes()
    for damaged in [*(data[:size] for size in range(len(data))), data + b"\0"]:
        saved.write_bytes(damaged)
        with pytest.raises(FstlmError, match=r"m\.fstlm"), store.opened(saved):
            pass


def test_a_newer_version_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store, "VERSION", store.VERSION + 1)
        store.save(tmp_path / "new.fstlm", Part("backoff"))
    with pytest.raises(FstlmError, match=r"new\.fstlm has format version .* upgrade"):
        fstlm.load(tmp_path / "new.fstlm")


def test_a_foreign_file_is_refused(tmp_path):
    (tmp_path / "a.fstlm").write_text(json.dumps({"not": "a model"}))
    with pytest.raises(FstlmError, match="not an fstlm model file"):
        fstlm.Corrector.load(tmp_path / "a.fstlm")


def test_saving_over_a_mapped_model_leaves_its_readers_alone(tmp_path):
    fstlm.train(["red fox", "red hen"]).save(tmp_path / "m.fstlm")
    reader = fstlm.load(tmp_path / "m.fstlm")
    before = reader.score("red fox")
    fstlm.train(["blue whale sings loudly"] * 9).save(tmp_path / "m.fstlm")
    assert reader.score("red fox") == before != fstlm.load(tmp_path / "m.fstlm").score("red fox")


def every_array(part):
    yield from ((part, name) for name, array in part.arrays.items() if array.size)
    for child in part.parts.values():
        yield from every_array(child)


def test_wrong_arrays_under_a_right_checksum_give_an_error_or_a_working_corrector(tmp_path):
    fstlm.build(["the red fox ran to the red hen", "a hen ran"] * 2).save(tmp_path / "good.fstlm")
    rng, refused = random.Random(0), 0
    for _ in range(150):
        with store.opened(tmp_path / "good.fstlm") as root:
            part, name = rng.choice(list(every_array(root)))
        part.arrays[name] = part.arrays[name].copy()
        raw = part.arrays[name].reshape(-1).view(np.uint8)
        raw[rng.randrange(len(raw))] = rng.choice([0, 1, 127, 255])
        store.save(tmp_path / "bad.fstlm", root)
        try:
            assert isinstance(
                fstlm.Corrector.load(tmp_path / "bad.fstlm").correct("teh red fx"), str
            )
        except FstlmError:
            refused += 1
    assert 10 < refused < 150
