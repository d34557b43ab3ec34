"""Each decoder as a function from a set's name and weights to its transcripts."""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import fstlm
from benchmarks.speech import data
from fstlm.speech.machines import Weights
from fstlm.speech.tuning import descend, words_wrong

type Transcriber = Callable[[str, Weights], list[str]]

PYCTCDECODE_DEFAULTS = Weights(0.5, 1.5, 10.0, 0.0)
_FLASHLIGHT_BEAMS = {"dev": 100, "test": 500, "real": 500}


def greedy(name: str) -> list[str]:
    letters = [{"|": " "}.get(label, label * (len(label) == 1)) for label in data.labels()]
    return [
        "".join(letters[column] for column, _ in groupby(rows.argmax(axis=1)))
        for rows in data.utterances(name).values()
    ]


def build_pyctcdecode() -> Any:
    """With the real KenLM, and labels in the model's case."""
    from pyctcdecode import build_ctcdecoder

    labels = [label.lower() for label in data.labels()]
    return build_ctcdecoder(labels, str(data.trigram().with_suffix(".arpa")))


def pyctcdecode() -> Transcriber:
    decoder = build_pyctcdecode()

    def transcribe(name: str, weights: Weights) -> list[str]:
        decoder.reset_params(
            alpha=weights.lm_weight, beta=weights.word_bonus, unk_score_offset=-weights.unknown_cost
        )
        return [decoder.decode(rows) for rows in data.utterances(name).values()]

    return transcribe


def flashlight(python: Path) -> Transcriber:
    """It has no unknown words, and so no use for their cost."""
    (data.FOLDER / "words.txt").write_text("\n".join(fstlm.load(data.trigram()).vocabulary[3:]))
    command = [python, Path(__file__).with_name("flashlight_peer.py"), data.FOLDER]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    answers: dict[str, list[str]] = {}

    def transcribe(name: str, weights: Weights) -> list[str]:
        data.utterances(name)
        if (asked := json.dumps([name, _FLASHLIGHT_BEAMS[name], *weights[:2]])) not in answers:
            print(asked, file=child.stdin, flush=True)
            answers[asked] = json.loads(child.stdout.readline() or sys.exit("flashlight failed"))
        return answers[asked]

    return transcribe


def tuned(transcribe: Transcriber) -> Weights:
    """On the development set, by the search that `tune` uses. No peer has a letter bonus."""
    right = list(data.utterances("dev"))
    errors = cache(lambda weights: words_wrong(transcribe("dev", weights), right))
    return descend(lambda weights: errors(weights._replace(letter_bonus=0.0)), PYCTCDECODE_DEFAULTS)
