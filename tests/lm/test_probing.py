"""KenLM's binary files, as its own build_binary writes them."""

import gzip
import pickle
import struct

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fstlm
from tests.lm import contract
from tests.lm.formats.samples import TRIGRAM, arpa_text, backoff_score, sentences, strings, trained

LINES = sentences(1, 60, words=44)


@pytest.fixture
def built(peer, tmp_path):
    def build(arpa, *options):
        (tmp_path / "m.arpa").write_bytes(arpa if isinstance(arpa, bytes) else arpa.encode())
        peer("build_binary", *options, "m.arpa", "m.bin")
        return tmp_path / "m.bin"

    return build


@pytest.mark.parametrize(("order", "spread"), [(2, 1.5), (3, 1.001), (5, 2.7)])
def test_a_binary_is_the_model_that_it_was_built_from(built, tmp_path, order, spread):
    trained(order).save(tmp_path / "source.arpa")
    source = fstlm.load(tmp_path / "source.arpa")
    lm = fstlm.load(built((tmp_path / "source.arpa").read_text(), "-p", spread))
    assert (lm.order, lm.sizes) == (order, source.sizes)
    assert [*map(lm.word_scores, LINES)] == [*map(source.word_scores, LINES)]
    assert lm.predict("<s> w1", 1)[0].word == source.predict("<s> w1", 1)[0].word
    contract.assert_consistent(lm, LINES[:5])
    contract.assert_steps_as_it_scores(lm, LINES)


def test_hand_worked_scores_survive_saving_pickling_and_compression(built, tmp_path):
    lm = fstlm.load(path := built(TRIGRAM))
    (tmp_path / "m.bin.gz").write_bytes(gzip.compress(path.read_bytes()))
    saved, packed = contract.reloaded(lm, tmp_path / "m.fstlm"), fstlm.load(tmp_path / "m.bin.gz")
    for each in (lm, saved, packed, pickle.loads(pickle.dumps(lm))):
        assert each.score("a b") == pytest.approx(-0.2 - 0.05 - 0.15)
        assert each.score("x") == pytest.approx(-0.5 - 1.5 - 0.7)


def test_a_loaded_binary_outlives_a_copy_over_its_file(built):
    lm = fstlm.load(path := built(TRIGRAM))
    path.write_bytes(b"")  # As cp begins.
    assert lm.score("a b") == pytest.approx(-0.2 - 0.05 - 0.15)
    assert pickle.loads(pickle.dumps(lm)).score("x") == pytest.approx(-0.5 - 1.5 - 0.7)


def test_a_mapped_binary_travels_as_its_path(built):
    assert b"m.bin" in pickle.dumps(fstlm.load(built(TRIGRAM), mmap=True))


def test_info_describes_a_binary(built, cli):
    assert "KenLM's probing layout" in cli("info", built(TRIGRAM)).stdout


def test_a_model_without_unk_or_suffixes_and_with_its_markers_last(built):
    entries = {("a",): (-0.4, -0.3), ("b",): (-0.6, 0.1), ("</s>",): (-0.7, 0), ("<s>",): (-99, -1)}
    entries |= {("<s>", "a"): (-0.2, -0.1), ("b", "a"): (-1, 0), ("<s>", "a", "b"): (-0.05, 0)}
    lm = fstlm.load(built(arpa_text(entries), "-p", 3))
    for line in strings("abx", 3):
        assert lm.score(line) == pytest.approx(backoff_score(entries, line), abs=1e-4)


def test_words_in_another_encoding(built):
    path = built(TRIGRAM.replace("\ta", "\té").replace(" a", " é").encode("latin-1"))
    assert fstlm.load(path, encoding="latin-1").score("é b") == pytest.approx(-0.4)
    assert fstlm.load(path).score(r"\xe9 b") == pytest.approx(-0.4)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["trie"], "layout 'trie'"),
        (["-q", 8, "trie"], "layout 'quantized trie "),
        (["-a", 22, "trie"], "layout 'trie with array-compressed"),
        (["-q", 8, "-a", 22, "trie"], "layout 'quantized trie with array-compressed"),
        (["-v"], "without its words"),
    ],
)
def test_other_layouts_are_named(built, options, named):
    with pytest.raises(fstlm.FstlmError, match=f"m.bin is a KenLM binary .*{named}.*build_binary"):
        fstlm.load(built(TRIGRAM, *options))


def test_damage_is_named(built):
    whole = (path := built(TRIGRAM)).read_bytes()
    offsets, words = fstlm.load(path).tables.offsets.tolist(), whole.index(b"<unk>")
    full = struct.pack("<Qf", 7, -1) * ((words - offsets[2]) // 12)
    for at, patch, problem in [
        (34, b"incomplete\n", "did not finish"),
        (49, b"4", "format version 4"),
        (60, b"\x3f\x80\0\0", "big-endian"),
        (88, b"\xff", "header is wrong"),
        (92, struct.pack("<f", np.nan), "header is wrong"),
        (96, b"\1", "rest costs"),
        (116, b"\xff" * 8, "cut short"),
        (offsets[0], struct.pack("<f", np.nan), "1-grams is not a number"),
        (offsets[1], bytes(offsets[2] - offsets[1]), "table of 2-grams"),
        (offsets[2], full, "table of 3-grams"),  # A look-up would never end.
        (len(whole) - 2, b" ", "white space"),
    ]:
        path.write_bytes(whole[:at] + patch + whole[at + len(patch) :])
        with pytest.raises(fstlm.FstlmError, match=problem):
            fstlm.load(path)
    for size in range(34, len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(fstlm.FstlmError, match="KenLM binary"):
            fstlm.load(path)


def test_any_changed_byte_is_refused_or_harmless(built):
    whole = (path := built(TRIGRAM)).read_bytes()

    @settings(max_examples=200, suppress_health_check=[HealthCheck.too_slow])
    @given(st.integers(34, len(whole) - 1), st.integers(0, 255))
    def check(at, byte):
        path.unlink()
        path.write_bytes(whole[:at] + bytes([byte]) + whole[at + 1 :])
        try:
            lm = fstlm.load(path)
        except fstlm.FstlmError:
            return
        assert lm.tables.numbers.max() < lm.tables.buckets[0]
        assert not np.isnan(lm.score_batch(strings("abx", 3))).any()

    check()
