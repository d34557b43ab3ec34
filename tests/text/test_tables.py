import pytest

from fstlm.errors import FstlmError
from fstlm.text.tables import read_pairs, read_word_list


@pytest.mark.parametrize(
    "text",
    [
        "teh\tthe\ncafe\tcafé\n",
        "\ufeffteh\tthe \r\n\r\ncafe\tcafe\u0301",
        "teh,the\ncafe,café\n,\n",
        '"teh";"the"\n"cafe";"café"\n',
        "teh the\ncafe   café\n",
        "My slips\n\nTyped,Intended\nteh,the\ncafe,café\n",
        "My slips\t\nteh\tthe\ncafe\tcafé\n",
        "typed\nteh\tthe\ncafe\tcafé\n",
        "# a note\ncorrect\twrong\nthe\tteh\ncafé\tcafe\n",
    ],
)
def test_pairs_as_people_save_them(tmp_path, text):
    (tmp_path / "pairs").write_bytes(text.encode())
    assert read_pairs(tmp_path / "pairs") == [("teh", "the"), ("cafe", "café")]


def test_sentences_keep_their_commas_and_quotes(tmp_path):
    (tmp_path / "pairs").write_text('"No," he sed\t"No," he said\n')
    assert read_pairs(tmp_path / "pairs") == [('"No," he sed', '"No," he said')]


def test_a_bad_row_is_named(tmp_path):
    (tmp_path / "pairs").write_text("a\tb\nc\td\nalone\n")
    with pytest.raises(FstlmError, match="pairs, line 3: expected typed TAB intended"):
        read_pairs(tmp_path / "pairs")


def test_half_a_pair_is_refused(tmp_path):
    (tmp_path / "pairs").write_text("a\tb\nc\td\n\te\n")
    with pytest.raises(FstlmError, match="line 3: one side of the pair is empty"):
        read_pairs(tmp_path / "pairs")


def test_a_word_list_may_have_counts_phrases_and_pairs(tmp_path):
    (tmp_path / "words").write_text("word\nzorblat\t12\nNew York\nthx\tthanks\n")
    assert read_word_list(tmp_path / "words") == (
        ["word", "zorblat", "New York"],
        [("thx", "thanks")],
    )
