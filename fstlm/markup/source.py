"""Source code and settings. Prose is in their comments, and in Python's docstrings."""

import io
import re
import tokenize
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from pygments import lexers
from pygments.token import Comment, Name, String

from fstlm.markup import comments, javascript
from fstlm.markup.extract import Extract
from fstlm.markup.silencing import Silencer

_NOT_COMMENTS = (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
_DEFINITIONS = ("def", "class", "async")
_NO_CODE = (tokenize.NL, tokenize.INDENT, tokenize.DEDENT)
_OPENING_QUOTES = re.compile(r"[rRuU]?(\"{3}|'{3}|\"|')")
_WHOLE_LINE = re.compile(r"^[ \t]*([#;](?!!).*)", re.MULTILINE)


class _Parts(NamedTuple):
    comments: list[tuple[int, int]]
    docstrings: list[tuple[int, int]]
    code: list[str]
    """Pieces whose words are names."""


@cache
def _is_name(kind: Any) -> bool:
    return kind in Name


@cache
def _is_comment(kind: Any) -> bool:
    return (kind in Comment and kind not in _NOT_COMMENTS) or kind is String.Doc


def _lexed(source: str, language: str) -> _Parts:
    parts, at = _Parts([], [], []), 0
    if language in ("javascript", "typescript"):
        tokens = javascript.tokens(source + "\n", language)
    else:
        tokens = lexers.get_lexer_by_name(language).get_tokens_unprocessed(source + "\n")
    for _, kind, value in tokens:
        start, at = at, at + len(value)
        if kind is javascript.STRIDE:
            parts.code.append(javascript.STRING.sub(" ", value))
        elif _is_name(kind):
            parts.code.append(value)
        elif _is_comment(kind):
            if not source.startswith(value.removesuffix("\n"), start):
                break  # The lexer has dropped some text, so no later place can be trusted.
            if parts.comments and parts.comments[-1][1] == start:
                start = parts.comments.pop()[0]
            parts.comments.append((start, min(at, len(source))))
    return parts


def _tokenized(source: str) -> _Parts:
    """Pygments takes any string at the start of a line for a docstring, so Python reads its own."""
    parts, starts = _Parts([], [], []), [0, *accumulate(len(s) + 1 for s in source.split("\n"))]
    statement: list[tokenize.TokenInfo] = []
    documentable = True
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if (kind := token.type) == tokenize.NAME:
            parts.code.append(token.string)
            statement.append(token)
        elif kind == tokenize.COMMENT:
            start = starts[token.start[0] - 1] + token.start[1]
            parts.comments.append((start, start + len(token.string)))
        elif kind == tokenize.NEWLINE and statement:
            first = statement[0]
            if documentable and len(statement) == 1 and _OPENING_QUOTES.match(first.string):
                start = starts[first.start[0] - 1] + first.start[1]
                parts.docstrings.append((start, start + len(first.string)))
            documentable = first.string in _DEFINITIONS and statement[-1].string == ":"
            statement = []
        elif kind not in _NO_CODE:
            statement.append(token)
    return parts


def _parts(source: str, language: str) -> _Parts:
    if language in ("config", "ini", "systemd", "properties"):
        # After a value, # may be part of it.
        code = [_WHOLE_LINE.sub("", source)]
        return _Parts([match.span(1) for match in _WHOLE_LINE.finditer(source)], [], code)
    if language == "python":
        try:
            return _tokenized(source)
        except SyntaxError, tokenize.TokenError:
            pass  # Its comments can still be found.
    return _lexed(source, language)


def _keeps_quotes(before: str, after: str) -> bool:
    """Whether a string in apostrophes still ends where it did."""
    if before.endswith("'''"):
        return not after.endswith("''''")
    return before.count("'") == after.count("'")


def read(source: Extract, language: str) -> Extract:
    extract = Extract(source, comments.escape)
    text, parts = extract.source, _parts(extract.source, language)
    blocks = list(comments.blocks(text, parts.comments))
    for start, end in parts.docstrings:
        opening = _OPENING_QUOTES.match(text, start)
        assert opening is not None
        blocks.append(comments.docstring(text, opening.end(), end - len(opening[1])))
        if text[end - 1] == "'":
            extract.guard(start, end, _keeps_quotes)
    for block in sorted(blocks):
        comments.add_prose(extract, block)
    extract.code = parts.code
    Silencer().silence(extract, parts.comments)
    return comments.without_inline_code(extract)
