import pytest

from fstlm.errors import FstlmError
from fstlm.fst.symbols import read_symbols, write_symbols

TABLE = {0: "<eps>", 1: "caf\u00e9", 2: "cafe\u0301", 5: "10\u00a0000", 6: "#", 9: "7"}


def test_symbols_keep_their_exact_characters_however_the_file_is_saved(tmp_path):
    path = tmp_path / "words.txt"
    write_symbols(path, TABLE)
    assert read_symbols(path) == TABLE
    text = path.read_text().replace(" ", "\t").replace("\n", " \r\n\r\n")
    path.write_bytes(("\ufeff" + text.rstrip()).encode())
    assert read_symbols(path) == TABLE


@pytest.mark.parametrize("line", ["b", "b c 2", "b -2", "b 2147483648", "b 1", "a 2"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "words.txt").write_text(f"a 1\n{line}\n")
    with pytest.raises(FstlmError, match=f"words.txt, line 2: .*{line}"):
        read_symbols(tmp_path / "words.txt")


def test_white_space_cannot_be_written(tmp_path):
    with pytest.raises(FstlmError, match="<space>"):
        write_symbols(tmp_path / "words.txt", ["<eps>", " "])
