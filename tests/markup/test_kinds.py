"""Each kind's prose, by example. `teh` marks a word that must stay, and `tehh` one to be mended."""

import pytest

from fstlm import FstlmError, markup
from tests.markup.judges import corrected

MARKDOWN = [
    "See [tehh guide](teh.md 'teh teh') and _tehh_ it, ![tehh cat](teh.png).",
    "tehh\n\n    Teh teh teh.\n\n```teh\nteh\n```\n",
    "- tehh\n\n    tehh again\n\n      teh\n",
    "+++\nteh = 1\n\nteh teh\n+++\ntehh",
    "---\ntitle: teh teh\n\nteh: 1\n---\ntehh",
    "{% teh foo %} tehh {{ teh | teh }} {{< teh a >}}",
    "{% highlight c %}\nteh\n\nteh\n{% endhighlight %}\ntehh",
    "$\\frac{dy}{dx} = teh + bx$ tehh\n\n$$\nteh\n$$\n\n\\( teh \\) costs $5 tehh $6",
    "teh*teh*teh, **t**eh, [t]teh, teh[s], `x`teh tehh",
    "[teh] and [teh][] and [tehh][teh]\n\n[teh]: https://x.org 'teh'",
    "[a][teh] and [[teh]] and [tehh]",
    "[teh]\n\n[the]: https://x.org",
    "# Teh teh\n\n# Other tehh\n\n[tehh](#teh-teh)",
    "# Caf&eacute; 1.2: teh\n\n[tehh](#cafe-1.2-teh)",
    "# A teh\n\n# A the\n\n[x](#a-the)",
    "teh\n===\n\n<a href='page.md#teh-1'>tehh</a>",
    "| tehh | b |\n|---|---|\n| `teh` | tehh \\| tehh |",
    "tehh[^teh]\n\n[^teh]: tehh note",
    "<div title='teh'>\ntehh <code>teh</code>\n</div>\n\n<kbd>teh</kbd> tehh <teh:teh>",
    "> <div\n> title='a teh'>tehh\n> </div>",
    "<div><pre>\nteh\n\n- teh\n\n*teh*\n</pre>\n</div>\n\ntehh",
    "<pre>\nteh\n\nteh\n</pre>\n\n<!-- teh -->\ntehh",
    "é 😀 `é teh` tehh&nbsp;tehh \\*tehh",
    "import Teh, { teh } from './x'\n\n:::teh\ntehh\n:::\n\n# tehh {#x}",
    "teh <!-- fstlm: ignore -->\ntehh",
    "<!-- fstlm: ignore-next-line -->\n\nteh\ntehh",
    "tehh\n\n<!-- fstlm: off -->\nteh\n\nteh\n<!-- fstlm: on -->\n\ntehh",
    "`<!-- fstlm: off -->` tehh\n```\n<!-- fstlm: off -->\n```\ntehh",
]
HTML = [
    '<a title="a > teh b">tehh</a> tehh&nbsp;end &amp; tehh',
    "<title>tehh</title><script>teh < teh</script><style>teh {}</style>tehh",
    "<pre><b>teh</b><pre>teh</pre>teh</pre>tehh<td>tehh</td><td>tehh</td>",
    "<b>t</b>eh teh<i>s</i> tehh&eacute; <code>x</code>teh tehh<br>tehh<sup>1</sup>",
    "<span translate='no'>teh <span>teh</span> teh</span> tehh <!-- teh -->",
    "<?php $a->b( teh ); ?> tehh {{ teh }} <% teh %>",
    "<p>teh <!-- fstlm: ignore -->\n<p>tehh <a href='teh teh",
]
XML = [
    "<?xml version='1.0'?><a k='teh'><b>tehh</b><c>tehh <![CDATA[ teh ]]> &teh; tehh</c></a>",
    "<para>tehh <x>teh</x>s <programlisting>teh</programlisting><code/> tehh</para>",
]
RST = [
    ".. seealso:: tehh\n   :class: teh\n\n   More tehh.\n\n   .. code:: teh\n\n      teh\n",
    ".. note:: tehh\n   tehh\n\n   tehh\n\n.. teh:: teh\n\n   teh\n\n.. teh teh\n",
    ".. function:: teh(teh)\n   :teh:\n\n   Does tehh.\n\n.. math::\n\n   teh\n",
    "Run tehh::\n\n  grep teh fiel | wc\n\ntehh\n\n>>> teh\nteh\n",
    "*tehh* **tehh** ``teh`` `teh` :func:`teh` teh_ `teh teh`_ |teh| [teh]_ teh\\ *s* tehh",
    ":ref:`tehh text <teh>` and `tehh page <http://x.org>`_\n\n.. _teh: http://teh\n",
    "A teh\n=====\n\nB tehh\n======\n\nSee `A teh`_.",
    ":param teh: tehh thing\n:type teh: teh or teh\n:teh: teh\n",
    "- tehh\n\n  1. tehh\n\ntehh : teh\n\ttehh\ttehh\n\n| tehh\n| tehh\n\n-x teh  tehh\n",
    ".. |a| replace:: teh\n.. [1] tehh\n.. include:: /no/such/file\n\ntehh",
    ".. glossary::\n\n   teh\n      tehh\n\n:term:`teh`",
    ".. fstlm: off\n\nteh\n\n.. fstlm: on\n\ntehh",
]
LATEX = [
    "\\begin{equation}\nteh\n\\end{equation} tehh $teh \\text{ $teh$ teh}$ \\[teh\\] $$teh$$ tehh",
    "We \\emph{tehh} it, see~\\ref{teh}, tehh\\cite[teh]{teh} \\texttt{teh} {\\tt teh} {\\bf tehh}",
    "\\usepackage{teh} teh \\title{\\emph{tehh}}\n\\begin{document}tehh\\end{document} teh",
    "\\section*[teh]{tehh}\\label{teh}tehh\\footnote{tehh} % teh\n\\unknown{teh} {teh} tehh",
    "\\verb|teh $ teh| tehh \\url{a%teh} tehh \\href{teh%}{tehh} \\lstinline!teh! 5\\% tehh",
    "\\begin{verbatim}\nteh $ {\n\\end{verbatim} tehh \\begin{own} teh \\end{own}",
    "\\newcommand\\x[1]{teh \\begin{itemize}}\\def\\y#1{teh}\\input teh\ntehh",
    "\\begin{tabular}{teh} tehh & tehh \\\\[teh] \\end{tabular}",
    "\\newtheorem{own}{teh}\\begin{own}tehh\\end{own}\\begin{itemize}\\item tehh\\end{itemize}",
    "teh\\'e \\\"{o}teh teh\\-teh teh%\nteh ``tehh'' \\LaTeX{} tehh\\ldots $unclosed teh\n\ntehh",
    "teh % fstlm: ignore\ntehh",
]
PYTHON = [
    "#!/bin/teh\nimport sys  # tehh end\nx = 'teh # teh'\nf(\n    '''teh teh'''\n)\n",
    '"""A tehh.\n\n>>> teh\nteh\n\nThen tehh ``teh teh`` or "teh"::\n\n    a teh\n"""\n',
    'def f(teh):\n    r"""Takes teh tehh.\\teh\n\n    :param x: tehh\n    """\n    "teh teh"\n',
    "# noqa: teh teh\n# pylint: disable teh\n# import teh\n# x = teh\n# print(teh)\n# tehh\n",
    'class A:\n    """Args:\n    teh (teh): tehh\n    """\n',
    "# /// script\n# a teh\n# ///\n# tehh\nx = (\n",
    "# teh  # fstlm: ignore\n# tehh\n",
]
OTHERS = [
    (
        "js",
        "/** A tehh\n * @param {teh} teh tehh\n * @example\n * teh teh\n */\nx('// teh') // tehh",
    ),
    ("js", "// eslint-disable teh\nx = `\n// teh\n` /* tehh */ /* tehh */"),
    ("c", "#include <teh.h>\n#if 0\nteh teh\n#endif\n/* tehh */"),
    ("rust", "/// A tehh\n/// ```\n/// a teh\n/// ```\nfn a() {}"),
    ("yaml", "# tehh end\na: teh teh # tehh\nb: |\n  # teh\nc: '# teh'\n"),
    ("toml", "a = 'teh # teh' # tehh\nb = '''\n# teh\n'''\n"),
    ("sh", "echo teh ${#x} # tehh\ncat <<E\n# teh\nE\n"),
    ("config", "# tehh end\nscipy\nx = a # teh\n"),
    ("text", 'He "teh" [sic], "teh big one" [sic], teh (sic) and tehh.'),
    ("text", "tehh `teh` [teh](teh) <a b='teh'>tehh</a> <b>t</b>eh **t**teh tehh[^1]\n```\nteh"),
    ("text", "teh fstlm: ignore\ntehh\nfstlm: off\nteh\nfstlm: on\ntehh `fstlm: off` tehh"),
]
EXAMPLES = [
    *(("markdown", text) for text in MARKDOWN),
    *(("html", text) for text in HTML),
    *(("xml", text) for text in XML),
    *(("rst", text) for text in RST),
    *(("latex", text) for text in LATEX),
    *(("python", text) for text in PYTHON),
    *OTHERS,
]


