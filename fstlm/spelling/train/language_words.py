"""The words of a language, from a dictionary that says which are right and a list of how common.

A form that the dictionary accepts is a common word, however seldom it is used. One that is used but
not accepted is a rare word: it is never suggested, and the weights judge whether it is a name or a
misspelling. Misspellings are common too, so no frequency makes it likelier than a new word can be.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, compress

from fstlm import limits
from fstlm.channel.edits import base_letter
from fstlm.spelling.model.unknown import LIKELIEST
from fstlm.spelling.model.words import (
    KEPT,
    RARE,
    UNKNOWN,
    UNSEEN_CAPITAL,
    Word,
    is_correctable,
)
from fstlm.text.compounds import Compounds
from fstlm.text.hunspell import Dictionary
from fstlm.text.orthography import VOWELS, Orthography
from fstlm.text.prose import fold

UNSEEN = 2.0
"""What a listed word costs more than the rarest one that was seen."""

NAME, _EITHER = 0.95, 0.3
"""How often a word has a capital if it is listed only with one, and if it is listed both ways."""

_AT_ONCE = 10_000

_ELIDED = 1e-7
"""A word with a clitic before it can be suggested, as one word, if it is likelier than this."""

_LETTER_WORD = 1e-3
"""One letter is a word, and no label, if it is likelier than this."""


@dataclass(frozen=True)
class Language:
    """A dictionary and frequencies, side by side.

    Attributes:
        shares: Of running words, by key. It may be empty.
        keys: Gives the key of each word.
        clitics: What an apostrophe ties to the front of a word, if apostrophes part words.
    """

    dictionary: Dictionary
    shares: Mapping[str, float]
    keys: Callable[[Sequence[str]], list[str]]
    clitics: Sequence[str] = ()

    @cached_property
    def _unseen(self) -> float:
        rarest = min(self.shares.values(), default=1 / max(len(self.dictionary.words), 1))
        return UNSEEN * bool(self.shares) - math.log(rarest)

    def _prior(self, key: str) -> float:
        # A prior of 0 would stand for no word.
        return max(-math.log(share) if (share := self.shares.get(key)) else self._unseen, 0.01)

    @cached_property
    def compounds(self) -> Compounds | None:
        places: dict[str, int] = {}
        for piece, place in self.dictionary.pieces.items():
            key = fold(piece)
            places[key] = places.get(key, 0) | place
        return Compounds(places) if places else None

    def _keyed(self) -> Iterator[tuple[str, str]]:
        for texts in batched(self.dictionary.words, _AT_ONCE, strict=False):
            yield from zip(texts, self.keys(texts), strict=True)

    @cached_property
    def _listed(self) -> dict[str, Word]:
        """The dictionary's words, by their folded forms."""
        found = dict[str, Word]()
        for text, key in self._keyed():
            form = text if (folded := fold(text)) == text else folded  # One string, not two.
            capital = NAME if text[0].isupper() else UNSEEN_CAPITAL
            if (other := found.get(form)) and other.capital != capital:
                text, capital = form, _EITHER
            if len(text) <= limits.WORD_CHARS:
                found[form] = Word(text, self._prior(key), capital=capital)
        return found

    def _unlisted(self, keys: list[str]) -> Iterator[Word]:
        """Words in use that the dictionary does not list. It may still accept them as compounds."""
        spelled, compounds = dict[str, str](), None
        if self.compounds:
            pieces = list(self.compounds.places)
            spelled = dict(zip(self.keys(pieces), pieces, strict=True))
            compounds = Compounds({k: self.compounds.places[p] for k, p in spelled.items()})
        for key in keys:
            if compounds and (parts := [spelled[piece] for piece in compounds.pieces(key)]):
                # A compound is the part of speech that its last piece is.
                head = self._listed.get(parts[-1])
                capital = UNSEEN_CAPITAL if head and head.capital < _EITHER else NAME
                yield Word("".join(parts), self._prior(key), capital=capital)
            else:
                prior = max(self._prior(key), LIKELIEST)
                yield Word(key, prior, capital=_EITHER, word_class=RARE)

    def _elided(self) -> Iterator[Word]:
        """Whoever drops the apostrophe of l'eau has typed one word, and needs one for it."""
        hosts = [
            word
            for form, word in self._listed.items()
            if word.prior < -math.log(_ELIDED if len(form) > 1 else _LETTER_WORD)
            and base_letter(form[0]) in VOWELS + "hœæ"
        ]
        all_hosts = math.log(sum(math.exp(-word.prior) for word in hosts) or 1)
        for clitic in filter(self.shares.__contains__, self.clitics):
            for word in hosts:
                prior = self._prior(clitic) + word.prior + all_hosts
                if prior < -math.log(_ELIDED) and word.text.islower():
                    yield Word(f"{clitic}'{word.text}", prior)

    def words(self) -> Iterator[Word]:
        """Of several that fold alike, the first is the one to keep."""
        for clitic in self.clitics:
            if len(clitic) == 1 or clitic not in self._listed:
                yield Word(clitic, self._prior(clitic), word_class=RARE, flags=KEPT)
        yield from self._listed.values()
        # The scan parts a word at a hyphen or a period, so each part has to be left alone.
        ties = re.compile("[-.']" if self.clitics else "[-.]")
        parts = ties.sub(" ", " ".join(filter(ties.search, self._listed))).split()
        kept = [*self.dictionary.unsuggested, *dict.fromkeys(parts)]
        for text, key in zip(kept, self.keys(kept), strict=True):
            yield Word(text, self._prior(key), word_class=RARE, flags=KEPT)
        for text in self.dictionary.forbidden:
            yield Word(text, 0.0, word_class=UNKNOWN)
        rest = dict.fromkeys(self.shares)
        for _, key in self._keyed():
            rest.pop(key, None)
        others = list(rest)
        yield from self._unlisted(list(compress(others, is_correctable(others))))
        yield from self._elided() if self.clitics else ()

    def orthography(self) -> Orthography:
        shares = {form: math.exp(-word.prior) for form, word in self._listed.items()}
        capitalised = sum(shares[f] * word.capital for f, word in self._listed.items())
        # Without frequencies, nothing says how much of a text the dictionary's nouns make up.
        found = Orthography.of(shares, capitalised / sum(shares.values()) * bool(self.shares))
        return found._replace(clips=True, elides=True) if self.clitics else found
