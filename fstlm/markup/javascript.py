"""Pygments's lexers for JavaScript and TypeScript, made to stride over code that holds no comment.

They try some thirty patterns for each token. A stride is one token for a run of code without a
slash or a backtick, which could start a comment, a regular expression or a template. It ends at a
mark after which the lexer's state is always the same, so every comment is found as before.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from pygments import lexers
from pygments.lexer import include
from pygments.token import Other

STRIDE = Other.Stride

STRING = re.compile(r""""(?:[^"\\\n]++|\\.){0,50}+"|'(?:[^'\\\n]++|\\.){0,50}+'""")

# Bounded, because a stride that finds no mark is tried again from the next token.
_PIECE = rf"""[^/`"'#<{{(\[;,]{{1,40}}+|<(?!!--)|{STRING.pattern}"""
_RUN = rf"(?:(?:{_PIECE}){{0,12}}+[{{(\[;,])++"


@cache
def _lexer(language: str) -> Any:
    rules = {"striding": [(_RUN, STRIDE, "slashstartsregex"), include("root")]}
    return type("Striding", (lexers.find_lexer_class_by_name(language),), {"tokens": rules})()


def tokens(source: str, language: str) -> Iterator[tuple[int, Any, str]]:
    """As a lexer's `get_tokens_unprocessed`, with tokens of the kind `STRIDE` among them."""
    return _lexer(language).get_tokens_unprocessed(source, stack=("striding",))
