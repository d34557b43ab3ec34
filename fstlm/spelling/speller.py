"""The machines of one corrector, and the search of running text through them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fstlm.channel.channel import Channel, FixedChannel
from fstlm.channel.edits import SOUND, EditModel
from fstlm.decode.lexicon import Lexicon
from fstlm.decode.readings import NO_READINGS, Readings, readings_from_part, readings_to_part
from fstlm.decode.search import Beam
from fstlm.decode.tokens import Effort, TokenSearch
from fstlm.errors import FstlmError
from fstlm.fst.machine import Machine
from fstlm.jit import Array
from fstlm.lm.loading import model_from_part
from fstlm.lm.model import LanguageModel
from fstlm.spelling.unknown import UnknownWords
from fstlm.spelling.weighing import COMMON, FORM, RARE, UNKNOWN, Draft, Weights
from fstlm.spelling.words import Word, Words, unigram_costs
from fstlm.store import Part, expect
from fstlm.text.prose import WORD, Prose
from fstlm.text.vocabulary import SPECIALS, intern

USUAL = Effort(
    scout=Beam(2, 8.0, 3.0),
    beam=Beam(24, 14.0, 3.0),
    margin=8.0,
    carried=2,
    onward=Beam(3, 6.0, 3.0),
    onward_margin=9.0,
    context=10.0,
)

_FIRST = len(SPECIALS)


@dataclass(frozen=True, eq=False, repr=False)
class Speller:
    """Attributes:
    stored: The readings of the commonest words, from the first entry on, searched in advance.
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
    ) -> "Speller":
        """Args:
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
        return TokenSearch(self.channel, self.lexicon)

    @cached_property
    def unigrams(self) -> Array:
        return unigram_costs(self.lm)

    def pronunciations(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for entry, spelling in self.lexicon.spellings():
            if spelling.startswith(SOUND):
                found.setdefault(self.words.key(entry), []).append(spelling[1:-1])
        return found

    def head_start(self, standing: Array | int) -> Array:
        """About what a correction will cost beyond the channel, so that the search can stop sooner.

        These are the default weights, so that stored readings hold whatever `tune` finds.
        """
        usual = Weights()
        start = usual.error + usual.real_word * (np.asarray(standing) == COMMON)
        return start * isinstance(self.channel, EditModel)

    def with_stored(self, count: int) -> "Speller":
        """A copy that has searched its `count` commonest words in advance."""
        stop = min(_FIRST + count, self.words.suggested)
        known = self.words.entries.priors[_FIRST:stop].astype(np.float64) - self.head_start(COMMON)
        tokens = self.search.tokens(self.words.lines(_FIRST, stop))
        return replace(self, stored=self.search.read(tokens, known, self.effort))

    def draft(self, prose: Prose) -> tuple[Draft, list[str]]:
        """Search a text. Also returns its forms."""
        interned = intern(prose.folded.encode())
        numbers, names = interned.numbers[::2].copy(), interned.words.decode().split("\n")[:-1]
        entries = self.words.vocabulary.look_up(interned.words)[::2]
        standing = np.where(
            entries < 0, UNKNOWN, np.where(entries < self.words.suggested, COMMON, RARE)
        )
        priors = self.words.entries.priors.take(entries, mode="clip").astype(np.float64)

        is_word = prose.tokens["kind"] == WORD
        wanted = np.zeros(len(names), bool)
        wanted[numbers[is_word]] = True
        picks = entries - _FIRST
        fresh = np.flatnonzero(wanted & ((picks < 0) | (picks >= len(self.stored.best))))
        readings = NO_READINGS
        if len(fresh):
            if len(new := fresh[entries[fresh] < 0]):
                priors[new] = self.unknown.priors([names[i] for i in new.tolist()], self.words)
            tokens = self.search.tokens("".join([names[i] + "\n" for i in fresh.tolist()]))
            known = priors[fresh] - self.head_start(standing[fresh])
            readings = self.search.read(tokens, known, self.effort)
            picks[fresh] = np.arange(len(fresh)) + len(self.stored.best)

        forms = np.empty(len(names), FORM)
        forms["entry"], forms["prior"], forms["standing"] = entries, priors, standing
        text, picks = self.search.tokens(prose.folded), np.where(is_word, picks[numbers], -1)
        joined = prose.tokens["joined"].copy()
        spans = self.search.spans(text, (self.stored, readings), picks, joined, self.effort)
        return Draft(
            prose.tokens, numbers, forms, text.starts, spans, self.search.channel.start
        ), names

    def to_part(self) -> Part:
        parts = {
            "lm": self.lm.to_part(),
            "channel": self.channel.to_part(self.search.symbols),
            "words": self.words.to_part(),
            "unknown": self.unknown.to_part(),
            "lexicon": self.lexicon.to_part(),
            "stored": readings_to_part(self.stored),
        }
        return Part(
            "corrector",
            {"provenance": self.provenance, "layout": self.search.layout()},
            parts=parts,
        )

    @classmethod
    def from_part(cls, part: Part) -> "Speller":
        parts = part.parts
        lm, saved = model_from_part(parts["lm"]), parts["channel"]
        channel = (
            EditModel.from_part(saved)
            if saved.kind == "edits"
            else FixedChannel(Machine.from_part(saved))
        )
        words = Words.from_part(parts["words"], lm)
        lexicon = Lexicon.from_part(parts["lexicon"], words.entries.priors)
        unknown = UnknownWords.from_part(parts["unknown"])
        speller = cls(lm, channel, words, unknown, lexicon, provenance=part.settings["provenance"])
        search, count = speller.search, len(parts["stored"].arrays["best"])
        if part.settings["layout"] != search.layout():
            return speller  # This release lays the channel out otherwise, so it searches afresh.
        expect(_FIRST + count <= words.suggested, "too many readings")
        stored = readings_from_part(
            parts["stored"],
            np.diff(search.tokens(words.lines(_FIRST, _FIRST + count)).starts),
            len(search.channel.states) - 1,
            len(lexicon.trie.letters),
            words.suggested,
        )
        speller = replace(speller, stored=stored)
        vars(speller)["search"] = search
        return speller
