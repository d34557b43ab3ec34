"""The tags of Jinja, Liquid, Hugo, Handlebars, ERB and PHP, and TeX's maths, in a page's prose.

They belong to programs that run before or after the page's own parser, which takes them for text.
"""

import re

from fstlm.markup.extract import OPAQUE, Extract, masked

_TAGS = re.compile(
    r"""
      \{%-?\s*(highlight|code|codeblock|raw|verbatim|math|mermaid)\b.{0,20000}?\{%-?\s*end\1\s*-?%\}
    | \{\{[<%]\s*(highlight|code|mermaid|katex)\b.{0,20000}?\{\{[<%]\s*/\s*\2\s*[>%]\}\}
    | \\begin\{([a-z]+\*?)\}.{0,5000}?\\end\{\3\}
    | \{%.{0,2000}?%\} | \{\{.{0,2000}?\}\} | \{\#[^\n]{0,500}?\#\} | \{[:#.][^{}\n]{0,200}\}
    | \$\$.{1,2000}?\$\$
    """,
    re.VERBOSE | re.DOTALL,
)
# A parser may have taken these apart, so they are looked for in the source.
_IN_SOURCE = re.compile(
    r"<\?(?:php|=).*?(?:\?>|\Z)|<%.{0,2000}?%>|\\\(.{1,500}?\\\)|\\\[\s.{1,2000}?\s\\\]", re.DOTALL
)


def without_tags(extract: Extract) -> Extract:
    """The prose of a finished extract, with `OPAQUE` for each tag."""
    source, text = extract.source, extract.text
    if any(sign in source for sign in ("<?", "<%", "\\(", "\\[")):
        for match in _IN_SOURCE.finditer(source):
            extract.guard(*match.span())
    if "{" not in text and "$$" not in text:
        return extract
    return masked(extract, [(*match.span(), OPAQUE) for match in _TAGS.finditer(text)])
