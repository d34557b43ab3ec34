"""Keeping the links to a document's headings, whose anchors are made from their words."""

import html
import re
from collections.abc import Callable, Iterable
from functools import cache
from unicodedata import normalize
from urllib.parse import unquote

from fstlm.markup.extract import Extract

_FRAGMENT = re.compile(r"""#([^\s#"'`<>()\[\]]+)""")
_NUMBER = re.compile(r"[-_]\d+$")
# Destinations, tags and roles, which are in a heading's source but not in its anchor.
_NOT_SHOWN = re.compile(r"\]\([^()]*\)|\]\[[^\[\]]*\]|</?\w+(?: [^<>]*)?>|:[\w:]+:(?=`)")


def _anchors(heading: str) -> set[str]:
    """What the anchors that different sites give a heading have in common: letters and digits."""
    texts = (heading, html.unescape(_NOT_SHOWN.sub("", heading)))
    return {"".join(filter(str.isalnum, normalize("NFKD", text).lower())) for text in texts}


def keep_links(
    extract: Extract, targets: list[tuple[int, int]], names: Callable[[], Iterable[str]] = list
) -> None:
    """Let no edit rename a target that is linked to, or give another target its name.

    Args:
        targets: The (start, end) of each heading or term in the extract's source.
        names: Finds those that the source refers to, other than by `#fragment`.
    """
    source = extract.source

    @cache
    def linked_and_taken() -> tuple[set[str], set[str]]:
        """Worked out only if a heading is to change."""
        fragments = set(map(unquote, _FRAGMENT.findall(source)))
        # Headings with the same words are told apart by a number.
        cited = {*names(), *fragments, *(_NUMBER.sub("", fragment) for fragment in fragments)}
        linked = set[str]().union(*map(_anchors, cited))
        return linked, linked & set[str]().union(*(_anchors(source[a:b]) for a, b in targets))

    def keeps_links(before: str, after: str) -> bool:
        linked, taken = linked_and_taken()
        return linked.isdisjoint(_anchors(before)) and taken.isdisjoint(_anchors(after))

    for start, end in targets:
        extract.guard(start, end, keeps_links)
