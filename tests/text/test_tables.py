import pytest

from fstlm.errors import FstlmError, FstlmWarning
from fstlm.lm.classes.files import read_classes
from fstlm.text.personal_words import read_personal_words
from fstlm.text.tables import list_pairs, read_pairs
from fstlm.text.word_lists import read_word_list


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


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "Intended\tTyped\nbecause\tbecuase\nfriend\tfreind\n",
        "Correct spelling,As written\nbecause,becuase\nfriend,freind\n",
        "word\tmisspellings\nbecause\tbecuase\nfriend\tfreind\n",
        "id,fix,typo,remark\n1,because,becuase,a swap\n2,friend,freind\n",
    ],
)
def test_a_header_picks_the_columns_of_pairs(saved, text):
    pairs = [("becuase", "because"), ("freind", "friend")]
    assert read_pairs(saved(text)) == pairs
    assert read_personal_words(saved(text)) == ([], pairs)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("becuase,because,common slip\nfreind,friend,i before\n", "line 1: .* keep two columns"),
        ("becuase\tbecause\nfreind\tfriend\tseen twice\n", "line 2: .* keep two columns"),
        ("correct\tpupil\nbecause\tbecuase\n", "line 1: .* looks like a header"),
        ("because\t12\nfriend\t7\n", "holds numbers"),
    ],
)
def test_what_is_not_pairs_is_refused(saved, text, cause):
    with pytest.raises(FstlmError, match=cause):
        read_pairs(saved(text))


def test_given_pairs_are_checked():
    assert list_pairs({"fo": "of"}) == [("fo", "of")]
    for wrong in [("a", None), "ab", ("a", "b", "a remark"), float("nan")]:
        with pytest.raises(FstlmError, match="pair at index 1"):
            list_pairs([("fo", "of"), wrong])


@pytest.mark.parametrize(
    ("text", "words", "pairs"),
    [
        ("Vexlin, Orrow\nKip;Tarn;Ulm\n", ["Vexlin", "Orrow", "Kip", "Tarn", "Ulm"], []),
        ("Term\tMeaning\nspool\ta queue, on disk\nfork\tforks\n", ["spool", "fork"], []),
        ("word,count\nspool,3\nfork,4\nTotal,7\n", ["spool", "fork"], []),
        ("adn->and\nbtw => by the way\nu → you\n", [], ["adn", "btw", "u"]),
        ("typed\tintended\nbtw\tby the way\n=Kip\n", ["=Kip"], ["btw"]),
        ("adn\tand\nalot\ta lot\nHong Kong\n", ["Hong Kong"], ["adn", "alot"]),
    ],
)
def test_only_a_clear_line_is_a_replacement(saved, text, words, pairs):
    found = read_personal_words(saved(text))
    assert (found.words, [typed for typed, _ in found.pairs]) == (words, pairs)


@pytest.mark.parametrize(
    "line",
    [
        "spool\ta queue on disk",
        "DNS\tdomain name system",
        "Vexlin\tOrrow",
        "adn,and",
        "adn = and",
        "adn and",
        "| adn | and |",
        "adn->and, an,",
    ],
)
def test_an_unclear_line_is_refused(saved, line):
    with pytest.raises(FstlmError, match=r"line 2: .* -> "):
        read_personal_words(saved(f"Kip\n{line}\n"))


def test_a_word_needs_no_count(saved):
    assert read_word_list(saved("```tsv\nword\tn\nred\tNaN\nhen\t7\n```\n")) == ["red", "hen"]


def test_a_total_is_no_word_but_the_word_total_is(saved):
    assert read_word_list(saved("red\t1,200\nhen\t7\nTotal\t1,207\n")) == ["red", "hen"]
    assert read_word_list(saved("red\t9\nhen\t7\nTotal\t3\n")) == ["red", "hen", "Total"]


AFFIXES = """SET ISO8859-1
NEEDAFFIX !
FORBIDDENWORD *
PFX U Y 1
PFX U 0 un .
SFX S Y 2
SFX S y ies [^aeiou]y
SFX S 0 s [^y]
SFX R N 1
SFX R 0 er/S .
"""


def test_a_hunspell_dictionary_is_inflected(saved):
    hunspell = pytest.importorskip("spylls.hunspell")
    path = saved("5\ntidy/US\nlock/UR\ncafé/S\nscissor/S!\nuntidies/*\n".encode("latin1"), "x.dic")
    with pytest.raises(FstlmError, match=r"not utf-8|aff beside"):
        read_word_list(path)
    saved(AFFIXES, "x.aff")
    words = read_word_list(path)
    assert " ".join(words) == "tidy tidies untidy lock locker lockers unlock café cafés scissors"
    assert all(map(hunspell.Dictionary.from_files(str(path)[:-4]).lookup, words))


def test_hunspell_flags_are_never_taken_as_letters(saved):
    with pytest.raises(FstlmError, match=r"put its NAME\.aff beside it"):
        read_word_list(saved("2\ntidy/US\nlock/UR\n", "renamed.txt"))
    assert read_word_list(saved("2\ntidy\nlock\n", "plain.dic")) == ["tidy", "lock"]


@pytest.mark.parametrize("text", ["", "\n# none yet\n", "typed\tintended\n"])
def test_a_file_without_pairs_is_refused(tmp_path, text):
    (tmp_path / "pairs").write_text(text)
    with pytest.raises(FstlmError, match="pairs has no pairs"):
        read_pairs(tmp_path / "pairs")


@pytest.mark.parametrize("separator", "\t;,")
def test_a_quoted_cell_may_span_lines(tmp_path, separator):
    text = 'term|definition\nfstlm|"A ""toolkit"", where\r\n\nteh -> the\n"\nNumba|A compiler\n'
    (tmp_path / "words").write_text(text.replace("|", separator))
    assert read_personal_words(tmp_path / "words") == (["fstlm", "Numba"], [])


def test_stray_quotes_join_no_lines(tmp_path):
    (tmp_path / "words").write_text('5" floppy\nfstlm\n3" floppy\n')
    assert "fstlm" in read_personal_words(tmp_path / "words").words


def test_a_header_picks_the_columns_of_a_wider_table(tmp_path):
    (tmp_path / "classes").write_text("Id,Class,Word,Remarks\n1,pet,cat,\n2,pest,rat,seen twice\n")
    assert read_classes(tmp_path / "classes") == {"cat": "pet", "rat": "pest"}
