import pytest

from fstlm import markup
from fstlm.text import prose


def correctable(text):
    scanned = prose.scan([markup.read(text)[0].text])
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
    assert " ".join(prose.scan([markup.read(text)[0].text]).folded.split()) == folded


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
