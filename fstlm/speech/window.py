"""Decoding one stretch of frames, and reading transcripts off its lattice."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from fstlm.decode.agenda import Beam
from fstlm.decode.word_lattice import WordLattice
from fstlm.decode.words import Scales
from fstlm.fst.compose import Product
from fstlm.fst.paths import Path, best_states, paths, posteriors
from fstlm.jit import Array
from fstlm.speech.frames import Frames, pruned
from fstlm.speech.machines import Machines
from fstlm.speech.reading import Evidence, words_of
from fstlm.speech.topology import BLANK_STATE, Place
from fstlm.speech.transcript import Transcript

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
    def of(cls, beam: float, scales: Scales) -> Effort:
        size, width = int(27 * beam), scales.widened(beam)
        return cls(int(beam), 0.85 * width, Beam(size, width), 0.75 * width, 0.3 * width)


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
        words, topology, state = machines.words, machines.topology, start.topology
        frames = pruned(rows, machines.bonuses, effort.label_width, effort.labels)
        spans = words.spans(
            frames.heard,
            topology.channel,
            state,
            effort.beam,
            effort.unknown_width,
            effort.beam.size // 4,
        )
        topology.refine(spans, state, words.copies)
        found = words.lattice(spans, state, effort.margin, np.inf)
        if found is None:
            return None
        boosts = np.zeros(len(found.spans))
        if machines.hotwords:
            found, boosts = found.composed(machines.hotwords.source, machines.hotwords.labels)
        product = words.compose(found.lattice, effort.margin, start.context)
        window = cls(machines, start, frames, found, boosts, product)
        return None if window._best is None else window

    def cuts(self) -> dict[int, Place]:
        """The product's states on the best path that are outside words and hotwords."""
        assert self._best is not None
        machines, best, starts = self._machines, self._best, self._frames.starts
        topology, words, hotwords = machines.topology, machines.words, machines.hotwords
        spans = self._found.spans[best["arc"]]
        ends = topology.positions(spans["end"] // words.copies, self._start.topology)
        frames = self._start.frame + starts.take(ends, mode="clip")
        cuts = {0: self._start}
        for i, number in enumerate(spans["entry"][:-1].tolist()):
            inside = machines.joiner and not words.between and words.entries[number].text != " "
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
            size = None if final is None else self._best["before"].tolist().index(final)
            best = self._best[:size]
            return iter([Path(best["arc"], best["source_cost"])])
        return paths(
            self._product, self._evidence.keys, None if final is None else np.array([final])
        )

    @cached_property
    def _evidence(self) -> Evidence:
        spans = self._found.spans
        return Evidence(spans, self._machines.words.keys[spans["entry"]], posteriors(self._product))

    def _read(self, path: Path, stop: int) -> Transcript:
        machines, frames = self._machines, self._frames
        words, acoustic = words_of(machines, frames, self._evidence, path.arcs, self._start, stop)
        read = machines.words.read(self._found, path)
        boost = 0.0 - float(self._boosts[path.arcs].sum()) if machines.hotwords else 0.0
        cost = read.channel_cost + float(frames.floors[stop]) + read.scaled - boost
        text = machines.joiner.join([word.text for word in words])
        return Transcript(text, words, acoustic, read.source_cost * machines.has_model, boost, cost)
