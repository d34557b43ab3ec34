"""Back-off models in the formats of other toolkits."""

from fstlm.errors import FstlmError, check_choice
from fstlm.files import StrPath, suffix

LABELLED_FORMATS = ("openfst", "kaldi", "att", "k2")
"""Those that go with a symbol table."""

FORMATS = ("fstlm", "arpa", *LABELLED_FORMATS, "hfst")

_BY_SUFFIX = {".arpa": "arpa", ".fst": "openfst", ".att": "att"}


def format_of(path: StrPath, chosen: str | None) -> str:
    """The format to write: the one chosen, or else the one that the suffix stands for."""
    if chosen is None:
        return _BY_SUFFIX.get(suffix(path), "fstlm")
    check_choice("format", chosen, FORMATS)
    return chosen


def is_foreign(path: StrPath) -> bool:
    """Whether a name asks for another toolkit's format."""
    return suffix(path) in _BY_SUFFIX


def check_native(path: StrPath, remedy: str = "and then distil it") -> None:
    """Refuse a name that asks for a format which only back-off models have."""
    if is_foreign(path):
        raise FstlmError(
            f"cannot write {path}: only a back-off model has that form; "
            f"save this model as .fstlm, {remedy}"
        )
