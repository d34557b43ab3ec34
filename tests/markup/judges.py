"""Other parsers' view of a file, with its prose left out: what correcting must never change."""

import ast
import re
import tomllib

from fstlm import markup

# As in the real corrector, addresses and identifiers hold no words.
TOKEN = re.compile(r"\S*(?:://|\w[@_]\w|mailto:)\S*|(?P<word>[^\W\d_]+(?:['’][^\W\d_]+)*)")


def corrected(text, kind, fix, **options):
    """The text after a corrector that replaces each word with `fix(word)`."""
    passages = markup.read(text, kind, **options)
    assert "".join(passage.source for passage in passages) == text
    return "".join(
        passage.corrected((*m.span(), fix(m[0])) for m in TOKEN.finditer(passage.text) if m["word"])
        for passage in passages
    )


def garbled(word):
    """Longer, shorter, split or with an apostrophe, but never the same."""
    choices = ("z" + word[1:-1] + "q", word + "q", "q" + word[2:], word + "'q", word + " q")
    return choices[sum(map(ord, word)) % 5]


def html(text):
    import html5lib

    def walk(element, in_code):
        name = str(element.tag).rpartition("}")[2]
        in_code |= name in ("pre", "code", "script", "style", "kbd", "samp", "tt", "var", "svg")
        yield name, element.attrib, element.text if in_code or callable(element.tag) else None
        for child in element:
            yield from walk(child, in_code)
            yield child.tail if in_code else None

    return list(walk(html5lib.parse(text), False))


def xml(text):
    from xml.etree.ElementTree import fromstring

    return [(e.tag, e.attrib, e.tag == "code" and e.text) for e in fromstring(text).iter()]


def markdown(text):
    """The page's elements, and the heading that each link within it leads to."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = parser.render(text)
    headings = [re.sub("<.*?>", "", found) for found in re.findall(r"<h\d>(.*?)</h\d>", page)]
    anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    linked = [anchors.index(a) for a in re.findall(r'href="#(.*?)"', page) if a in anchors]
    return html(re.sub(r' alt="[^"]*"', "", page)), linked


def rst(text):
    """With docutils's whole reader, whose transforms report each link that is broken."""
    from docutils import core, nodes

    quiet = {"warning_stream": False, "halt_level": 5, "file_insertion_enabled": False}
    tree = core.publish_doctree(text, settings_overrides=quiet | {"syntax_highlight": "none"})
    fixed = (nodes.literal, nodes.literal_block, nodes.doctest_block, nodes.comment, nodes.math)

    def walk(node):
        if isinstance(node, nodes.system_message):
            # It quotes what docutils does not know, such as Sphinx's markup.
            if node["level"] > 1:
                yield node["level"]
        elif isinstance(node, nodes.Element):
            is_fixed = isinstance(node, (*fixed, nodes.math_block, nodes.field_name))
            yield node.tagname, node.get("refuri"), is_fixed and node.astext()
            for child in node.children:
                yield from walk(child)

    return list(walk(tree))


def latex(text):
    """With Pygments's lexer: commands, braces, maths, and the keys that commands take."""
    from pygments.lexers import TexLexer
    from pygments.token import Text

    keys = re.findall(r"\\(?:ref|label|cite|begin|end|url|href|texttt|usepackage)\{.*?\}", text)
    blocks = re.findall(r"(?s)\\begin\{(equation|verbatim)\}(.*?)\\end\{\1\}", text)
    return keys, blocks, [token for token in TexLexer().get_tokens(text) if token[0] is not Text]


def python(text):
    """The syntax tree, with only the examples of each docstring."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        documentable = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
        if isinstance(node, documentable) and (docstring := ast.get_docstring(node)) is not None:
            node.body[0].value.value = str(re.findall(r"(?m)^\s*>>>.*(?:\n *\S.*)*", docstring))
    return ast.dump(tree), re.findall(r"# *(?:noqa|type: ignore|pragma: no cover)", text)


def yaml(text):
    import yaml

    return list(yaml.safe_load_all(text))


def toml(text):
    return tomllib.loads(text)
