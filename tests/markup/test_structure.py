"""After every word that may change has changed, another parser finds the same structure."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.markup import judges
from tests.markup.judges import corrected, garbled

WORDS = ["word", "Some text", "café", "it's", "one, two."]
INLINE = {
    "markdown": "*a b*|**bold**|un*believ*able|`x y`|[a link](u 't u')|[label]|[text][label]"
    "|<b>tag</b>|<code>x y</code>|&amp;|\\*|[up](#some-text)|![alt](a.png)|<http://a.b/c>|~~no~~",
    "html": "<b>bold</b>|<a title='a > b'>link</a>|<code>x <i>y</i></code>|&eacute;|&lt;|a&b"
    "|<br>|<!-- a b -->|< |<kbd>key</kbd>",
    "xml": "<e k='a b'>inner</e>|<code>x y</code>|&#233;|<![CDATA[a < b]]>|<e/>|<?pi a b?>",
    "rst": "*a b*|**bold**|``x y``|`Some text`_|label_|:math:`a b`|`a link <http://a.b>`__|\\*"
    "|un\\ *believ*\\ able",
    "latex": "\\emph{a b}|$x y$|\\ref{key}|\\cite{key}|\\texttt{x y}|\\%|{\\bf bold}|\\(x y\\)"
    "|\\href{url}{link}|\\LaTeX{}",
}
BLOCKS = {
    "markdown": "@|# @|# Some text|- @\n  @|> @\n> @|    @|```\n@\n```|[label]: url"
    "|<div>\n@\n</div>|a & b\n--- & ---\n@ & @|@\n===|1. @\n\n       code here",
    "html": "<p>@|<p>@\n@</p>|<pre>@</pre>|<script>a < b</script>|<ul><li>@</ul>",
    "xml": "<p>@</p>|<q a='b c'>@\n@</q>",
    "rst": "@\n@|Some text\n=========|Title here\n----------|- @\n  @|Code::\n\n  @|.. _label: url"
    "|.. note:: @\n\n   @|.. code:: text\n\n   @|.. remark here|:name: @ @|term\n  @|>>> @"
    "|=====  =====\ncells  here\nmore   cells\n=====  =====",
    "latex": "@\n@|\\section{@}\\label{key}|\\begin{equation}x y\\end{equation}|% @"
    "|\\begin{verbatim}@\\end{verbatim}|\\begin{itemize}\\item @\\end{itemize}",
    "python": "# @|name = '''\n# @ \n'''  # @|def f():\n    '''@\n\n    >>> @\n    '''"
    '|class A:\n    "@"\n    "@"|f(\n    """@"""\n)|def g():\n    \'plain words\'|x = 1  # noqa',
    "yaml": '# @|- key: @ # @|- "# @"|- >\n  @\n  # @',
    "toml": '# @|[[a]]\nkey = "# @" # @|[[b]]\nkey = """\n# @\n"""',
}
LIBRARIES = {"markdown": "markdown_it", "html": "html5lib", "rst": "docutils", "yaml": "yaml"}
END = {"xml": "<p>last</p>", "html": "<p>last"}


@st.composite
def documents(draw, kind):
    inline = st.sampled_from(WORDS + INLINE.get(kind, "more").split("|"))
    phrases = st.lists(inline, max_size=4).map(lambda found: " ".join(["So", *found]))
    blocks = draw(st.lists(st.sampled_from(BLOCKS[kind].split("|")), min_size=1, max_size=6))
    blocks.append(END.get(kind, "last" if kind in INLINE else "# last one"))
    first, *rest = "\n\n".join(blocks).replace(" & ", " | ").split("@")
    text = first + "".join(draw(phrases) + piece for piece in rest) + "\n"
    text = f"<doc>{text}</doc>" if kind == "xml" else text
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@pytest.mark.parametrize("kind", BLOCKS)
@given(data=st.data())
def test_only_prose_differs(kind, data):
    pytest.importorskip("html5lib")
    pytest.importorskip(LIBRARIES.get(kind, "pygments"))
    before, judge = data.draw(documents(kind)), getattr(judges, kind)
    after = corrected(before, kind, garbled)
    assert "last" in before and garbled("last") in after
    assert judge(after) == judge(before)


CELLS = st.lists(st.sampled_from([*WORDS, '"', ",", "\n", "\t", "\\", " ", "😀"])).map(" ".join)
ROWS = st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=4)


def changed(cell):
    return corrected(cell, "text", garbled)


@given(ROWS, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
def test_each_cell_of_a_table_is_corrected_as_it_would_be_alone(rows, separator, quoting):
    def written(rows):
        file = io.StringIO()
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([("a", "b", "c"), *rows])
        return file.getvalue()

    kind = "tsv" if separator == "\t" else "csv"
    after = corrected(written(rows), kind, garbled, columns=["b"])
    assert after == written([(a, changed(b), c) for a, b, c in rows])


@given(ROWS, st.booleans())
def test_each_value_of_json_lines_is_corrected_as_it_would_be_alone(rows, ascii_only):
    def written(rows):
        records = ({"a": {"b": a}, "b": b, "c": [c]} for a, b, c in rows)
        return "".join(json.dumps(record, ensure_ascii=ascii_only) + "\n" for record in records)

    after = corrected(written(rows), "jsonl", garbled, columns=["b"])
    assert after == written([(a, changed(b), c) for a, b, c in rows])
