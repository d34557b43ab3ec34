"""HTML and XML. Prose is the text outside code elements, with entities read as their characters."""

import html
import re
from html.parser import HTMLParser

from fstlm.markup import elements, templates
from fstlm.markup.extract import OPAQUE, PARAGRAPH, Extract
from fstlm.markup.silencing import Silencer

_ENTITY = re.compile(r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z][A-Za-z0-9]{0,31});?")
_VOID = frozenset(("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta"))
_CODE_CLASSES = frozenset(("highlight", "math", "notranslate", "sourceCode", "mermaid", "code"))
_MAY_MARK_CODE = re.compile("|".join(["translate", "spellcheck", *_CODE_CLASSES]))
_SIMPLE_TAG = re.compile(r"""<([a-z][a-z0-9]*)((?: +[a-z0-9-]+=(?:"[^"]*"|'[^']*'))*+) *(/?)>""")
_SIMPLE_END_TAG = re.compile(r"</([a-z][a-z0-9]*)>")
_TAG_START = re.compile(r"</?[A-Za-z]")
_RAW_TEXT = elements.CODE_BLOCKS | {"title"}
_TEXT_FOLLOWS = re.compile(r"[ \t]*[^\s<]")


class Elements(HTMLParser):
    """Adds the prose of some HTML to an extract. Open elements carry over from `read` to `read`.

    Attributes:
        comments: The (start, end) of each comment so far.
    """

    def __init__(self, extract: Extract) -> None:
        super().__init__()
        self.comments: list[tuple[int, int]] = []
        self._extract = extract
        self._code, self._depth = "", 0
        self._end = self._at = 0
        self._in_text = self._in_comment = self._after_text = False

    @property
    def in_code(self) -> bool:
        return self._depth > 0

    def read(self, start: int, markup: str) -> None:
        """Parse `markup`, which stands for the extract's source from `start` on."""
        self.reset()
        self._at, self._end = start, start + len(markup)
        self.feed(markup)
        self.close()

    def updatepos(self, i: int, j: int) -> int:
        """The parser calls this with the extent of each token, after the token's handler."""
        if i < j:
            start, self._at = self._at, self._end - len(self.rawdata) + j
            if self._in_text:
                self._add_text(start, self._at)
            elif self._in_comment:
                self.comments.append((start, self._at))
            self._in_text = self._in_comment = False
        return j

    def parse_starttag(self, i: int) -> int:
        """Most of the time would go on attributes, so they are parsed only if they may matter."""
        tag = _SIMPLE_TAG.match(self.rawdata, i)
        if tag is None or tag[1] in _RAW_TEXT or (tag[2] and _MAY_MARK_CODE.search(tag[2])):
            return super().parse_starttag(i)
        (self.handle_startendtag if tag[3] else self.handle_starttag)(tag[1], [])
        return tag.end()

    def parse_endtag(self, i: int) -> int:
        tag = _SIMPLE_END_TAG.match(self.rawdata, i)
        if tag is None or self.cdata_elem:
            return super().parse_endtag(i)
        self.handle_endtag(tag[1])
        return tag.end()

    def _add_text(self, start: int, end: int) -> None:
        extract = self._extract
        self._after_text = not extract.source[start:end].isspace()
        if not self._after_text:
            extract.decode(start, end, " ") if end - start == 1 else extract.insert(start, " ")
            return
        for entity in _ENTITY.finditer(extract.source, start, end):
            extract.keep(start, entity.start())
            if len(char := html.unescape(entity[0])) == 1:
                extract.decode(*entity.span(), char)
            elif entity[0].endswith(";") or char != entity[0]:
                extract.insert(entity.start(), OPAQUE)
            else:
                extract.keep(*entity.span())
            start = entity.end()
        extract.keep(start, end)

    def handle_data(self, data: str) -> None:
        # The parser hands over a malformed tag as if it were text.
        self._in_text = not self._depth and not _TAG_START.match(self._extract.source, self._at)

    def handle_comment(self, data: str) -> None:
        self._in_comment = True

    def handle_pi(self, data: str) -> None:
        self._extract.insert(self._at, OPAQUE if self._after_text else PARAGRAPH)

    unknown_decl = handle_pi

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._depth:
            self._depth += tag == self._code
        elif tag in elements.CODE or (attrs and tag not in _VOID and _marks_code(tag, attrs)):
            self._code, self._depth = tag, 1
            is_block = tag in elements.CODE_BLOCKS or tag in elements.BLOCKS
            self._extract.insert(self._at, PARAGRAPH if is_block else OPAQUE)
        else:
            self._separate(tag, self._after_text)

    def handle_endtag(self, tag: str) -> None:
        if self._depth:
            self._depth -= tag == self._code
        elif tag not in elements.INLINE:
            source = self._extract.source
            self._separate(tag, bool(_TEXT_FOLLOWS.match(source, source.find(">", self._at) + 1)))
        self._after_text = False

    def _separate(self, tag: str, beside_text: bool) -> None:
        """An unknown element is taken as inline if there is text just outside it."""
        if tag in elements.SPACING:
            self._extract.insert(self._at, " ")
        elif tag not in elements.INLINE and (tag in elements.BLOCKS or not beside_text):
            self._extract.insert(self._at, PARAGRAPH)
            self._after_text = False


def _marks_code(tag: str, attrs: list[tuple[str, str | None]]) -> bool:
    if tag in ("html", "body"):
        return False
    return any(
        (name, value) in (("translate", "no"), ("spellcheck", "false"))
        or (name == "class" and not _CODE_CLASSES.isdisjoint((value or "").split()))
        for name, value in attrs
    )


def read(source: Extract) -> Extract:
    # A page that is all ASCII may be served in any encoding.
    charset = "ascii" if source.text.isascii() else "utf-8"
    extract = Extract(
        source, lambda text: html.escape(text, False).encode(charset, "xmlcharrefreplace").decode()
    )
    parser = Elements(extract)
    parser.read(0, extract.source)
    Silencer().silence(extract, parser.comments)
    return templates.without_tags(extract)
