"""Source code and settings. Prose is in their comments, and in Python's docstrings."""

import io
import re
import tokenize
from itertools import accumulate
from typing import NamedTuple

from pygments import lexers
from pygments.token import Comment, Name, String, is_token_subtype

from fstlm.markup import comments
from fstlm.markup.extract import Extract
from fstlm.markup.silencing import Silencer

_NOT_COMMENTS = (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
_DEFINITIONS = ("def", "class", "async")
_NO_CODE = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)
_OPENING_QUOTES = re.compile(r"[rRuU]?(\"{3}|'{3}|\"|')")
_WHOLE_LINE = re.compile(r"^[ \t]*([#;](?!!).*)", re.MULTILINE)
_WORD = re.compile(r"[^\W\d]\w*")


class _Parts(NamedTuple):
    comments: list[tuple[int, int]]
    docstrings: list[tuple[int, int]]
    names: set[str]


def _lexed(source: str, language: str) -> _Parts:
    parts, at = _Parts([], [], set()), 0
    for _, kind, value in lexers.get_lexer_by_name(language).get_tokens_unprocessed(source + "\n"):
        start, at = at, at + len(value)
        if is_token_subtype(kind, Name):
            parts.names.update(_WORD.findall(value))
        elif (is_token_subtype(kind, Comment) and kind not in _NOT_COMMENTS) or kind is String.Doc:
            if not source.startswith(value.removesuffix("\n"), start):
                break  # The lexer has dropped some text, so no later place can be trusted.
            if parts.comments and parts.comments[-1][1] == start:
                start = parts.comments.pop()[0]
            parts.comments.append((start, min(at, len(source))))
    return parts


def _tokenized(source: str) -> _Parts:
    """Pygments takes any string at the start of a line for a docstring, so Python reads its own."""
    parts, starts = _Parts([], [], set()), [0, *accumulate(len(s) + 1 for s in source.split("\n"))]
    statement: list[tokenize.TokenInfo] = []
    documentable = True
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.NAME:
            parts.names.add(token.string)
        elif token.type == tokenize.COMMENT:
            start = starts[token.start[0] - 1] + token.start[1]
            parts.comments.append((start, start + len(token.string)))
        if token.type == tokenize.NEWLINE and statement:
            first = statement[0]
            if documentable and len(statement) == 1 and _OPENING_QUOTES.match(first.string):
                start = starts[first.start[0] - 1] + first.start[1]
                parts.docstrings.append((start, start + len(first.string)))
            documentable = first.string in _DEFINITIONS and statement[-1].string == ":"
            statement = []
        elif token.type not in _NO_CODE:
            statement.append(token)
    return parts


def _parts(source: str, language: str) -> _Parts:
    if language in ("config", "ini", "systemd", "properties"):
        # After a value, # may be part of it.
        names = set(_WORD.findall(_WHOLE_LINE.sub("", source)))
        return _Parts([match.span(1) for match in _WHOLE_LINE.finditer(source)], [], names)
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
    extract.names = parts.names
    Silencer().silence(extract, parts.comments)
    return comments.without_inline_code(extract)
