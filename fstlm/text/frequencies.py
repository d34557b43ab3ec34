"""How often words are used: by the user's own list, or by the `wordfreq` package."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from numbers import Real

from fstlm.errors import FstlmError, require_extra
from fstlm.files import StrPath, describe
from fstlm.text.prose import fold
from fstlm.text.word_lists import read_word_rows

type Frequencies = StrPath | Mapping[str, float]
"""A file with a word and its count on each line, or the counts."""

CLITICS = {
    "fr": ("l", "d", "qu", "c", "j", "n", "s", "m", "t"),
    "it": ("l", "d", "c", "dell", "all", "nell", "dall", "sull"),
    "ca": ("l", "d", "s", "m", "n", "t"),
}
"""The words that stand before an apostrophe. `wordfreq` counts the short ones without it."""

_UNSPACED = ("ja", "ko", "zh")
"""`wordfreq` counts units of these that no space parts."""


def language_code(language: str) -> str:
    """`pt` for `pt_BR`."""
    if not isinstance(language, str) or not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", language):
        raise FstlmError(f"{language!r} is not a language's code; give one such as ru, de or fr")
    return re.split("[-_]", language)[0].lower()


def of_language(code: str) -> dict[str, float]:
    """The share of running words that each spelling has. Its keys are those of `lookup_keys`."""
    wordfreq = require_extra("wordfreq", "languages")
    files = {c: path for c, path in wordfreq.available_languages().items() if c not in _UNSPACED}
    if code not in files:
        raise FstlmError(
            f"wordfreq has no language {code!r} whose words are parted by spaces; give your own "
            "frequencies, or choose from " + ", ".join(sorted(files))
        )
    bands = enumerate(wordfreq.read_cBpack(files[code]))
    return {w: p for band, words in bands for p in [wordfreq.cB_to_freq(-band)] for w in words}


def lookup_keys(words: Sequence[str], code: str) -> list[str]:
    """Words as `wordfreq` spells them. It has Straße as strasse."""
    preprocess = require_extra("wordfreq.preprocess", "languages").preprocess_text
    return preprocess("\n".join(words), code).split("\n") if words else []


def _count(cell: str) -> float:
    """A separator before groups of three digits marks thousands, and any other the decimals."""
    cell = re.sub(r"[\s'%]", "", cell)
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", cell):
        cell = cell.replace(",", "")
    elif re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?", cell):
        cell = cell.replace(".", "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def list_frequencies(given: Frequencies, encoding: str = "utf-8") -> dict[str, float]:
    """The share of each folded word, checked. Those of one word's spellings are added up."""
    if isinstance(given, str | os.PathLike):
        rows, where = read_word_rows(given, encoding), describe(given)
        counts = [(row[0], _count("".join(row[1:2]))) for row in rows]
    elif isinstance(given, Mapping):
        counts, where = list(given.items()), "the frequencies"
    else:
        raise FstlmError("give frequencies as a file's path, or as a mapping from words to counts")
    summed: dict[str, float] = {}
    for word, count in counts:
        if not (isinstance(word, str) and isinstance(count, Real) and 0 <= count < math.inf):
            raise FstlmError(
                f"{where}: {word!r:.60} has no count; give each word a number, 0 or more"
            )
        if count and word.split() == [word]:
            summed[key] = summed.get(key := fold(word), 0.0) + count
    if not (total := sum(summed.values())):
        raise FstlmError(f"{where}: no word has a count above 0; give lines of word TAB count")
    return {word: count / total for word, count in summed.items()}
