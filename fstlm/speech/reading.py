"""From a path through the word lattice to words, each with its frames and its confidence."""

import re
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fstlm.decode.words import SILENT, STOP
from fstlm.fst.labels import labels_of
from fstlm.jit import Array, kernel
from fstlm.speech.alignment import Script, align
from fstlm.speech.frames import Frames
from fstlm.speech.machines import Machines
from fstlm.speech.topology import END, Place
from fstlm.speech.transcript import Word


class Evidence(NamedTuple):
    """For each arc of a word lattice."""

    spans: Array
    keys: Array
    """Equal for arcs that give the same text."""
    posteriors: Array


@kernel
def _confidences(evidence: Evidence, arcs: Array, done: Array, out: Array) -> None:
    """Give each arc's letters the posteriors of all arcs with its text that cover its middle."""
    (spans, keys, posteriors), letter = evidence, 0
    for i in range(len(arcs)):
        middle, total = (spans[arcs[i]].start + spans[arcs[i]].end) // 2, 0.0
        for arc in range(len(keys)):
            if keys[arc] == keys[arcs[i]] and spans[arc].start <= middle < spans[arc].end:
                total += posteriors[arc]
        while letter < done[i]:
            out[letter], letter = min(total, 1.0), letter + 1


def words_of(
    machines: Machines, frames: Frames, evidence: Evidence, arcs: Array, start: Place, stop: int
) -> tuple[tuple[Word, ...], float]:
    """The words on a path over the first `stop` frames, and their acoustic cost."""
    topology, words, between = machines.topology, machines.words, machines.words.between
    spans, pieces, shown = evidence.spans.take(arcs), [], []
    for number in spans["entry"].tolist():
        spelling, text, token, _ = words.entries[number]
        pieces.append(f"{spelling}{between}" if number < words.first_filler else str(spelling))
        shown.append(text if token in (STOP, SILENT) else text + between)
    letters = "".join(pieces).removesuffix(END)
    done = np.array([*accumulate(len(piece) * (piece != END) for piece in pieces)], np.int64)
    script = Script(
        labels_of(letters + END if stop == frames.starts[-1] else letters),
        done,
        topology.positions(spans["end"] // words.copies, start.topology),
        len(letters.rstrip(" ")),
        stop,
        int(topology.columns[start.topology]),
        int(topology.pending[start.topology]),
    )
    cost, places = align(frames, machines.spelled, script)
    _confidences(evidence, np.array(arcs, np.int64), done, confidences := np.empty(len(letters)))
    (firsts, lasts), sure = (places + start.frame).tolist(), confidences.tolist()
    word = re.compile(r"[^ ]+" if machines.joiner else r"[^ ]")
    stretches = map(re.Match.span, word.finditer(letters))
    found = [
        Word(text, firsts[first], lasts[after - 1], min(sure[first:after]))
        for text, (first, after) in zip(word.findall("".join(shown)), stretches, strict=True)
    ]
    return tuple(found), cost
