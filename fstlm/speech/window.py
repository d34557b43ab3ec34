"""Decoding one stretch of frames, and reading transcripts off its lattice."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from fstlm.decode.agenda import Beam
from fstlm.decode.word_lattice import WordLattice
from fstlm.decode.words import SILENT, STOP
from fstlm.fst.compose import Product
from fstlm.fst.paths import Path, best_states, paths, posteriors
from fstlm.jit import Array
from fstlm.speech.alignment import align
from fstlm.speech.frames import Frames, pruned
from fstlm.speech.machines import Machines
from fstlm.speech.topology import BLANK_STATE, END
from fstlm.speech.transcript import Transcript, Word

_PATHS_A_TEXT = 20
"""Under a character model, paths that differ only in their runs of spaces give one text."""


class Effort(NamedTuple):
    """How much the search keeps. All but the counts are nats behind the best."""

    labels: int
    """The most in one frame."""
    label_width: float
    beam: Beam
    margin: float
    """For the word lattice."""
    unknown_width: float
    """For a label of an unknown word."""

    @classmethod
    def of(cls, beam: float) -> Effort:
        return cls(
            int(beam) + 1, 0.7 * beam, Beam(int(beam**2 / 4) + 1, beam), 0.7 * beam, 0.3 * beam
        )


class Place(NamedTuple):
    """Between two words."""

    frame: int
    topology: int = BLANK_STATE
    """T's state."""
    context: int | None = None
    """G's state, or None at its start."""


