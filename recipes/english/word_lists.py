"""Which words are right, how common they are, and which are one word in two dialects."""

import gzip
import math
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgpack

from fstlm.channel.edits import base_letter
from fstlm.spelling.model.words import ATTESTED, COMMON, RARE, TECHNICAL, Word, is_correctable
from fstlm.spelling.train.survey import Survey
from fstlm.text.prose import fold
from recipes.english.ingredients import Ingredients
from recipes.english.terms import Term

UNLISTED = 100
"""The level of a word that SCOWL lacks. SCOWL's own run from 10, the commonest, to 95."""

_OTHER_DIALECT = 0.7
_TERM_COUNT, _TERM_SHARE = 3, 0.5
"""A word that the edited prose has this often is one to leave alone, whatever the lists say."""
_EVERYDAY, _TERM_FREQUENCY = 50, 1e-7
"""A word up to this level is no technical term. One that is has at least this frequency."""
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


def frequencies(found: Ingredients, name: str = "large_en") -> dict[str, float]:
    """wordfreq's, which come in bins a hundredth of a power of ten wide."""
    packed = gzip.decompress((found.python / f"wordfreq/data/{name}.msgpack.gz").read_bytes())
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


def bare_contractions(frequency: Mapping[str, float]) -> frozenset[str]:
    """Spellings that are a contraction without its apostrophe, more often than anything else."""
    return frozenset(
        bare
        for key, seen in frequency.items()
        if seen > 1e-5 and (bare := key.replace("'", "")) != key and seen > frequency.get(bare, 0)
    )


def offensive() -> re.Pattern[str]:
    lines = (Path(__file__).parent / "offensive.txt").read_text("utf-8").splitlines()
    stems = [word for line in lines if not line.startswith("#") for word in line.split()]
    forms = (f"{stem[:-1]}(?:y|ies)" if stem.endswith("y") else stem for stem in stems)
    return re.compile(
        f"(?:{'|'.join(forms)})(?:s|(?<=[hos])es|'s|(?<=.....)(?:ed|ing|ish|ism|y))?"
        r"|(?:bitch|bullshit|cunt|faggot|fuck|motherfuck|nigger|piss|shitt|slutt|wank|whor[ei])\w*"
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
    typos: Collection[str],
    terms: Mapping[str, Term],
    edited: Survey,
) -> Iterator[Word]:
    """Every word to know. Each is given its own token; the language model may not have it."""
    keys, total = sorted({*listed, *frequency, *terms, *edited.counts}), edited.counts.total()
    bare = {key.replace("'", "") for key in keys if "'" in key and frequency.get(key, 0) > 1e-6}
    for key, fits in zip(keys, is_correctable(keys), strict=True):
        listing, seen = listed.get(key, _NOT_LISTED), frequency.get(key, 0.0)
        doubtful, suggested = listing.level > 70, _is_suggested(key, listing, seen)
        if not suggested and edited.counts[key] >= _TERM_COUNT:
            seen = max(seen, _TERM_SHARE * edited.counts[key] / total)
        term = terms.get(key) if listing.level > _EVERYDAY else None
        if term:
            seen, suggested = max(seen, _TERM_FREQUENCY), suggested or term.suggested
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
        text, expected = listing.text or key, _expected_capital(listing)
        if term and listing.lower > 70:
            text, expected = (text, 0.3) if term.text == key else (listing.text or term.text, 0.9)
        capital = edited.capital(key, expected, 3.0)
        flags = TECHNICAL * (bool(term) or text[1:] != key[1:])
        flags |= ATTESTED * (listing.level <= 80 or bool(term) or key in edited.counts)
        token, share = twins.get(key, key), _OTHER_DIALECT * (key in twins)
        # With its accents, a word is a rarer spelling of the same word without them.
        plain = "".join(map(base_letter, key))
        usual, twin = frequency.get(plain, 0.0), listed.get(plain, _NOT_LISTED)
        if (
            plain != key
            and len(key) > 3
            and usual > seen > _TERM_FREQUENCY
            and twin.level <= _EVERYDAY
        ):
            token, share, suggested = plain, math.log(usual / seen), True
            capital = edited.capital(plain, _expected_capital(twin), 3.0)
        yield Word(text, prior, token, capital, COMMON if suggested else RARE, share, flags)
