"""The machines of one corrector."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

import numpy as np

from fstlm import progress
from fstlm.channel.channel import Channel, FixedChannel
from fstlm.channel.edits import EditModel
from fstlm.errors import FstlmError
from fstlm.fst.labels import END
from fstlm.fst.machine import Machine
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.loader import model_from_part
from fstlm.lm.model import LanguageModel
from fstlm.lm.trie.table import Columns
from fstlm.parallel import ordered_map, slices
from fstlm.spelling.lookup.candidates import NO_CANDIDATES, QUERY, Candidates, Finder
from fstlm.spelling.lookup.index import IndexFinder, is_indexable
from fstlm.spelling.lookup.spellings import Sounds
from fstlm.spelling.model.languages import NO_LANGUAGES, Languages
from fstlm.spelling.model.neighbours import Neighbours
from fstlm.spelling.model.unknown import LIKELIEST, UnknownWords
from fstlm.spelling.model.words import COMMON, Word, Words, unigram_costs
from fstlm.store import Part, expect, reopened
from fstlm.text.compounds import Compounds
from fstlm.text.orthography import ENGLISH, Orthography
from fstlm.text.vocabulary import SPECIALS, UNK

_IMPOSSIBLE = -12.0
"""The log10 that stands in for probability 0, so that every text has a reading."""

_ALL_STORED, _SOME_STORED = 250_000, 30_000
"""Of more words than the first, or by the slow beam search, only the second are stored."""


class Effort(NamedTuple):
    """Beam thresholds, in nats. A triple is for a common, a rare and an unknown word."""

    most: tuple[int, int, int] = (10, 7, 8)
    """Candidates for a word."""
    margin: tuple[float, float, float] = (10.0, 8.0, 8.0)
    """How far behind a word's best reading, without context, a candidate may be."""
    dear: tuple[float, float, float] = (8.0, LIKELIEST - 0.1, LIKELIEST - 0.1)
    """The index searches wider if the best reading costs more than this. Any unknown one does."""
    tried: tuple[float, float, float] = (6.5, 8.0, 8.0)
    """The same as `margin`, once part of what context gives the best reading is added to it."""
    kept: tuple[float, float, float] = (3.0, 5.0, 6.0)
    """How far behind a candidate may be in context, by the channel and G."""
    beam: float = 8.0
    """The same once the weights are applied."""
    ceiling: float = 20.0
    """The most that a typed word costs in the search, unless a right word is rarer still. Without
    it, random letters would be so unlikely that every word was a candidate."""


WIDE = Effort((48,) * 3, (16.0,) * 3, (0.0,) * 3, (99.0,) * 3, (16.0,) * 3, 99.0, inf)
"""For a search within a grammar."""

ALONE = Effort((20,) * 3, (14.0,) * 3, (12.0,) * 3, (99.0,) * 3, (99.0,) * 3, 99.0, inf)
"""For suggestions. It is the same however many are wanted, so a short list starts a longer one."""


