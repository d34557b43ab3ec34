"""LaTeX. Prose is the text of the document, and the arguments of the commands that set text.

TeX has no fixed grammar, so whatever is not known to hold text is left alone: any other command
with the arguments beside it, and any other environment.
"""

import re
from contextlib import suppress

from pylatexenc.latexwalker import LatexToken, LatexWalker, LatexWalkerEndOfStream
from pylatexenc.macrospec import LatexContextDb

from fstlm.markup.extract import OPAQUE, PARAGRAPH, Extract
from fstlm.markup.silencing import Silencer


def _each[T](value: T, names: str) -> dict[str, T]:
    return dict.fromkeys(names.split(), value)


_COMMANDS = {
    # The arguments that are skipped, and what is read before and after the text that follows.
    **_each((0, ""), "emph textbf textit textsl textsc textrm textsf textup textmd textnormal"),
    **_each((0, ""), "underline uline mbox enquote alert hl bf it em sl sc rm sf - / @ protect"),
    **_each((0, ""), "bfseries itshape slshape scshape normalfont noindent indent centering"),
    **_each((0, ""), "tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge"),
    **_each((0, ""), "hyperref hline toprule midrule bottomrule"),
    **_each((1, ""), "href textcolor colorbox color hyperlink parbox label index vspace"),
    **_each((2, ""), "multicolumn multirow"),
    **_each((0, PARAGRAPH), "part chapter section subsection subsubsection paragraph subparagraph"),
    **_each((0, PARAGRAPH), "title subtitle caption footnote footnotetext marginpar thanks"),
    **_each((0, PARAGRAPH), "frametitle framesubtitle abstract item par maketitle newpage"),
}
_CHARACTERS = {
    **{sign: sign for sign in "&%$#_{}"},
    **dict.fromkeys(("\\", " ", "\n", ",", ";", "quad", "qquad", "newline"), " "),
    **_each("…", "ldots dots textellipsis"),
}
_LETTERS = _each(OPAQUE, "' ` \" ^ ~ = . c H k b d r u v t ss o O l L ae AE oe OE aa AA i j")
_ENVIRONMENT = re.compile(
    r"(?:document|abstract|itemize|enumerate|description|quote|quotation|verse|center|flushleft"
    r"|flushright|minipage|(?:sub|wrap)?figure|table|tabular[xy]?|longtable|multicols|frame|block"
    r"|columns?|letter|titlepage|appendi(?:x|ces)|acknowledge?ments?|acks|proof|theorem|lemma"
    r"|proposition|corollary|definition|remark|example|exercise|note|small|footnotesize)\*?"
)
_THEOREM = re.compile(r"\\newtheorem\*?\{([^{}]+)\}")
_DOCUMENT = re.compile(r"^[^%\n]*?\\begin\{document\}", re.MULTILINE)
_TEXT = re.compile(r"(?:[^\\{}$%&~`'#^_]|'(?!'))+")
_SIGNS = {"~": "\u00a0", "&": PARAGRAPH, "``": "“", "''": "”", "`": "‘"}
_NAME = re.compile(r"\s*\{([^{}]*)\}")
_BEFORE_GROUP = re.compile(r"[ \t]*(?:%[^\n]*)?\n?[ \t]*(?=\{)")
_OPTIONS = re.compile(r"\*?(?:<[^<>\s]{1,30}>)?(?:\[(?:[^\[\]{}]|\{[^{}]*\}){0,1000}\])*")
_IN_GROUP = re.compile(r"\\.|%[^\n]*|[{}]", re.DOTALL)
_IN_VERBATIM = re.compile(r"[{}]")
_NOT_MATHS_END = re.compile(r"[^\\$%\n]*")
# What these commands take is not in braces, or not only there.
_UNBRACED = {
    **_each(re.compile(r"\*?(?:\[[^\]]*\])?(?=[^{])(.).*?\1"), "verb Verb lstinline path url"),
    **_each(re.compile(r"(?:\[[^\]]*\])?\{\w+\}(?=[^{])(.).*?\1"), "mintinline mint"),
    **_each(re.compile(r"[^{]{0,200}"), "def gdef edef xdef newcommand renewcommand hbox vbox"),
    **_each(re.compile(r"[^{\n]*"), "input let vskip hskip kern font catcode hrule vrule"),
    **_each(re.compile(r"[^}]*?(?=\}|\n\n|\\(?:rm|normalfont)\b|\Z)"), "tt ttfamily"),
    "iffalse": re.compile(r"(?s:.*?)(?:\\(?:fi|else)\b|\Z)"),
    "makeatletter": re.compile(r"(?s:.*?)(?:\\makeatother\b|\Z)"),
}
_TAKE_ONE = frozenset(("texttt", "ref", "eqref", "cref", "autoref", "cite", "citep", "citet"))
_VERBATIM = frozenset(("url", "href", "path", "lstinline", "mintinline"))
_MATHS_ENDS = {"\\(": "\\)", "\\[": "\\]"}
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