def mend(word):
    return word.replace("tehh", "the").replace("teh", "the").replace("Teh", "The")


@pytest.mark.parametrize(("kind", "text"), EXAMPLES)
def test_only_prose_is_corrected_however_the_file_was_saved(kind, text):
    old_mac = text if kind == "text" else text.replace("\n", "\r")
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n"), old_mac):
        assert corrected(saved, kind, mend) == saved.replace("tehh", "the")


@pytest.mark.parametrize(
    ("kind", "text", "prose"),
    [
        ("md", "> A *b* [c](d)\n> `e` f&amp;g\n- h\n- i", "A b c ￼ f&g | h | i"),
        ("html", "<p>A <b>b</b> <code>c</code> caf&eacute;<p>d", "A b ￼ café | d"),
        ("rst", "A *b* ``c``\nd\n\n- e", "A b ￼ d | e"),
        ("tex", "A \\emph{b} $c$~d\\section{e}f", "A b ￼ d | e | f"),
        ("py", "# A b\n# `c` d\nx = 1  # e", "A b ￼ d | e"),
    ],
)
def test_context_runs_across_inline_markup_but_not_across_blocks(kind, text, prose):
    (passage,) = markup.read(text, kind)
    paragraphs = [" ".join(found.split()) for found in passage.text.split("\n\n")]
    assert " | ".join(filter(None, paragraphs)) == prose


