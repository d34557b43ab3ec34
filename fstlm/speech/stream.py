"""Frames that come in pieces, decoded a window at a time so that memory stays constant.

When a window is full, its best path is cut between two words, well before its end. What comes
before the cut is settled, and the next window starts there, in the same states of T and G.
Windows depend only on the frames, so the size of the pieces changes no result.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.jit import Array
from fstlm.speech.frames import FrameArray, checked
from fstlm.speech.labels import Labels
from fstlm.speech.machines import Machines
from fstlm.speech.topology import Place
from fstlm.speech.transcript import Transcript, Word
from fstlm.speech.window import Effort, Window

WINDOW, LOOKAHEAD = 768, 96
"""In frames. wav2vec2 has 50 a second."""

_WIDENINGS = (1, 1.5, 2.25)


class _Settled(NamedTuple):
    cost: float
    before: _Settled | None
    last: Transcript | None


class Stream:
    """One utterance, of any length. `CtcDecoder.stream` makes one."""

    def __init__(self, machines: Machines, labels: Labels, n: int, beam: float) -> None:
        limits.check_count("n", n, 1, limits.NBEST)
        limits.check_range("the beam", beam, 1, 100)
        self._machines, self._labels, self._n, self._beam = machines, labels, n, beam
        self._rows = np.empty((0, len(labels.names)), np.float32)
        self._start, self._settled = Place(0), [_Settled(0.0, None, None)]

    def feed(self, log_probs: FrameArray) -> None:
        """Add any number of frames. They are copied, so their buffer may be used again."""
        rows = checked(log_probs, len(self._labels.names))
        while len(rows):
            if len(self._rows) == WINDOW:
                self._settle()
            room = WINDOW - len(self._rows)
            self._rows = np.concatenate([self._rows, rows[:room]], dtype=np.float32)
            rows = rows[room:]

    def results(self) -> list[Transcript]:
        """The best readings of all the frames so far, best first. More may be fed afterwards."""
        last: list[Transcript] = []
        for window in self._windows(self._rows):
            if len(last := window.transcripts(self._n)) == self._n:
                break
        distinct: dict[str, Transcript] = {}
        for transcript in map(self._whole, self._extended(last)):
            distinct.setdefault(transcript.text, transcript)
        return list(distinct.values())

    def _windows(self, rows: Array) -> Iterator[Window]:
        """With ever wider beams."""
        window = None
        for widening in _WIDENINGS:
            effort = Effort.of(widening * self._beam, self._machines.words.scales)
            if wider := Window.search(self._machines, rows, self._start, effort):
                yield (window := wider)
        if window is None:
            first = self._start.frame
            raise FstlmError(
                f"no words of the lexicon fit frames {first:,} to {first + len(rows) - 1:,}; "
                "add words or pronunciations, or widen the beam"
            )

    def _settle(self) -> None:
        for window in self._windows(self._rows):
            window, cut = self._cut(window)
            if len(transcripts := window.transcripts(self._n, cut)) == self._n:
                break
        self._settled = self._extended(transcripts)
        self._rows, self._start = self._rows[cut[1].frame - self._start.frame :], cut[1]

    def _cut(self, window: Window) -> tuple[Window, tuple[int, Place]]:
        """After the last word that is far enough from the end, or else at the quietest frame."""
        first, early, late = self._start.frame, WINDOW // 4, WINDOW - LOOKAHEAD
        if cuts := [cut for cut in window.cuts().items() if early <= cut[1].frame - first <= late]:
            return window, cuts[-1]
        rows = self._rows[early:late].clip(-1e9)
        quiet = (rows[:, self._labels.blank] - np.partition(rows, -2)[:, -2]).clip(-99, 99)
        stop = late - 1 - int(np.convolve(quiet, np.ones(9), "same")[::-1].argmax())
        window = next(self._windows(self._rows[:stop]))
        state, place = window.cuts().popitem()
        return window, (state, Place(first + stop, context=place.context))

    def _extended(self, transcripts: list[Transcript]) -> list[_Settled]:
        """The n best pairs. That of the ith and jth has at least i × j as good as itself."""
        pairs = (
            _Settled(before.cost + last.cost, before, last)
            for rank, before in enumerate(self._settled, 1)
            for last in transcripts[: self._n // rank]
        )
        return sorted(pairs, key=lambda pair: pair.cost)[: self._n]

    def _whole(self, settled: _Settled) -> Transcript:
        parts: list[Transcript] = []
        while settled.before and settled.last:
            parts.append(settled.last)
            settled = settled.before
        words: tuple[Word, ...] = tuple(word for part in parts[::-1] for word in part.words)
        text = self._machines.joiner.join(word.text for word in words)
        return Transcript(text, words, *map(sum, zip(*(part[2:] for part in parts), strict=True)))