@dataclass(frozen=True, eq=False, repr=False)
class Speller:
    """G, E and L, and what is known of words inside and outside L.

    Attributes:
        stored: The candidates of the first entries, which are searched in advance.
        offered: The entries that may be candidates, if not all the common ones.
        compounds: If given, a word that is made of their pieces is left alone.
    """

    lm: LanguageModel
    channel: Channel
    words: Words
    unknown: UnknownWords
    sounds: Sounds = field(default_factory=Sounds)
    languages: Languages = NO_LANGUAGES
    neighbours: Neighbours | None = None
    stored: Candidates = NO_CANDIDATES
    offered: Array | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    orthography: Orthography = ENGLISH
    compounds: Compounds | None = None

    @classmethod
    def of(cls, lm: LanguageModel, channel: Channel, listed: Iterable[Word]) -> Speller:
        words = Words.of(listed, lm)
        if not len(words.suggested):
            raise FstlmError("there is no word to correct to; a word is made of letters")
        keys = words.lines(words.suggested).decode().split("\n")[:-1]
        return cls(lm, channel, words, UnknownWords.learn(keys)).checked()

    def checked(self) -> Speller:
        """Itself. A user's transducer is compiled now, so that a fault in it is reported now."""
        if not isinstance(self.channel, EditModel):
            _ = self.finder
        return self

    @cached_property
    def finder(self) -> Finder:
        offered = self.words.suggested if self.offered is None else self.offered
        if isinstance(self.channel, EditModel) and is_indexable(self.channel):
            return IndexFinder(self.channel, self.words, offered, self.sounds, self.is_catalogue)
        from fstlm.spelling.lookup.beam import BeamFinder

        return BeamFinder(self.channel, self.words, offered, self.sounds)

    @cached_property
    def completer(self) -> IndexFinder:
        """Only the index completes, so uniform edits stand in for a channel that it cannot read."""
        if isinstance(self.finder, IndexFinder):
            return self.finder
        return replace(self, channel=EditModel.uniform()).completer

    @property
    def is_catalogue(self) -> bool:
        """Whether its entries are whole names, not the words of a language; see `entries`."""
        return "catalogue" in self.provenance

    @cached_property
    def unigrams(self) -> Array:
        return unigram_costs(self.lm)

    @cached_property
    def digits(self) -> str:
        """Those that the channel can type for a letter."""
        return "".join(sorted(self.channel.symbols().intersection("0123456789")))

    def with_lm(self, lm: LanguageModel) -> Speller:
        """With another G. Its words keep their priors."""
        old_labels = self.lm.vocabulary.numbers(lm.vocabulary)
        neighbours = self.neighbours and self.neighbours.relabelled(old_labels)
        words = self.words.relabelled(self.lm, lm)
        return replace(self, lm=lm, words=words, neighbours=neighbours)

    def with_stored(self) -> Speller:
        """A copy that has searched its commonest words in advance."""
        entries, effort, finder = self.words.entries, Effort(), self.finder
        others = np.flatnonzero(entries["word_class"][len(SPECIALS) :] != COMMON)
        count = len(SPECIALS) + int(others[0]) if len(others) else len(entries)
        is_quick = isinstance(finder, IndexFinder) and count <= _ALL_STORED
        count = count if is_quick else min(count, _SOME_STORED)

        def find(part: slice) -> Candidates:
            numbers = np.arange(part.start, part.stop)
            queries = np.zeros(len(numbers), QUERY)
            queries["entry"], queries["prior"] = numbers, entries["prior"][part]
            for name in ("most", "margin", "dear"):
                queries[name] = getattr(effort, name)[COMMON]
            advance(len(numbers))
            return finder.find(self.words.lines(numbers), queries)

        with progress.task("Searching common words", count) as advance:
            stored = Candidates.in_turn(ordered_map(find, slices(count, 1000)))
        searched = replace(self, stored=stored)
        vars(searched)["finder"] = finder
        return searched

    def to_part(self) -> Part:
        channel = self.channel if isinstance(self.channel, EditModel) else self.channel.machine(())
        members = {name: getattr(self, name) for name in _SAVED} | {"channel": channel}
        parts = {name: member.to_part() for name, member in members.items() if member is not None}
        settings = {"provenance": self.provenance, "orthography": self.orthography._asdict()}
        return Part("corrector", settings, parts=parts)

    @classmethod
    def from_part(cls, part: Part) -> Speller:
        parts = part.parts
        lm, languages = model_from_part(parts["lm"]), Languages.from_part(parts["languages"])
        part.release()  # Checking and converting read whole arrays, of which a text needs little.
        words = Words.from_part(parts["words"], lm, len(languages.costs))
        size, nearby = len(words.entries), parts.get("neighbours")
        speller = cls(
            lm,
            _channel(parts["channel"]),
            words,
            UnknownWords.from_part(parts["unknown"]),
            Sounds.from_part(parts["sounds"], size),
            languages,
            Neighbours.from_part(nearby, len(lm.vocabulary)) if nearby else None,
            Candidates.from_part(parts["stored"], size),
            provenance=part.settings["provenance"],
            orthography=ENGLISH._replace(**part.settings.get("orthography", {})),
            compounds=Compounds.from_part(parts["compounds"]) if "compounds" in parts else None,
        )
        part.release()
        vars(speller)["origin"] = part.origin
        return speller

    def __reduce__(self) -> tuple[Any, ...]:
        """One that was loaded travels as its path, so that processes share its mapped pages."""
        if (origin := vars(self).get("origin")) and origin.is_current():
            return reopened, (origin, Speller.from_part)
        return Speller.from_part, (self.to_part(),)


_SAVED = ("lm", "words", "unknown", "sounds", "languages", "neighbours", "stored", "compounds")


def _channel(part: Part) -> Channel:
    if part.kind == "edits":
        return EditModel.from_part(part)
    machine = Machine.from_part(part)
    expect(max(machine.arcs[side].max() for side in ("ilabel", "olabel")) < END, "a bad label")
    return FixedChannel(machine)


def usable(lm: LanguageModel) -> LanguageModel:
    """A language model as a corrector's G: of words, and with no probability of 0."""
    if not isinstance(lm, LanguageModel):
        raise FstlmError(f"expected a language model, not {type(lm).__name__}; see fstlm.load")
    if lm.tokenizer.name not in ("whitespace", "words"):
        raise FstlmError(
            f"a corrector needs a model of words, and this one's tokens are {lm.tokenizer.name}; "
            "train one on words, or use fstlm.Decoder"
        )
    if isinstance(lm, BackoffModel):
        ngrams, logp, backoff = lm.columns
        if min(v.min(initial=0) for v in [logp[1][[UNK]], *logp[2:], *backoff]) < _IMPOSSIBLE:
            logp, backoff = ([np.maximum(v, _IMPOSSIBLE) for v in side] for side in (logp, backoff))
            columns = Columns(ngrams, logp, backoff)
            return BackoffModel(lm.vocabulary, lm.tokenizer, lm.provenance, columns)
    lm.source()
    return lm
