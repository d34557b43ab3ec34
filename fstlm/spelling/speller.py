"""The machines of one corrector."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fstlm import progress
from fstlm.channel.channel import Channel, FixedChannel
from fstlm.channel.edits import SOUND, EditModel
from fstlm.decode.agenda import Beam
from fstlm.decode.lexicon import Lexicon
from fstlm.decode.readings import (
    NO_READINGS,
    Readings,
    in_turn,
    readings_from_part,
    readings_to_part,
)
from fstlm.decode.tokens import Effort, TokenSearch
from fstlm.errors import FstlmError
from fstlm.fst.labels import END
from fstlm.fst.machine import Machine
from fstlm.jit import Array
from fstlm.lm.loader import model_from_part
from fstlm.lm.model import LanguageModel
from fstlm.parallel import ordered_map, slices
from fstlm.spelling.unknown import UnknownWords
from fstlm.spelling.weighing import Knowledge
from fstlm.spelling.words import Word, Words, unigram_costs
from fstlm.store import Part, expect, reopened
from fstlm.text.vocabulary import SPECIALS

USUAL = Effort(
    scout=Beam(12, 7.0, 2.0),
    beam=Beam(256, 12.0, 2.0),
    margin=10.0,
    carried=2,
    onward=Beam(3, 6.0, 3.0),
    onward_margin=-3.0,
    context=9.0,
    fit=0.7,
    doubt=7.0,
)
THOROUGH = Effort(USUAL.scout, Beam(256, 16.0, 2.0), 11.0, 2, Beam(16, 12.0, 2.0), 0.0, 16.0, 0.0)
"""For the words that are searched in advance, and to measure what USUAL misses."""

STORED_WORDS = 30_000
"""How many of the commonest words are searched when a corrector is built."""

_FIRST = len(SPECIALS)

_LEAST_ERROR = 2.0
"""What a correction under an edit model will cost beyond the channel, so that the search can stop
sooner. It does not follow the weights, so stored readings hold whatever `tune` finds."""


@dataclass(frozen=True, eq=False, repr=False)
class Speller:
    """G, E and L, and what is known of words inside and outside L.

    Attributes:
        stored: The readings of the commonest words, which are searched in advance.
    """

    lm: LanguageModel
    channel: Channel
    words: Words
    unknown: UnknownWords
    lexicon: Lexicon
    stored: Readings = NO_READINGS
    effort: Effort = USUAL
    provenance: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        lm: LanguageModel,
        channel: Channel,
        listed: Iterable[Word],
        *,
        unknown: UnknownWords | None = None,
        pronunciations: Mapping[str, Sequence[str]] | None = None,
    ) -> Speller:
        """Spell out the lexicon of these words.

        Args:
            pronunciations: Of folded words, a character for each phoneme, as the channel has them.
        """
        words = Words.of(listed, lm)
        keys = words.vocabulary[_FIRST : words.suggested]
        spellings = [(f"{key} ", entry) for entry, key in enumerate(keys, _FIRST)]
        for entry, key in enumerate(keys, _FIRST):
            spellings += [
                (f"{SOUND}{said} ", entry) for said in (pronunciations or {}).get(key, ())
            ]
        if not keys:
            raise FstlmError("there is no word to correct to; a word is made of letters")
        entries = np.array([entry for _, entry in spellings], np.int64)
        lexicon = Lexicon.of([s for s, _ in spellings], words.entries.priors, entries, opaque=SOUND)
        return cls(lm, channel, words, unknown or UnknownWords.learn(keys), lexicon)

    @cached_property
    def search(self) -> TokenSearch:
        return TokenSearch.of(self.channel, self.lexicon)

    @cached_property
    def unigrams(self) -> Array:
        return unigram_costs(self.lm)

    @cached_property
    def knowledge(self) -> Knowledge:
        words, affixes = self.words.vocabulary, self.unknown.affix_parts
        return Knowledge(self.words.entries, words.spellings, words.offsets, affixes, self.unigrams)

    def pronunciations(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for entry, spelling in self.lexicon.spellings():
            if spelling.startswith(SOUND):
                found.setdefault(self.words.key(entry), []).append(spelling[1:-1])
        return found

    @property
    def head_start(self) -> float:
        return _LEAST_ERROR if isinstance(self.channel, EditModel) else 0.0

    def with_stored(self, count: int) -> Speller:
        """A copy that has searched its `count` commonest words in advance."""
        count, search = min(count, self.words.suggested - _FIRST), self.search

        def read(part: slice) -> Readings:
            start, stop = _FIRST + part.start, _FIRST + part.stop
            known = self.words.entries.priors[start:stop].astype(np.float64) - self.head_start
            found = search.read(search.tokens(self.words.lines(start, stop)), known, THOROUGH)
            advance(stop - start)
            return found

        with progress.task("Searching common words", count) as advance:
            return replace(self, stored=in_turn(ordered_map(read, slices(count, 500))))

    def to_part(self) -> Part:
        parts = {
            "lm": self.lm.to_part(),
            "channel": self.search.machine.to_part(),
            "words": self.words.to_part(),
            "unknown": self.unknown.to_part(),
            "lexicon": self.lexicon.to_part(),
            "stored": readings_to_part(self.stored),
        }
        if isinstance(self.channel, EditModel):
            parts["edits"] = self.channel.to_part()
        return Part("corrector", {"provenance": self.provenance}, parts=parts)

    @classmethod
    def from_part(cls, part: Part) -> Speller:
        parts = part.parts
        lm, machine = model_from_part(parts["lm"]), Machine.from_part(parts["channel"])
        part.release()  # Checking and converting read whole arrays, of which a text needs little.
        channel = EditModel.from_part(parts["edits"]) if "edits" in parts else FixedChannel(machine)
        words, unknown = (
            Words.from_part(parts["words"], lm),
            UnknownWords.from_part(parts["unknown"]),
        )
        lexicon = Lexicon.from_part(parts["lexicon"], words.entries.priors)
        part.release()
        expect(max(machine.arcs[side].max() for side in ("ilabel", "olabel")) < END, "a bad label")
        search, count = TokenSearch(machine, lexicon), len(parts["stored"].arrays["best"])
        expect(_FIRST + count <= words.suggested, "too many readings")
        sizes = np.diff(search.tokens(words.lines(_FIRST, _FIRST + count)).starts)
        bounds = len(machine.final), len(lexicon.trie.letters), words.suggested
        stored = readings_from_part(parts["stored"], sizes, *bounds)
        speller = cls(
            lm, channel, words, unknown, lexicon, stored, USUAL, part.settings["provenance"]
        )
        part.release()
        vars(speller).update(search=search, origin=part.origin)
        return speller

    def __reduce__(self) -> tuple[Any, ...]:
        """One that was loaded travels as its path, so that processes share its mapped pages."""
        if origin := vars(self).get("origin"):
            return reopened, (origin, Speller.from_part)
        return Speller.from_part, (self.to_part(),)
