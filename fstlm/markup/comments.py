"""The prose in comments and docstrings, which also hold examples, old code and tools' directives.

No grammar says which is which, so a line that may be code is left alone.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fstlm.markup.extract import OPAQUE, PARAGRAPH, Extract, masked

_OPENING = re.compile(
    r"(?P<block>/\*[*!]?|<!--|\(\*+|\{-|--\[=*\[|#=|#\||<#)|(?://[/!]?|#+[:']?|--+|;+|%+|[!'\"](?=\s))"
)
_CLOSINGS = {"/*": "*/", "<!": "-->", "(*": "*)", "{-": "-}", "--": "]", "#=": "=#", "#|": "|#"}
_MARGIN = re.compile(r"[ \t]*(?:\*+(?=\s|$))?")
_SPACES = re.compile(r"[ \t]*")
_HARMLESS = re.compile(r"[\w ',.’-]*")

_DIRECTIVE = re.compile(
    r"""-\*-|!|\+build|\.\.[ ](?!(?:note|warning|seealso|tip)::)
      |[\w-]+:\S|[\w.-]+:[ ]*[\w\[\]=,.*/'"-]*$|\w+[ ]:[ ]
      |(?i:noqa|nosec|nolint|nosonar|copyright|\(c\)|spdx-|cspell|codespell|(?:end)?region\b)
      |(?:type|pragma|fmt|isort|pylint|pyright|mypy|ruff|flake8|vim?|coding|rubocop|fstlm):
      |(?:eslint|jshint|jslint|tslint|prettier|biome|istanbul|c8|v8|shellcheck|yamllint|hadolint
        |clang-format|globals?|exported|webpack\w+|sourceMappingURL|yaml-language-server)\b
      |:(?:r?type|vartype|meta|authors?|copyright|license)\b
      |@(?!(?:param|arg|argument|returns?|throws|prop|property|brief|description|desc|summary
        |deprecated|note|remarks|todo|file|fileoverview)\b)""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"""(?:[$%>][ ]|\.\.\.[ ]|[})\]]|-[ ]\S+$|--?\w
      |(?:import|from[ ]\S+[ ]import|const|def|elif|fi|esac|sudo|apt|apt-get|pip3?|npm|npx|git|cd
        |echo|curl|docker|chmod|mkdir|export|SELECT|INSERT|CREATE|RUN|FROM)\b
      |(?:return|raise|throw|yield|await|del|assert|use|using|package|include)[ ]\S+$
      |(?:class|if|for|while|with|try|except|else)\b[^,]*:$|[\w.\[\]-]+[ ]?[-+*/|:<>~]?=
      |[\w.]+\()
      |.*?(?:[{(\[\\]$|[)\]}\w];$(?<![ ]\w\w\w\w;)|[ ](?:=|==|===|!=|!==|=>|:=|\+=|&&|\|\|?)[ ])""",
    re.VERBOSE,
)
_HEAD = re.compile(
    r"""@(?:param|arg|argument|prop|property)\s+(?:\{.*\}\s+)?\S+\s*(?:-\s)?|@\w+\s*(?:\{.*\})?
      |:[^:`]+:(?=\s|$)|\*{0,2}[a-z_][\w.]*(?:[ ]\(.*?\))?:\s
      |\.\.[ ](?:note|warning|seealso|tip)::""",
    re.VERBOSE,
)
_OPENS_CODE = re.compile(
    r"(?:\.\. (?!(?:note|warning|seealso|tip|admonition|version\w+|deprecated)::)|.*::$"
    r"|(?i:usage|options|examples?):)"
)
_FENCES = {
    # What opens some lines of code, and what their last line matches.
    "```": "```",
    "~~~": "~~~",
    "<pre": "</pre",
    "<code>": "</code",
    "@code": "@endcode",
    "@example": "^@(?:param|returns?|throws|description)",
    ">>>": "^$",
    "/// script": "^///$",
    "BEGIN INIT INFO": "END INIT INFO",
}
_FENCE = re.compile("|".join(_FENCES))
_INLINE = re.compile(
    r"""(?::[\w:.-]+:)?(`+)(?:[^\n]|\n(?!\n)){1,300}?\1_*
      |<code>[^\n]*?</code>|</?[A-Za-z][^<>\n]{0,200}>|\{[^{}\n]{0,200}\}|%\(\w+\)\w
      |(?<!\w)(["'])[^\s"']{1,100}\2(?!\w)|\]\([^()\s]*\)|\\\S*
      |\#[ ]*(?:noqa|type:|pylint|pragma|nosec|fmt:|pyright|doctest:)[^\n]*""",
    re.VERBOSE,
)


