import subprocess
import sys

import pytest

import fstlm
from grammars import stock_pynini

WITHOUT_FSTLM = (
    "import runpy, sys; sys.modules['fstlm'] = None; del sys.argv[0]; "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


@pytest.fixture(scope="module")
def corrector():
    return fstlm.build(["It took a lot of effort.", "The café door was open.", "We lost it."] * 3)


@pytest.mark.parametrize("name", ["corrector.far", "folder"])
def test_a_sentence_is_corrected_without_fstlm(corrector, tmp_path, name):
    corrector.export(tmp_path / name)
    script = stock_pynini.__file__, tmp_path / name, "thecafe took a lott of effert"
    command = [sys.executable, "-c", WITHOUT_FSTLM, *script]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "the café took a lot of effort\n"


def test_a_letter_outside_the_alphabet_is_named(corrector, tmp_path):
    corrector.export(tmp_path)
    with pytest.raises(ValueError, match=r"'\[1\]'"):
        stock_pynini.correct(stock_pynini.read(tmp_path), "it [1]")