@pytest.mark.parametrize(
    ("kind", "text", "word", "expected"),
    [
        ("html", "r&eacute;summ&#233;", "résumé", "r&eacute;sum&#233;"),
        ("html", "x", "é & <", "&#233; &amp; &lt;"),
        ("markdown", "x", "a*b", "a\\*b"),
        ("rst", "x", "a_", "a\\_"),
        ("latex", "x", "R&D", "R\\&D"),
        ("c", "/* xx */", "*/", "/* xx */"),
        ("python", "'dont'", "don't", "'dont'"),
        ("python", '"dont"', "don't", '"don\'t"'),
        ("rst", "Instal\n======\n", "Install", "Instal\n======\n"),
        ("rst", "Instal\n=======\n", "Install", "Install\n=======\n"),
        ("rst", "+-----+\n| teh |\n+-----+\n", "the", "+-----+\n| the |\n+-----+\n"),
        ("rst", "+-----+\n| teh |\n+-----+\n", "then", "+-----+\n| teh |\n+-----+\n"),
    ],
)
def test_a_replacement_is_written_as_its_kind_needs_or_not_at_all(kind, text, word, expected):
    assert corrected(text, kind, lambda typed: word) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("the the", "the"), ("the *the*", "the *the*"), ("> the\n> the", "> the\n> the")],
)
def test_an_edit_of_several_words_never_spans_markup_or_lines(text, expected):
    (passage,) = markup.read(text, "markdown")
    start = passage.text.index("the")
    assert passage.corrected([(start, start + 7, "the")]) == expected


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.MD", "markdown"),
        ("a.rst.gz", "rst"),
        ("notes.txt", "text"),
        ("draft", "text"),
        ("a.unknown", "text"),
        ("requirements-dev.txt", "config"),
        ("requirements/extras/redis.txt", "config"),
        (".npmrc", "config"),
        ("CMakeLists.txt", "cmake"),
        ("Makefile", "make"),
        ("a.yml", "yaml"),
        ("a.go", "go"),
        ("a.ndjson", "jsonl"),
    ],
)
def test_the_name_picks_the_kind(name, kind):
    assert markup.kind_of(name) == kind


def test_a_script_is_known_by_its_first_line(tmp_path):
    (tmp_path / "run").write_text("#!/usr/bin/env python3\nimport sys\n")
    assert markup.kind_of(tmp_path / "run") == "python"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a", {"kind": "klingon"}, "unknown kind"),
        ("a", {"columns": ["a"]}, "only a table"),
        (b"a", {"kind": "md"}, "decode it"),
        ("a\udc80", {"kind": "md"}, "never decoded"),
        ("".join(" " * i + "a\n\n" for i in range(400)), {"kind": "rst"}, "too deeply"),
    ],
    ids=range(5),
)
def test_bad_input_is_refused(text, options, message):
    with pytest.raises(FstlmError, match=message):
        markup.read(text, **options)
