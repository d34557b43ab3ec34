import random

import pytest

from fstlm import markup
from fstlm.markup.passages import LONGEST
from tests.markup.judges import corrected


def test_cuts_do_not_depend_on_how_text_arrives():
    rng = random.Random(0)
    pieces = ["word ", "end. ", "\n\n", "`a b` ", "x" * 9000, "\n```\n", "[a b](c) "]
    text = "".join(rng.choices(pieces, [200, 20, 2, 5, 0.05, 0.1, 5], k=40_000))
    chunks = (text[start : start + 777] for start in range(0, len(text), 777))
    whole, streamed = markup.read(text), [p for ready in markup.stream(chunks) for p in ready]
    assert [passage[:2] for passage in streamed] == [passage[:2] for passage in whole]
    assert "".join(passage.source for passage in whole) == text and len(whole) > 9
    assert max(len(passage.text) for passage in whole) <= LONGEST + 1


@pytest.mark.parametrize("kind", ["text", "markdown"])
@pytest.mark.parametrize(
    "long",
    [
        "```\n" + "teh teh\n\n" * 9000 + "```",
        "<pre>" + "teh " * 20_000 + "</pre>",
        "<!-- fstlm: off -->\n" + "teh ....... " * 3000 + "\n<!-- fstlm: on -->",
        "q" * 60_002,
    ],
    ids=["fence", "element", "silenced", "token"],
)
def test_what_is_not_prose_stays_so_across_cuts(long, kind):
    def shout(word):
        return word.upper() if len(word) < 64 else word

    assert corrected(f"before\n\n{long}\n\nafter", kind, shout) == f"BEFORE\n\n{long}\n\nAFTER"


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize("kind", ["text", "markdown", "html", "rst", "latex"])
def test_edits_are_placed_by_line_and_column_in_a_long_document(kind, lines):
    text = "\ufeffteh\r\n\r\n" + ("Fine é " * 30 + "and *teh* end.\r\n\r\n") * 300
    cursor, placed = markup.Cursor(), []
    passages = markup.read(text, kind, lines=lines)
    for passage in passages:
        found = [i for i in range(len(passage.text)) if passage.text.startswith("teh", i)]
        placed += cursor.read(passage, [(at, at + 3, "the") for at in found])
    assert len(passages) > (300 if lines else 2) and cursor.start == len(text)
    assert [(e.line, e.column) for e in placed] == [(1, 1), *((n, 216) for n in range(3, 603, 2))]
    assert {text[edit.start : edit.end] for edit in placed} == {"teh"}


def test_a_batch_is_sifted_for_the_texts_that_need_reading():
    texts = ["plain", "a `b`", "", "x" * 30_000, "teh (sic)", "a - b", "<b>[c]"]
    assert markup.not_plain(texts) == [1, 3, 4, 6]
    assert markup.not_plain(["plain", "text"]) == markup.not_plain([]) == []
