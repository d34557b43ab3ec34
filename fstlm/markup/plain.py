"""Text of no known kind: strings, standard input and `.txt` files.

No parser fits such text, and it may be endless. So it is cut as it arrives, and only the
unmistakable forms of Markdown and HTML are kept out of its prose: code, links and tags. Cuts depend
on the text alone, so a stream and a string give one result.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from fstlm.markup import elements, silencing
from fstlm.markup.extract import OPAQUE, Extract, masked
from fstlm.markup.passages import LONGEST, PASSAGE_CHARS, Passage, find_break

# A block that is never closed runs to the end. Inline forms are bounded, so that stray
# brackets cannot make the search quadratic.
_MARKUP = re.compile(
    r"""
    (?:^|(?=[<`!\[]))(?:                                                 # where any of them starts
      ^(?P<fence>\ufeff?[ \t>]*(?:[-*+][ ]+|\d+[.)][ ]+)?(?P<bar>`{3,}+|~{3,}+)[^`\n]*(?:\n|\Z))
        (?s:.*?)(?:^[ \t>]*(?P=bar)[`~]*[ \t\r]*$|\Z)
    | (?P<element><(?P<name>(?i:pre|code|script|style|kbd|samp))(?:\s[^<>]*)?>)
        (?s:.*?)(?:</(?i:(?P=name))\s*>|\Z)
    | (?P<comment><!--)(?s:.*?)(?:-->|\Z)
    | \A\ufeff?---\r?\n(?=[\w-]+:)(?s:.*?)^---\r?$                       # front matter
    | \A\ufeff?\+\+\+\r?\n(?s:.*?)^\+\+\+\r?$
    | (?:(?<=\n\n)|(?<=\n\r\n))(?=[ ]{4}|\t)                             # indented code,
        (?![ \t]+(?:[-*+][ ]|\d+[.)][ ]|[A-Z"“][^\n=;{}]*[.!?"”]\r?$))   # not a list or a sentence
        (?:(?:[ ]{4}|\t)[^\n]*+(?:\n|\Z))++(?=[ \t\r]*(?:\n|\Z))
    | (?<!`)(?P<ticks>`++)(?:[^\n]|\n(?![ \t\r]*\n)){1,1000}?(?<!`)(?P=ticks)(?!`)
    | !?\[(?:[^\[\]]|\[[^\[\]]{0,500}\]){0,500}+\]                       # a link
        (?:\((?:[^()]|\([^()]{0,500}\)){0,2000}+\)|\[[^\[\]\n]{0,500}\])
    | ^[ ]{0,3}\[[^\]^\n]{1,500}\]:[^\n]*                                # a link's definition
    | (?P<footnote>\[\^[^\]\s]{1,500}\])
    | </?(?P<tag>[A-Za-z!?][A-Za-z0-9]*+)[^<>]{0,5000}+>
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_SIGNS = ("`", "<", "[", "*", "~~~", "\n    ", "\n\t", "---", "+++", *silencing.SIGNS)
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_INSIDE_A_TOKEN = "_"
_INDENTED = "\n\n\t_"


def not_plain(texts: Sequence[str]) -> list[int]:
    """The indexes, in order, of the texts that are long or may hold markup.

    Each other text is its own only passage, and takes any edit within a line as it is.
    """
    joined, found = "\0".join(texts), set[int]()
    signs = [sign for sign in _SIGNS if sign[-1] in joined and sign in joined]
    if signs or (len(joined) > LONGEST and max(map(len, texts)) > LONGEST):
        ends = list(accumulate([len(text) + 1 for text in texts]))
        found.update(index for index, text in enumerate(texts) if len(text) > LONGEST)
        for sign in signs:
            at = joined.find(sign)
            while at >= 0:
                found.add(index := bisect_right(ends, at))
                at = joined.find(sign, ends[index])
    return sorted(found)


def _stands_for(match: re.Match[str]) -> str:
    if match["footnote"]:
        return " "
    if not match["tag"]:
        return OPAQUE
    text, (start, end) = match.string, match.span()
    in_word = text[start - 1 : start].isalnum() and text[end : end + 1].isalnum()
    return "" if in_word or match["tag"].lower() in elements.INLINE else " "


def read(of: str | Extract, silencer: silencing.Silencer | None = None) -> Extract:
    """The prose of a whole text."""
    source = of if isinstance(of, str) else of.text
    found = list(_MARKUP.finditer(source))
    extract = masked(of, [(*match.span(), _stands_for(match)) for match in found])
    # Plain text has no comments of its own, so a command counts anywhere but in code.
    places = [match.span() for match in found if match["comment"]]
    places += [(start, end) for start, end, _ in extract.spans]
    (silencer or silencing.Silencer()).silence(extract, sorted(places))
    return extract


def _cut(opening: str, text: str) -> tuple[int, str]:
    """Where the first passage of a long text ends, and the opening of the next.

    The opening is read before the next passage, to put it inside the block or token that was cut.
    """
    found = find_break(text, 0)
    place = found or PASSAGE_CHARS
    for match in _MARKUP.finditer(opening + text) if has_sign(opening + text) else ():
        start, end = match.start() - len(opening), match.end() - len(opening)
        if start < place < end:
            reopened = match["fence"] or match["element"] or match["comment"] or ""
            if reopened or start <= 2:
                return place, reopened[: LONGEST - PASSAGE_CHARS] or _INDENTED
            return len(text[:start].rstrip()) or start, ""
    return place, "" if found else _INSIDE_A_TOKEN


class Splitter:
    """Takes documents in pieces, and gives their passages."""

    def __init__(self) -> None:
        self._opening = self._rest = ""
        self._silencer = silencing.Silencer()

    def _passage(self, source: str) -> Passage:
        if not (self._opening or self._silencer.active or has_sign(source)):
            return Passage(source, source)
        extract = read(self._opening + source, self._silencer)
        return Passage(source, extract.text, extract, 0, len(self._opening))

    def feed(self, text: str) -> list[Passage]:
        """The passages that more text could not change."""
        rest, done, passages = self._rest + text, 0, []
        while len(rest) - done > LONGEST:
            size, following = _cut(self._opening, rest[done : done + LONGEST])
            passages.append(self._passage(rest[done : done + size]))
            self._opening, done = following, done + size
        self._rest = rest[done:]
        return passages

    def finish(self, text: str = "") -> list[Passage]:
        """End a document with this text. Returns at least one passage."""
        if not self._rest and len(text) <= LONGEST:
            return [self._passage(text)]
        passages = [*self.feed(text), self._passage(self._rest)]
        self._opening = self._rest = ""
        return passages


def has_sign(text: str) -> bool:
    """Whether a text may hold markup."""
    # One search is quicker for a line, and a search for each sign for a page.
    return bool(_SIGN.search(text)) if len(text) < 200 else any(sign in text for sign in _SIGNS)


def stream(chunks: Iterable[str], lines: bool) -> Iterator[list[Passage]]:
    """Yield all that each chunk completes before asking for the next."""
    splitter = Splitter()
    for chunk in chunks:
        *ended, rest = chunk.split("\n") if lines else [chunk]
        complete = [passage for line in ended for passage in splitter.finish(line + "\n")]
        yield complete + splitter.feed(rest)
    yield splitter.finish()