class Window:
    """The readings of some frames, as if the utterance ended with them."""

    def __init__(
        self,
        machines: Machines,
        start: Place,
        frames: Frames,
        found: WordLattice,
        boosts: Array,
        product: Product,
    ) -> None:
        self._machines, self._start, self._frames = machines, start, frames
        self._found, self._boosts, self._product = found, boosts, product
        self._best = best_states(product)

    @classmethod
    def search(cls, machines: Machines, rows: Array, start: Place, effort: Effort) -> Window | None:
        """None if no reading is within the beam."""
        words, (channel, _, pending, fine), state = (
            machines.words,
            machines.topology,
            start.topology,
        )
        frames = pruned(rows, effort.label_width, effort.labels)
        spans = words.spans(frames.heard, channel, state, effort.beam, effort.unknown_width)
        # Several words may end within one label. Finer positions keep them in order.
        copy = words.copies - 1
        for position, at in (("start", "before"), ("end", "after")):
            old = spans[position]
            step = (old >> copy) * fine + (pending[state] - pending)[spans[at]]
            spans[position] = step << copy | old & copy
        found = words.lattice(spans, state, effort.margin, np.inf)
        if found is None:
            return None
        boosts = np.zeros(len(found.spans))
        if machines.hotwords:
            found, boosts = found.composed(machines.hotwords.source, machines.hotwords.labels)
        product = words.compose(found.lattice, effort.margin, start.context)
        window = cls(machines, start, frames, found, -boosts, product)
        return None if window._best is None else window

    def _positions(self, fine: Array) -> Array:
        """The positions among the frames that those of spans stand for."""
        topology = self._machines.topology
        behind = topology.pending[self._start.topology] - fine // self._machines.words.copies
        return np.minimum(-(behind // topology.fineness), len(self._frames.starts) - 1)

    def cuts(self) -> dict[int, Place]:
        """The product's states on the best path that are outside words and hotwords."""
        assert self._best is not None
        (topology, words, hotwords, _, joiner, _), best = self._machines, self._best
        spans = self._found.spans[best["arc"]]
        frames = self._start.frame + self._frames.starts[self._positions(spans["end"])]
        cuts = {0: self._start}
        for i, number in enumerate(spans["entry"][:-1].tolist()):
            inside = joiner and not words.between and words.entries[number].text != " "
            if i + 2 == len(best) or not (
                inside or number > words.closer or (hotwords and hotwords.goes_on[number])
            ):
                state = int(spans["after"][i])
                ended = topology.columns[state] == topology.columns[-1]
                place = int(frames[i]), BLANK_STATE if ended else state, int(best["inner"][i])
                cuts[int(best["before"][i + 1])] = Place(*place)
        return cuts

    def transcripts(self, n: int, cut: tuple[int, Place] | None = None) -> list[Transcript]:
        """The best, each text once: of all the frames, or as far as one of `cuts`."""
        assert self._best is not None
        frames = self._frames.starts[-1] if cut is None else cut[1].frame - self._start.frame
        found: dict[str, Transcript] = {}
        for path in islice(self._paths(n, cut and cut[0]), _PATHS_A_TEXT * n):
            transcript = self._read(path, int(frames))
            found.setdefault(transcript.text, transcript)
            if len(found) == n:
                break
        return list(found.values())

    def _paths(self, n: int, final: int | None) -> Iterator[Path]:
        assert self._best is not None
        if n == 1:
            best = self._best[
                : None if final is None else self._best["before"].tolist().index(final)
            ]
            return iter([Path(best["arc"], best["source_cost"])])
        return paths(self._product, self._keys, None if final is None else np.array([final]))

    @cached_property
    def _keys(self) -> Array:
        return self._machines.words.keys[self._found.spans["entry"]]

    @cached_property
    def _posteriors(self) -> Array:
        return posteriors(self._product)

    def _confidences(self, arcs: Array) -> Array:
        """For each arc, the posteriors of all that give the same text and cover its middle."""
        starts, ends = self._found.spans["start"], self._found.spans["end"]
        middles = (starts[arcs] + ends[arcs])[:, None] // 2
        same = (self._keys == self._keys[arcs, None]) & (starts <= middles) & (middles < ends)
        return np.minimum(np.dot(same, self._posteriors), 1.0)

    def _read(self, path: Path, frames: int) -> Transcript:
        read = self._machines.words.read(self._found, path)
        words = self._words(path.arcs, frames) if read.text.strip() else ()
        acoustic = read.channel_cost + float(self._frames.floors[frames])
        boost = float(self._boosts[path.arcs].sum()) + 0.0
        text = self._machines.joiner.join(word.text for word in words)
        cost, has_model = acoustic + read.scaled - boost, self._machines.has_model
        return Transcript(text, words, acoustic, read.source_cost * has_model, boost, cost)

    def _words(self, arcs: Array, frames: int) -> tuple[Word, ...]:
        (topology, words, _, labels, joiner, _), starts = self._machines, self._frames.starts
        spans = self._found.spans.take(arcs)
        numbers = spans["entry"].tolist()
        entries = [words.entries[number] for number in numbers]
        pieces = [
            f"{entry.spelling}{words.between * (number < words.first_filler)}".replace(END, "")
            for number, entry in zip(numbers, entries, strict=True)
        ]
        letters, done = "".join(pieces), np.cumsum([0, *map(len, pieces)])
        steps = np.arange(starts.searchsorted(frames))
        ends = self._positions(spans["end"])
        band = done.take(
            [ends.searchsorted(steps + 2), ends.searchsorted(steps + 1) + 1], mode="clip"
        )
        band[0, -1:] = np.maximum(band[0, -1:], len(letters.rstrip()))
        state = self._start.topology
        before = topology.columns[state], topology.pending[state]
        closed = letters + END if frames == starts[-1] else letters
        firsts, lasts = align(self._frames.heard, labels, closed, band, *before)
        firsts = (np.where(firsts < 0, -1, starts[firsts]) + self._start.frame).tolist()
        lasts = (starts[lasts + 1] - 1 + self._start.frame).tolist()
        sure = np.repeat(self._confidences(arcs), np.diff(done)).tolist()

        shown = "".join(e.text + words.between * (e.token not in (STOP, SILENT)) for e in entries)
        pattern = r"[^ ]+" if joiner else r"[^ ]"
        places = [match.span() for match in re.finditer(pattern, letters)]
        return tuple(
            Word(text, firsts[start], lasts[stop - 1], min(sure[start:stop]))
            for text, (start, stop) in zip(re.findall(pattern, shown), places, strict=False)
        )
