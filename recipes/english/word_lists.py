"""Which words are right, how common they are, and which are one word in two dialects."""

import gzip
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgpack

from fstlm.spelling.survey import Survey
from fstlm.spelling.words import Word, is_correctable
from fstlm.text.prose import fold
from recipes.english.ingredients import Ingredients

UNLISTED = 100
"""The level of a word that SCOWL lacks. SCOWL's own run from 10, the commonest, to 95."""

_OTHER_DIALECT = 0.7
_TERM_COUNT, _TERM_SHARE = 3, 0.5
"""A word that the edited prose has this often is one to leave alone, whatever the lists say."""
_RESPELLINGS = [
    ("is(?=e|ing|a[bt])", "iz"),
    ("ys(?=e|ing)", "yz"),
    ("our", "or"),
    ("re(?=s?$|'s)", "er"),
    ("red$", "ered"),
    ("ring$", "ering"),
    ("ll(?=ed|ing|er|or|ous|ist|en)", "l"),
    ("l(?=s?$|ment|ful)", "ll"),
    ("ence", "ense"),
    ("[ao]e", "e"),
    ("ogue", "og"),
    ("mme", "m"),
    ("ph", "f"),
]


class Listing(NamedTuple):
    """What SCOWL says of a folded word."""

    lower: int
    """Its level in lower case, and with a capital."""
    capital: int
    text: str
    abbreviation: bool
    dialects: frozenset[str]

    @property
    def level(self) -> int:
        return min(self.lower, self.capital)


_NOT_LISTED = Listing(UNLISTED, UNLISTED, "", False, frozenset())


def scowl(found: Ingredients) -> dict[str, Listing]:
    listed: dict[str, Listing] = {}
    paths = (found.debian / "dict/scowl").iterdir()
    for path in sorted(
        paths, key=lambda path: (int(path.suffix[1:]), "abbrev" in path.name, path.name)
    ):
        dialect, level = path.name.split("-")[0], int(path.suffix[1:])
        # Variant spellings are right, but not what a slip should be corrected to.
        level = max(level, 80) if dialect.endswith(("_2", "_3")) or dialect == "special" else level
        for word in path.read_text("utf-8").split():
            first = Listing(UNLISTED, UNLISTED, word, "abbrev" in path.name, frozenset())
            old = listed.get(key := fold(word), first)
            listed[key] = old._replace(
                lower=min(old.lower, level) if word == key else old.lower,
                capital=min(old.capital, level) if word != key else old.capital,
                text=word if word != key and old.capital == UNLISTED else old.text,
                dialects=old.dialects | {dialect} if level <= 70 else old.dialects,
            )
    return listed


def frequencies(found: Ingredients) -> dict[str, float]:
    """wordfreq's, which come in bins a hundredth of a power of ten wide."""
    packed = gzip.decompress((found.python / "wordfreq/data/large_en.msgpack.gz").read_bytes())
    _, *bins = msgpack.unpackb(packed)
    return {fold(word): 10 ** (-rank / 100) for rank, words in enumerate(bins) for word in words}


def american(found: Ingredients, listed: Mapping[str, Listing]) -> dict[str, str]:
    """The American spelling of each word that is spelled otherwise elsewhere."""
    path = found.python / "codespell_lib/data/dictionary_en-GB_to_en-US.txt"
    rows = (line.split("->") for line in path.read_text("utf-8").splitlines())
    twins = {british: other for british, other in rows if other in listed}
    for word, listing in listed.items():
        if listing.dialects and not listing.dialects & {"english", "american"}:
            forms = {word}
            for pattern, letters in _RESPELLINGS:
                forms |= {re.sub(pattern, letters, form) for form in forms}
            for form in sorted(forms - {word}):
                if listed.get(form, _NOT_LISTED).dialects & {"english", "american"}:
                    twins.setdefault(word, form)
    return {word: twin for word, twin in twins.items() if twin not in twins}


def offensive() -> re.Pattern[str]:
    lines = (Path(__file__).parent / "offensive.txt").read_text("utf-8").splitlines()
    stems = [word for line in lines if not line.startswith("#") for word in line.split()]
    forms = (f"{stem[:-1]}(?:y|ies)" if stem.endswith("y") else stem for stem in stems)
    return re.compile(
        f"(?:{'|'.join(forms)})(?:s|(?<=[hos])es|'s)?|(?:bitch|fuck|piss|shitt|slutt|wank)\\w*"
    )


def _is_suggested(key: str, listing: Listing, frequency: float) -> bool:
    if len(key) <= 2 or listing.abbreviation:
        return frequency > 1e-5 and (len(key) > 1 or key in "ai") and listing.level <= 50
    if key.endswith("'s"):
        return frequency > 5e-7 and listing.level <= 50
    if listing.lower <= 70:
        return listing.lower <= 50 or frequency > 2e-8
    return frequency > (2e-7 if listing.capital <= 70 else 2e-6) and listing.level < UNLISTED


def _expected_capital(listing: Listing) -> float:
    if listing.level == UNLISTED:
        return 0.8
    gap = listing.lower - listing.capital
    return 0.01 if listing.capital == UNLISTED else 0.97 if gap > 25 else 0.5 if gap > 0 else 0.1


def words(
    listed: Mapping[str, Listing],
    frequency: Mapping[str, float],
    twins: Mapping[str, str],
    typos: set[str],
    edited: Survey,
) -> Iterator[Word]:
    """Every word to know. Each is given its own token; the language model may not have it."""
    keys, total = sorted({*listed, *frequency, *edited.counts}), edited.counts.total()
    bare = {key.replace("'", "") for key in keys if "'" in key and frequency.get(key, 0) > 1e-6}
    for key, fits in zip(keys, is_correctable(keys), strict=True):
        listing, seen = listed.get(key, _NOT_LISTED), frequency.get(key, 0.0)
        doubtful, suggested = listing.level > 70, _is_suggested(key, listing, seen)
        if not suggested and edited.counts[key] >= _TERM_COUNT:
            seen = max(seen, _TERM_SHARE * edited.counts[key] / total)
        # Possessives and oddities that were never seen are left to the model of unknown words.
        unseen = not seen and (key.endswith("'s") or listing.level > 80)
        if (
            not fits
            or unseen
            or (doubtful and key in typos)
            or (listing.level > 60 and key in bare)
        ):
            continue
        by_level = math.exp(-15 - listing.level / 14) * (listing.level < UNLISTED)
        prior = -math.log(seen + by_level) + (listing.level == UNLISTED)
        capital = edited.capital(key, _expected_capital(listing), 3.0)
        share = _OTHER_DIALECT * (key in twins)
        yield Word(listing.text or key, prior, twins.get(key, key), capital, suggested, share)
