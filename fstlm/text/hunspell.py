"""The words of a Hunspell dictionary, inflected as its affix file says. spylls parses both."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

from fstlm import limits
from fstlm.errors import FstlmError, require_extra
from fstlm.files import StrPath, explained
from fstlm.text.compounds import BEGIN, END, MIDDLE


class Dictionary(NamedTuple):
    """The right words of a language. A plain list has only `words`."""

    words: Sequence[str]
    unsuggested: Sequence[str] = ()
    """Right, but never to be offered."""
    forbidden: Sequence[str] = ()
    """Wrong, though the rules would make them."""
    pieces: Mapping[str, int] = {}
    """Those of compounds, with the places that each may take."""
    clitics: Sequence[str] = ()
    """What an apostrophe ties to the front of a word. `words` lacks such forms."""
    replacements: Sequence[tuple[str, str]] = ()
    """(intended, typed) letters that writers confuse. A space ties them to an end of the word."""
    keys: Sequence[str] = ()
    """Runs of keys that are next to each other."""


class _Form(NamedTuple):
    text: str
    flags: frozenset[str]
    """The affixes that may come next, and what restricts the form."""
    crosses: bool = True
    """Whether its affixes allow one at the other end."""


def affix_file(path: StrPath) -> Path | None:
    """The .aff beside a .dic, if there is one."""
    path = Path(path)
    beside = (path.with_suffix(name) for name in (".aff", ".AFF") if path.suffix.lower() == ".dic")
    return next(filter(Path.is_file, beside), None)


def _suffixed(form: _Form, rules: Any) -> Iterator[_Form]:
    for rule in (rule for flag in sorted(form.flags) for rule in rules.SFX.get(flag, ())):
        if form.text.endswith(rule.strip) and rule.cond_regexp.search(form.text):
            text = form.text.removesuffix(rule.strip) + rule.add
            yield _Form(text, frozenset(rule.flags), form.crosses and rule.crossproduct)


def _prefixed(form: _Form, flags: frozenset[str], rules: Any) -> Iterator[_Form]:
    for rule in (rule for flag in sorted(flags) for rule in rules.PFX.get(flag, ())):
        if form.text.startswith(rule.strip) and rule.cond_regexp.search(form.text):
            text = rule.add + form.text.removeprefix(rule.strip)
            yield _Form(text, frozenset(rule.flags), rule.crossproduct)


def _inflections(stem: _Form, rules: Any) -> Iterator[str]:
    """A stem takes up to two suffixes and a prefix. An affix's own flags allow further ones."""
    once = list(_suffixed(stem, rules))
    suffixed = [*once, *(twice for form in once for twice in _suffixed(form, rules))]
    prefixed = list(_prefixed(stem, stem.flags, rules))
    unfinished = {rules.NEEDAFFIX, rules.CIRCUMFIX, rules.ONLYINCOMPOUND}
    yield from (f.text for f in [stem, *suffixed, *prefixed] if unfinished.isdisjoint(f.flags))
    both = [
        (prefix, suffix, prefix.text)
        for suffix in suffixed
        for prefix in _prefixed(suffix, stem.flags | suffix.flags, rules)
    ]
    both += [(p, suffix, suffix.text) for p in prefixed for suffix in _suffixed(p, rules)]
    for prefix, suffix, text in both:
        if (
            prefix.crosses
            and suffix.crosses
            and (rules.CIRCUMFIX in prefix.flags) == (rules.CIRCUMFIX in suffix.flags)
            and rules.NEEDAFFIX not in prefix.flags & suffix.flags
            and rules.ONLYINCOMPOUND not in prefix.flags | suffix.flags
        ):
            yield text


def _pieces(stem: _Form, rules: Any) -> Iterator[tuple[str, int]]:
    """The forms that may be part of a compound, and where. An affix needs a permit to be inside."""
    roles = {BEGIN: rules.COMPOUNDBEGIN, MIDDLE: rules.COMPOUNDMIDDLE, END: rules.COMPOUNDEND}
    for suffix in [None, *_suffixed(stem, rules)]:
        for prefix in [None, *_prefixed(suffix or stem, stem.flags, rules)]:
            affixes, text = [a for a in (prefix, suffix) if a], (prefix or suffix or stem).text
            flags = stem.flags.union(*(affix.flags for affix in affixes))
            places = sum(p for p, flag in roles.items() if {flag, rules.COMPOUNDFLAG} & flags)
            for affix, outside in ((prefix, BEGIN), (suffix, END)):
                if affix and rules.COMPOUNDPERMITFLAG not in affix.flags:
                    places &= outside
            unfinished = all(rules.NEEDAFFIX in form.flags for form in affixes or [stem])
            if places and not unfinished and rules.COMPOUNDFORBIDFLAG not in flags:
                yield text, places


