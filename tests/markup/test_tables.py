import pytest

from fstlm import FstlmError, markup
from tests.markup.judges import corrected


def mend(word):
    return word.replace("tehh", "the").replace("teh", "the")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("csv", 'id,teh,note\n1,teh,tehh\r\n"2","teh ""x"",y","a ""tehh""\ntehh"\n\n3\n4,,tehh'),
        ("csv", '\ufeff"Note ";teh\rtehh, tehh;teh\r=teh(1);teh\r'),
        ("csv", "sep=;\nA teh title\n\nteh;note\nteh;tehh `teh`\n"),
        ("tsv", 'teh\tnote\n"teh" he said\t"tehh" or 5" tehh\nteh\t"tehh\ntehh"\n'),
        ("jsonl", '{"teh": "teh", "note": "tehh\\ntehh \\u00e9 \\"tehh\\""}\n\n{"note": null}\n'),
        ("json", '[{"a": {"note": "teh"}, "note": ["tehh", {"b": "teh"}, "tehh"], "c": "{teh"}]'),
        ("csv", ""),
    ],
)
def test_only_the_column_changes(kind, text):
    assert corrected(text, kind, mend, columns=["note"]) == text.replace("tehh", "the")


def test_each_cell_is_a_passage_however_the_text_arrives():
    text = 'a,b,c\r\none,"two\r\nlines",three\r\n' * 2
    arrived = [p for ready in markup.stream(text, "csv", columns=["c", "b"]) for p in ready]
    assert "".join(passage.source for passage in arrived) == text
    assert [passage.text for passage in arrived if passage.text][:2] == ["two\r\nlines", "three"]


def test_a_nested_key_is_named_with_dots():
    text = '{"a": {"b": "teh"}, "b": "teh"}'
    assert corrected(text, "json", mend, columns=["a.b"]) == text.replace("teh", "the", 1)


def test_a_cell_without_quotes_never_gains_a_separator():
    text = 'a,b\nx,"x"\n'
    assert corrected(text, "csv", lambda word: "y,z", columns=["a", "b"]) == 'a,b\nx,"y,z"\n'


@pytest.mark.parametrize(
    ("kind", "text", "columns", "message"),
    [
        ("csv", "a\n", [], "--column"),
        ("json", "{}", [], "--column"),
        ("csv", "id;text\n", ["note"], "'note'; the header has id, text"),
        ("csv", 'a,b\n1,2\n1,"open\n', ["b"], "line 3: .* check its quotes"),
        ("csv", "a,b\n1,2,3\n", ["b"], "line 2: 3 cells"),
        ("jsonl", '{"a": 1}\n{"a": \n', ["a"], "line 2: this is not JSON"),
        ("jsonl", '{"a": 1}\n', ["b"], "no key is named 'b'; there are a"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused(kind, text, columns, message):
    with pytest.raises(FstlmError, match=message):
        markup.read(text, kind, columns=columns)
