"""Finding the prose of a text of any kind, and putting corrections back without harming the rest.

    text, kind  →  passages of prose  →  (a corrector)  →  `Passage.place`  →  edits of the text

Each kind has a reader, which is imported, with its parser, when it is first needed.
"""

from fstlm.markup.extract import OPAQUE, Replacement, apply
from fstlm.markup.kinds import kind_of, read, stream
from fstlm.markup.passages import PASSAGE_CHARS, Passage
from fstlm.markup.plain import not_plain
from fstlm.markup.positions import Cursor

__all__ = [
    "OPAQUE",
    "PASSAGE_CHARS",
    "Cursor",
    "Passage",
    "Replacement",
    "apply",
    "kind_of",
    "not_plain",
    "read",
    "stream",
]
