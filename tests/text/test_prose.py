import random

import pytest

from fstlm.text import passages, prose
from fstlm.text.passages import Splitter


def correctable(text):
    scanned = prose.scan([text])
    words = scanned.tokens[scanned.tokens["kind"] == prose.WORD]
    return " ".join(scanned.text[start:end] for start, end, *_ in words.tolist())


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("Mr. Li paid 1,000.50. OK?", "mr li paid <num> . </s> ok ? </s>"),
        ("One\nline\n\nWe’re well-off", "one line </s> we're well off </s>"),
        ("# Title\nText\n- item\n- next", "title </s> text </s> item </s> next </s>"),
        ("see src/a.py, `x y` <b>now</b>", "see <unk> , <unk> now </s>"),
        (" \n", ""),
    ],
)
def test_what_the_language_model_sees(text, folded):
    assert " ".join(prose.scan([text]).folded.split()) == folded


@pytest.mark.parametrize(
    "fixed",
    [
        "https://a.org/teh",
        "www.teh.org",
        "jo@teh.org",
        "C:\\teh\\dir",
        "~/teh",
        ".tehrc",
        "--teh",
        "teh_var",
        "tehVar",
        "teh()",
        "std::teh",
        "$teh",
        "#teh",
        "12th",
        "caf&eacute;",
        "`teh teh`",
        "``teh ` teh``",
        "[teh teh](a b)",
        "![teh](x)",
        "[teh][teh]",
        '<a title="teh teh">',
        "<b>t</b>eh",
        "<code>teh teh</code>",
        "<!-- teh\n\nteh -->",
        "\n```py\nteh teh\n\nteh\n```\n",
        "\n  ~~~\nteh\n  ~~~\n",
        "\n\n    teh teh\n    teh\n\n",
        "\n[teh]: teh 'teh teh'\n",
        "exam-\nple",
        "x" * 65,
        "n-grams",
        "goin'",
    ],
)
def test_what_is_not_prose_cannot_be_corrected(fixed):
    assert correctable(f"before {fixed} after") == "before after"


@pytest.mark.parametrize(
    "text",
    [
        "**teh**",
        '("teh"),',
        "teh...",
        "teh—",
        "> teh",
        "\n\n    Teh.",
        "<p>teh</p>",
        "[teh]",
        "'teh'",
        "‘teh’",
        "2-teh",
    ],
)
def test_decorated_words_can_be(text):
    assert correctable(text).lower() == "teh"


def test_cuts_do_not_depend_on_how_text_arrives():
    rng = random.Random(0)
    pieces = ["word ", "end. ", "\n\n", "`a b` ", "x" * 9000, "\n```\n", "[a b](c) "]
    text = "".join(rng.choices(pieces, [200, 20, 2, 5, 0.05, 0.1, 5], k=40_000))
    whole, splitter, streamed = Splitter().finish(text), Splitter(), []
    for start in range(0, len(text), 777):
        streamed += splitter.feed(text[start : start + 777])
    assert streamed + splitter.finish() == whole
    assert "".join(passage.text for passage in whole) == text and len(whole) > 9
    assert max(len(passage.text) for passage in whole) < 2 * passages.PASSAGE_CHARS


@pytest.mark.parametrize(
    "long",
    ["```\n" + "teh teh\n\n" * 9000 + "```", "<pre>" + "teh " * 20_000 + "</pre>", "q" * 60_002],
)
def test_code_stays_code_across_cuts(long):
    found = Splitter().finish(f"before\n{long}\nafter")
    assert len(found) > 2
    assert " ".join(correctable(p.opening + p.text) for p in found).split() == ["before", "after"]
