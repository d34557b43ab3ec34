"""A file saved by a release opens in every later one.

tests/fixtures/N holds a small file of each kind in format version N, and what each gave when it was
written. They are never made again; a new version gets a new folder.
"""

import json
from pathlib import Path

import pytest

import fstlm
from fstlm import store

FIXTURES = Path(__file__).parent / "fixtures"
EXPECTED = [
    pytest.param(path.parent / name, expected, id=f"{path.parent.name}/{name}")
    for path in sorted(FIXTURES.glob("*/expected.json"))
    for name, expected in json.loads(path.read_text("utf-8")).items()
]


def test_the_present_version_has_fixtures():
    assert (FIXTURES / str(store.VERSION) / "expected.json").exists()


@pytest.mark.parametrize(("path", "expected"), EXPECTED)
def test_a_released_file_gives_what_it_gave(path, expected):
    for module in expected.get("needs", ()):
        pytest.importorskip(module)
    if "counts" in expected:
        assert {ngram: fstlm.Counts.load(path)[ngram] for ngram in expected["counts"]} == expected[
            "counts"
        ]
        return
    if "scores" in expected:
        scores = fstlm.load(path).score_batch(expected["scores"])
        assert scores.tolist() == pytest.approx(list(expected["scores"].values()), abs=1e-4)
    for observed, intended in expected.get("rewrites", {}).items():
        assert fstlm.load(path).transduce(observed)[0].text == intended
    for typed, intended in expected.get("suggestions", {}).items():
        assert fstlm.Corrector.load(path).suggest(typed)[0] == intended
    for typed, intended in expected.get("corrections", {}).items():
        assert fstlm.Corrector.load(path).correct(typed) == intended