class _Reader:
    """Each method takes a place in the source, and returns the place after what it has read."""

    def __init__(self, extract: Extract) -> None:
        self.extract, self.source = extract, extract.source
        self.comments: list[tuple[int, int]] = []
        self._walker = LatexWalker(self.source, latex_context=LatexContextDb())
        self._state = self._walker.make_parsing_state()
        self._theorems = set(_THEOREM.findall(self.source))
        self._groups: list[tuple[str, bool]] = []
        """What each open group ends with, and whether it is a heading or lies in one."""
        self._heading = -1
        self._body = match.end() if (match := _DOCUMENT.search(self.source)) else 0

    def _token(self, at: int) -> LatexToken:
        return self._walker.get_token(at, environments=False, parsing_state=self._state)

    def read(self) -> None:
        at, source = 0, self.source
        with suppress(LatexWalkerEndOfStream):
            while at < len(source):
                if not (text := _TEXT.match(source, at)):
                    at = self._markup(at)
                    continue
                # The preamble's only prose is the title.
                if at >= self._body or (self._groups and self._groups[-1][1]):
                    self.extract.keep(at, text.end())
                at = text.end()

    def _markup(self, at: int) -> int:
        token, extract = self._token(at), self.extract
        end = at + token.len
        if token.tok == "macro":
            return self._command(token.arg, at, end - len(token.post_space))
        if token.tok == "comment":
            self.comments.append((at, end))
        elif token.tok == "brace_open":
            inside = at == self._heading or (bool(self._groups) and self._groups[-1][1])
            self._groups.append((PARAGRAPH * (at == self._heading), inside))
        elif token.tok == "brace_close":
            if self._groups and (ending := self._groups.pop()[0]):
                extract.insert(at, ending)
        elif token.tok != "char":
            extract.insert(at, OPAQUE)
            return self._maths(end, _MATHS_ENDS.get(token.arg, token.arg))
        else:
            sign = two if (two := self.source[at : at + 2]) in _SIGNS else token.arg
            extract.insert(at, _SIGNS.get(sign, OPAQUE))
            return at + len(sign)
        return end

    def _maths(self, at: int, closer: str) -> int:
        """As in TeX, a formula that is never closed ends with its paragraph."""
        source = self.source
        while True:
            at = _NOT_MATHS_END.match(source, at).end()  # type: ignore[union-attr]
            if source.startswith(closer, at):
                return at + len(closer)
            if source.startswith("\n\n", at):
                return at
            if source.startswith("\n", at):
                at += 1
                continue
            token = self._token(at)
            at += token.len - len(token.post_space)
            if token.tok == "macro":
                at = self._arguments(at, options=False)  # \text{...} may hold a formula of its own.

    def _command(self, name: str, start: int, at: int) -> int:
        extract = self.extract
        if name in ("begin", "end") and (named := _NAME.match(self.source, at)):
            extract.insert(start, PARAGRAPH)
            if name == "begin":
                return self._environment(named[1], named.end())
            return len(self.source) if named[1] == "document" else named.end()
        if name in _CHARACTERS:
            extract.insert(start, _CHARACTERS[name])
            return self._arguments(at, 0) if name == "\\" else at
        if name in _COMMANDS:
            count, separator = _COMMANDS[name]
            at = self._arguments(at, count, verbatim=name in _VERBATIM)
            if separator:
                extract.insert(start, separator)
                group = _BEFORE_GROUP.match(self.source, at)
                self._heading = group.end() if group and name != "item" else -1
            return at
        if name in _LETTERS:
            extract.insert(start, OPAQUE)
            return at + (name.isalpha() and self.source.startswith(" ", at))
        extract.insert(start, " " + OPAQUE if name.startswith("cite") else OPAQUE)
        if name in _UNBRACED and (taken := _UNBRACED[name].match(self.source, at)):
            at = taken.end()
        return self._arguments(at, 1 if name in _TAKE_ONE else -1, verbatim=name in _VERBATIM)

    def _environment(self, name: str, at: int) -> int:
        if name in self._theorems or _ENVIRONMENT.fullmatch(name):
            return self._arguments(at)
        depth = 1
        for edge in re.compile(rf"\\(begin|end)\s*\{{{re.escape(name)}\}}").finditer(
            self.source, at
        ):
            if not (depth := depth + (1 if edge[1] == "begin" else -1)):
                return edge.end()
        return len(self.source)

    def _arguments(
        self, at: int, count: int = -1, *, options: bool = True, verbatim: bool = False
    ) -> int:
        """Skip so many arguments in braces, by default all, and the optional ones among them."""
        source = self.source
        while True:
            if options:
                at = _OPTIONS.match(source, at).end()  # type: ignore[union-attr]
            if not count or not (group := _BEFORE_GROUP.match(source, at)):
                return at
            at, count, depth = len(source), count - 1, 0
            for sign in (_IN_VERBATIM if verbatim else _IN_GROUP).finditer(source, group.end()):
                if not (depth := depth + (sign[0] == "{") - (sign[0] == "}")):
                    at = sign.end()
                    break


def read(source: Extract) -> Extract:
    extract = Extract(source, lambda text: text.translate(_ESCAPES))
    reader = _Reader(extract)
    reader.read()
    Silencer().silence(extract, reader.comments)
    return extract