class Line(NamedTuple):
    """A line of a comment, without its markers and the spaces around it."""

    start: int
    end: int
    indent: int


def escape(text: str) -> str | None:
    """A comment has no escapes, so anything that could end one is refused."""
    return text if _HARMLESS.fullmatch(text) and "--" not in text else None


def _after_spaces(source: str, start: int, end: int) -> int:
    return _SPACES.match(source, start, end).end()  # type: ignore[union-attr]


def _line(source: str, start: int, end: int) -> Line:
    first = _after_spaces(source, start, end)
    return Line(first, first + len(source[first:end].rstrip()), first - start)


def _extents(source: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for line in source[start:end].split("\n"):
        yield start, start + len(line)
        start += len(line) + 1


def docstring(source: str, start: int, end: int) -> list[Line]:
    """The lines between a string's quotes. The first counts as indented like the string."""
    first, *rest = (_line(source, *extent) for extent in _extents(source, start, end))
    margin = source.rfind("\n", 0, start) + 1
    return [first._replace(indent=_line(source, margin, start).indent), *rest]


def blocks(source: str, comments: Iterable[tuple[int, int]]) -> Iterator[list[Line]]:
    """The lines of each block comment, and of each run of line comments."""
    run: list[Line] = []
    for start, end in comments:
        while start < end and (
            opening := _OPENING.match(source, _after_spaces(source, start, end))
        ):
            if opening["block"]:
                closing = _CLOSINGS.get(opening[0][:2], "#>")
                stop = found if (found := source.find(closing, opening.end(), end)) >= 0 else end
                yield [
                    _line(source, _MARGIN.match(source, a, b).end(), b)  # type: ignore[union-attr]
                    if "*" in source[a:b].lstrip()[:1]
                    else _line(source, a, b)
                    for a, b in _extents(source, opening.end(), stop)
                ]
                start = stop + len(closing)
                continue
            stop = found if (found := source.find("\n", opening.end(), end)) >= 0 else end
            gap = source[run[-1].end : opening.start()] if run else ""
            if run and (gap.strip() or gap.count("\n") != 1):
                yield run
                run = []
            run.append(_line(source, opening.end(), stop))
            start = stop + 1
    if run:
        yield run


def _prose_lines(source: str, block: list[Line]) -> Iterator[Line | None]:
    """Each line of prose, without a head such as `:param x:`, and None where a paragraph ends."""
    fence, code_beyond, last_indent, after_blank = "", None, None, False
    for line in block:
        text = source[line.start : line.end]
        if fence:
            fence = "" if re.search(fence, text) else fence
        elif not text or (code_beyond is not None and line.indent > code_beyond):
            pass
        elif opened := _FENCE.match(text):
            fence = _FENCES[opened[0]]
            fence = "" if fence[0] != "^" and fence in text[opened.end() :] else fence
        elif after_blank and last_indent is not None and line.indent >= last_indent + 2:
            code_beyond = last_indent
        else:
            code_beyond = line.indent if _OPENS_CODE.match(text) else None
            last_indent, head = line.indent, _HEAD.match(text)
            start = line.start + (head.end() if head else 0)
            if not _DIRECTIVE.match(text) and not _CODE.match(source[start : line.end]):
                yield from [None] if head else []
                yield line._replace(start=start)
                after_blank = False
                continue
        after_blank = not text
        yield None
    yield None


def add_prose(extract: Extract, block: list[Line]) -> None:
    at, is_open = block[0].start, False
    for line in _prose_lines(extract.source, block):
        if is_open:
            extract.insert(at, "\n" if line else PARAGRAPH)
        if line:
            extract.keep(line.start, at := line.end)
        is_open = line is not None


def without_inline_code(extract: Extract) -> Extract:
    """Code in backticks, tags, placeholders, escapes and a quoted value become `OPAQUE`."""
    return masked(extract, [(*match.span(), OPAQUE) for match in _INLINE.finditer(extract.text)])
