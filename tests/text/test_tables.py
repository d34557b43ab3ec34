import pytest

from fstlm.errors import FstlmError, FstlmWarning
from fstlm.text.tables import read_pairs, read_personal_words, read_word_list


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


def test_personal_words_may_have_counts_phrases_and_pairs(tmp_path):
    (tmp_path / "words").write_text("word\nzorblat\t12\nNew York\nthx\tthanks\n")
    assert read_personal_words(tmp_path / "words") == (
        ["word", "zorblat", "New York"],
        [("thx", "thanks")],
    )


@pytest.mark.parametrize(
    "text",
    [
        'the\n,\n"\n#\n1,000\ncafé',
        '<eps> 0\r\nthe 1\r\n, 2\r\n\r\n" 3\r\n# 4\r\n1,000\t5\r\ncafe\u0301 6\r\n#0 7',
        '\ufeffMy words,\nword,count\nthe,9\n",",8\n"""",7\n,\n#,6\n"1,000",5\ncafé,4.5\n',
        '  1200 the\n   9 ,\n   8 "\n   7 #\n   6 1,000\n   5 café\n',
        'Word\tUses\tNote\n"the"\t1,200\tx\n,\t1e3\n"\t9\n#\t8\n1,000\t7\ncafé\t6\n',
        'sep=;\n# by hand\nthe;\n,;\n"""";\n#;\n1,000;\ncafé ;\n',
    ],
)
@pytest.mark.filterwarnings("error")
def test_any_token_can_be_in_a_word_list(tmp_path, text):
    (tmp_path / "words").write_bytes(text.encode())
    assert read_word_list(tmp_path / "words") == ["the", ",", '"', "#", "1,000", "café"]


def test_a_word_list_skips_a_few_phrases_and_refuses_prose(tmp_path):
    (tmp_path / "words").write_text("one\nNew York\ntwo\n")
    with pytest.warns(FstlmWarning, match="line 2: 'New York'"):
        assert read_word_list(tmp_path / "words") == ["one", "two"]
    (tmp_path / "words").write_text("The cat sat.\nSo did the dog.\nEnd\n")
    with pytest.raises(FstlmError, match=r"line 1: .* not one word"):
        read_word_list(tmp_path / "words")
