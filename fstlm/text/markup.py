"""The Markdown and HTML in a text: code, links and tags, which are not prose."""

import re
from collections.abc import Iterator

# A block that is never closed runs to the end. Inline forms are bounded, so that stray
# brackets cannot make the search quadratic.
_MARKUP = re.compile(
    r"""
      ^(?P<fence>\ufeff?[ \t>]*(?:[-*+][ ]+|\d+[.)][ ]+)?(?P<bar>`{3,}+|~{3,}+)[^`\n]*(?:\n|\Z))
        (?s:.*?)(?:^[ \t>]*(?P=bar)[`~]*[ \t\r]*$|\Z)
    | (?P<element><(?P<name>(?i:pre|code|script|style|kbd|samp))(?:\s[^<>]*)?>)
        (?s:.*?)(?:</(?i:(?P=name))\s*>|\Z)
    | (?P<comment><!--)(?s:.*?)(?:-->|\Z)
    | \A\ufeff?---\r?\n(?=[\w-]+:)(?s:.*?)^---\r?$                       # front matter
    | (?:(?<=\n\n)|(?<=\n\r\n))(?=[ ]{4}|\t)                             # indented code,
        (?![ \t]+(?:[-*+][ ]|\d+[.)][ ]|[A-Z"“][^\n=;{}]*[.!?"”]\r?$))   # not a list or a sentence
        (?:(?:[ ]{4}|\t)[^\n]*+(?:\n|\Z))++(?=[ \t\r]*(?:\n|\Z))
    | (?<!`)(?P<ticks>`++)(?:[^\n]|\n(?![ \t\r]*\n)){1,1000}?(?<!`)(?P=ticks)(?!`)
    | !?\[(?:[^\[\]]|\[[^\[\]]{0,500}\]){0,500}+\]                       # a link
        (?:\((?:[^()]|\([^()]{0,500}\)){0,2000}+\)|\[[^\[\]\n]{0,500}\])
    | ^[ ]{0,3}\[[^\]^\n]{1,500}\]:[^\n]*                                # a link's definition
    | \[\^[^\]\s]{1,500}\]
    | (?P<tag></?[A-Za-z!?][^<>]{0,5000}+>)
    """,
    re.VERBOSE | re.MULTILINE,
)
_SIGNS = ("`", "<", "[", "~~~", "\n    ", "\n\t", "---")


def may_occur(text: str) -> bool:
    """A quick test that spares most prose the search."""
    return any(sign in text for sign in _SIGNS)


def find(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yield (start, end, whether it is a tag). A tag takes no part in its sentence; the rest do."""
    if may_occur(text):
        for match in _MARKUP.finditer(text):
            yield *match.span(), match["tag"] is not None


def around(text: str, place: int) -> tuple[int, str]:
    """Where the markup that spans this place starts, or else the place, and its opening.

    The opening of a block is what makes the text after the place part of that block again.
    """
    if may_occur(text):
        for match in _MARKUP.finditer(text):
            if match.start() < place < match.end():
                return match.start(), match["fence"] or match["element"] or match["comment"] or ""
    return place, ""
