"""The ways in which a writer says that a spelling is meant: `[sic]`, and `fstlm:` comments."""

import re

from fstlm.markup.extract import Extract

SIGNS = ("fstlm:", "sic)", "SIC)")
"""With `[`, one of these is in any text that silences something."""

_COMMAND = re.compile(r"\bfstlm:[ \t]*(off|on|ignore-next-line|ignore)(?![\w-])")
_SIC = r"\s{0,9}[\[(][*_]?(?i:sic)!?[*_]?[\])]"
_AFTER_A_WORD = re.compile(r"[\"'”’».,;:!?*_]{0,5}" + _SIC)
_AFTER_A_QUOTATION = re.compile(r"[^\"“”«»]{0,200}(?<!\s)[\"”»][.,]?" + _SIC)


def precedes_sic(text: str, at: int) -> bool:
    """Whether `[sic]` follows the word that ends here, or the quotation that holds it."""
    return bool(_AFTER_A_WORD.match(text, at) or _AFTER_A_QUOTATION.match(text, at))


class Silencer:
    """Guards the lines and regions that comments name. It can follow a text through its pieces."""

    def __init__(self) -> None:
        self._off = False
        self._lines_left = 0

    @property
    def active(self) -> bool:
        """Whether an earlier piece silences the start of the next."""
        return self._off or self._lines_left > 0

    def silence(self, extract: Extract, comments: list[tuple[int, int]]) -> None:
        """Obey the comments at these (start, end) places of the extract's source, in order."""
        source, since = extract.source, 0
        if self._lines_left:
            self._guard_lines(extract, 0, self._lines_left)
        for start, end in comments if "fstlm:" in source else ():
            for match in _COMMAND.finditer(source, start, end):
                if match[1] == "off" and not self._off:
                    self._off, since = True, match.start()
                elif match[1] == "on" and self._off:
                    self._off = False
                    extract.guard(since, match.end())
                line = source.rfind("\n", 0, match.start()) + 1
                if match[1].startswith("ignore"):
                    self._guard_lines(extract, line, 1 if match[1] == "ignore" else 2)
                extract.guard(*match.span())
        if self._off:
            extract.guard(since, len(source))

    def _guard_lines(self, extract: Extract, start: int, count: int) -> None:
        """Blank lines do not count."""
        end = start
        while count and (found := extract.source.find("\n", end)) >= 0:
            end, count = found + 1, count - bool(extract.source[end:found].strip())
        extract.guard(start, len(extract.source) if count else end)
        self._lines_left = count
