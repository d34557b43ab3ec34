"""The words of a Hunspell dictionary, inflected as its affix file says. spylls parses both."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fstlm import limits
from fstlm.errors import FstlmError, require_extra
from fstlm.files import StrPath, explained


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


def read_hunspell(path: StrPath, affixes: Path) -> list[str]:
    """Every form of every stem, in the encoding that the affix file names.

    Compounds are not made. Words that are forbidden, or marked as never suggested, are left out.
    """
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
    words: dict[str, None] = {}
    forbidden: set[str] = set()
    for entry in entries.words:
        stem = _Form(entry.stem.removeprefix("\ufeff"), frozenset(entry.flags))
        if rules.FORBIDDENWORD in stem.flags:
            forbidden.update(_inflections(stem, rules))
        elif stem.flags.isdisjoint((rules.ONLYINCOMPOUND, rules.NOSUGGEST)):
            words.update(dict.fromkeys(_inflections(stem, rules)))
        if len(words) > limits.LEXICON_WORDS:
            raise FstlmError(
                f"{path} spells over {limits.LEXICON_WORDS:,} words; give a list of the commonest"
            )
    kept = [word for word in words if word not in forbidden and len(word.split()) == 1]
    if re.search("[\udc80-\udcff]", "".join(kept)):
        raise FstlmError(f"{path} is not {context.encoding} text; mend SET in {affixes.name}")
    return [unicodedata.normalize("NFC", word) for word in kept if not word.isdigit()]
