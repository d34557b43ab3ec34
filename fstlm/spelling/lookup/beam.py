"""Finding candidates by the beam search of typed form ∘ E⁻¹ ∘ L, which serves any channel."""

import numpy as np
from rapidfuzz.distance import OSA

from fstlm.channel.channel import Channel
from fstlm.decode import typed
from fstlm.decode.agenda import Beam
from fstlm.decode.inverse import invert, looped
from fstlm.decode.search import search, starting_at
from fstlm.fst.labels import SPACE, labels_of
from fstlm.jit import Array
from fstlm.spelling.lookup.candidates import CANDIDATE, GAP, LETTERS, Candidates
from fstlm.spelling.lookup.spellings import Sounds, trie
from fstlm.spelling.model.words import Words

_BEAM, _MOST_WORDS = Beam(128, 14.0, 2.0), 3


class BeamFinder:
    """The channel may start afresh after any space, so one that knows only single words will do."""

    def __init__(self, channel: Channel, words: Words, entries: Array, sounds: Sounds) -> None:
        """Offer these entries."""
        self._words, (self._lexicon, letters) = words, trie(words, entries, sounds)
        machine = looped(channel.machine(letters), SPACE)
        labels = np.union1d(machine.arcs["ilabel"], machine.arcs["olabel"])
        self._alphabet = self._lexicon.alphabet.extended(labels)
        self._channel = invert(machine, self._alphabet)

    def find(self, lines: bytes, queries: Array) -> Candidates:
        forms = lines.decode().replace(GAP, " ").split("\n")[:-1]
        # Each form and its space is a chain of its own, with one more position at its end.
        sizes = np.array([len(form) + 2 for form in forms], np.int64)
        starts, total = np.cumsum(sizes) - sizes, int(sizes.sum())
        sources = np.delete(np.arange(total), starts + sizes - 1)
        letters = self._alphabet.letters(labels_of(" ".join([*forms, ""])))
        space = int(self._alphabet.letters(np.array(SPACE)))

        def chains() -> typed.Typed:
            made = typed.from_arcs(total, sources, letters, 0.0 * sources, sources + 1, space)
            made.positions["ceiling"][:total] = np.repeat(
                queries["prior"] + queries["margin"], sizes
            )
            return made

        seeds = starting_at(starts, self._channel.start)
        spans = search(chains, self._channel, self._lexicon.trie, seeds, _BEAM)
        spans = spans[spans["start"] < spans["end"]]
        bounds = spans["end"].searchsorted(starts[1:])
        lists = [
            self._readings(form, start, found, query)
            for form, start, found, query in zip(
                forms, starts.tolist(), np.split(spans, bounds), queries, strict=False
            )
        ]
        return Candidates.in_turn(Candidates(np.array([0, len(items)]), items) for items in lists)

    def _readings(self, form: str, start: int, spans: Array, query: np.void) -> Array:
        """The cheapest ways to cover a form with spans, as its candidates."""
        priors, home, most = (
            self._words.entries["prior"],
            self._channel.start,
            max(query["most"], 1),
        )
        # At each position and state of the channel: (score, cost, entries) of the ways there.
        ways: dict[tuple[int, int], list[tuple[float, float, tuple[int, ...]]]] = {}
        ways[start, home] = [(0.0, 0.0, ())]
        for low, high, before, after, entry, cost, *_ in spans.tolist():
            earlier = ways.get((low, before), [])
            earlier.sort()
            ways.setdefault((high, after), []).extend(
                (score + cost + float(priors[entry]), paid + cost, (*entries, entry))
                for score, paid, entries in earlier[:most]
                if len(entries) < (1 if " " in form else _MOST_WORDS)
            )
        found = {
            entries: (score, cost)
            for score, cost, entries in sorted(ways.get((start + len(form) + 1, home), []))[::-1]
        }
        # Typing a word as it is may have a cost too, which every reading is measured from.
        copying = found.pop((query["entry"],), (0.0, 0.0))[1]
        ranked = sorted(found.items(), key=lambda item: item[1])[:most]
        rows = [
            (
                *(*entries, 0, 0)[:3],
                cost - copying,
                score - copying - query["prior"],
                OSA.distance(form, " ".join(map(self._words.key, entries))),
                LETTERS,
            )
            for entries, (score, cost) in ranked
            if score <= ranked[0][1][0] + query["margin"]
        ]
        return np.array(rows, CANDIDATE)