def _parsed(path: StrPath, affixes: Path) -> tuple[Any, Any, str]:
    """The rules, the entries, and the encoding that the affix file names."""
    readers = require_extra("spylls.hunspell.readers", "languages")
    reader = readers.file_reader.FileReader
    with explained(path, "read"):
        try:
            rules, context = readers.read_aff(reader(affixes))
            entries = readers.read_dic(reader(path, context.encoding), aff=rules, context=context)
        except (ValueError, LookupError, TypeError, RuntimeError, re.error) as error:
            raise FstlmError(
                f"{path} with {affixes.name} is not a sound Hunspell dictionary ({error}); "
                "copy both again"
            ) from error
    return rules, entries.words, context.encoding


def _check_encoding(stems: str, encoding: str, path: StrPath, affixes: Path) -> None:
    """An affix file without SET stands for Latin-1, in which UTF-8 would pass for other letters."""
    as_utf8 = stems.encode(encoding, "surrogateescape").decode(errors="replace")
    if as_utf8 != stems and "\ufffd" not in as_utf8:
        raise FstlmError(f"{path} is UTF-8 text; put the line SET UTF-8 first in {affixes.name}")
    if re.search("[\udc80-\udcff]", stems):
        raise FstlmError(f"{path} is not {encoding} text; mend SET in {affixes.name}")


def _without_clitics(rules: Any) -> list[str]:
    """Take out the prefixes that end in an apostrophe, as French l' does, and return them."""
    clitics: dict[str, None] = {}
    for flag, listed in rules.PFX.items():
        split = [rule.add.replace("’", "'").split("'")[:-1] for rule in listed]
        clitics |= dict.fromkeys(clitic.lower() for parts in split for clitic in parts)
        rules.PFX[flag] = [rule for rule, parts in zip(listed, split, strict=True) if not parts]
    return list(clitics)


def _replacements(rules: Any) -> list[tuple[str, str]]:
    found = [pair for group in rules.MAP for pair in permutations(sorted(group), 2)]
    for rule in rules.REP:
        before, after = " " * rule.pattern.startswith("^"), " " * rule.pattern.endswith("$")
        sides = rule.replacement.replace("_", " "), rule.pattern.strip("^$").replace("_", " ")
        found.append((before + sides[0] + after, before + sides[1] + after))
    return found


def read_dictionary(path: StrPath, affixes: Path, *, split_clitics: bool = True) -> Dictionary:
    """Every form of every stem, and what else the affix file says of the language."""
    rules, entries, encoding = _parsed(path, affixes)
    clitics = _without_clitics(rules) if split_clitics else []
    joins = rules.COMPOUNDFLAG or rules.COMPOUNDBEGIN
    words, unsuggested, forbidden = dict[str, None](), dict[str, None](), dict[str, None]()
    pieces: dict[str, int] = {}
    for entry in entries:
        stem = _Form(entry.stem.removeprefix("\ufeff"), frozenset(entry.flags))
        if rules.FORBIDDENWORD in stem.flags:
            forbidden.update(dict.fromkeys(_inflections(stem, rules)))
            continue
        if rules.ONLYINCOMPOUND not in stem.flags:
            listed = unsuggested if rules.NOSUGGEST in stem.flags else words
            listed.update(dict.fromkeys(_inflections(stem, rules)))
        for text, places in _pieces(stem, rules) if joins else ():
            if len(text) >= rules.COMPOUNDMIN and text.isalpha():
                pieces[text] = pieces.get(text, 0) | places
        if len(words) + len(pieces) > limits.LEXICON_WORDS:
            raise FstlmError(
                f"{path} spells over {limits.LEXICON_WORDS:,} words; give a list of the commonest"
            )
    _check_encoding("".join(entry.stem for entry in entries), encoding, path, affixes)

    def single(texts: Iterable[str]) -> list[str]:
        kept = (text for text in texts if len(text.split()) == 1 and not text.isdigit())
        return [unicodedata.normalize("NFC", text) for text in kept]

    return Dictionary(
        single(word for word in words if word not in forbidden),
        single(word for word in unsuggested if word not in forbidden),
        single(forbidden),
        pieces,
        clitics,
        _replacements(rules),
        [] if rules.KEY == type(rules).KEY else rules.KEY.split("|"),
    )


def read_hunspell(path: StrPath, affixes: Path) -> list[str]:
    """The forms that may be suggested. Compounds are not made."""
    return list(read_dictionary(path, affixes, split_clitics=False).words)
