"""What a recogniser's labels stand for: the blank, word boundaries, and text."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from fstlm import limits
from fstlm.errors import FstlmError

type LabelList = Iterable[str] | Mapping[str, int]
"""The label of each column, or the column of each label, as in a tokeniser's `get_vocab()`."""

BLANKS = ("<blank>", "<blk>", "<ctc_blank>", "<pad>", "[pad]", "", "<eps>", "<b>", "_")
"""Names of the blank, in either case. The first that a recogniser has is taken."""

_SPECIAL = re.compile(r"<.+>|\[.+\]")
_WORD_MARK = "▁"


class Labels(NamedTuple):
    names: list[str]
    """One for each column."""
    blank: int
    texts: list[str]
    """What each one spells. A word boundary is a space; the blank and special labels are empty."""

    @classmethod
    def of(cls, labels: LabelList, blank: int | None = None) -> Labels:
        """If `blank` is not given and no label has its name, it is one more column at the end."""
        names = _listed(labels)
        if blank is None:
            lowered = [name.lower() for name in names]
            # torchaudio calls its blank "-", which elsewhere is a hyphen.
            unnamed = 0 if names[0] == "-" else len(names)
            blank = next((lowered.index(name) for name in BLANKS if name in lowered), unnamed)
        limits.check_count("the blank's column", blank, 0, len(names))
        names += [BLANKS[0]] * (blank == len(names))
        marked = any(name.startswith(_WORD_MARK) for name in names)
        bar = {"|"} if not marked and " " not in names else set()
        continued = any(re.match(r"##\w", name) for name in names)

        def spelled(name: str) -> str:
            if name in bar or name.lower() == "<space>":
                return " "
            if _SPECIAL.fullmatch(name) or not name:
                return ""
            if continued:
                return name[2:] if name.startswith("##") else f" {name}"
            return re.sub(rf"[\s{_WORD_MARK}]+", " ", unicodedata.normalize("NFC", name))

        texts = [spelled(name) * (column != blank) for column, name in enumerate(names)]
        if not "".join(texts).strip():
            raise FstlmError(f"none of the labels {names!r:.80} spells anything; list them all")
        return cls(names, int(blank), texts)

    @property
    def has_boundaries(self) -> bool:
        return any(" " in text for text in self.texts)


def _listed(labels: LabelList) -> list[str]:
    if isinstance(labels, Mapping):
        if set(map(str, labels.values())) != set(map(str, range(len(labels)))):
            raise FstlmError(
                f"the labels must be numbered from 0 to {len(labels) - 1}, each once; "
                "pass the tokeniser's get_vocab(), or a list in the order of the columns"
            )
        labels = sorted(labels, key=labels.__getitem__)
    names = list(labels) if isinstance(labels, Iterable) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise FstlmError(f"the labels must be strings, one for each column, not {labels!r:.80}")
    return names
