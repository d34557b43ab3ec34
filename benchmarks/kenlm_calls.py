"""Single calls of `fstlm.kenlm` beside KenLM's own module: `python -m benchmarks.kenlm_calls`.

The model is a Penn Treebank trigram, or with --order a longer one, and the text is the test part.
Times are CPU time for each word, the least of several rounds, less that of the bare loop.
"""

import argparse
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kenlm as real
import treebank

import fstlm
from benchmarks.harness import ROOT
from fstlm import kenlm

Loop = Callable[[Any, Any, list[str], list[list[str]]], None]


def bare(library: Any, model: Any, lines: list[str], sentences: list[list[str]]) -> None:
    state, after = library.State(), library.State()
    for words in sentences:
        for _ in words:
            state, after = after, state


def base_score(library: Any, model: Any, lines: list[str], sentences: list[list[str]]) -> None:
    state, after = library.State(), library.State()
    for words in sentences:
        model.BeginSentenceWrite(state)
        for word in words:
            model.BaseScore(state, word, after)
            state, after = after, state


def score(library: Any, model: Any, lines: list[str], sentences: list[list[str]]) -> None:
    for line in lines:
        model.score(line)


def nanoseconds(loop: Loop, library: Any, model: Any, lines: list[str]) -> float:
    """The words are split afresh, as a decoder's would be, so that no hash of theirs is cached."""
    sentences = [[*line.split(), "</s>"] for line in lines]
    start = time.process_time_ns()
    loop(library, model, lines, sentences)
    return (time.process_time_ns() - start) / sum(map(len, sentences))


def model_files(order: int) -> tuple[Path, Path]:
    """The same model as ARPA and as a probing binary."""
    arpa = ROOT / f"build/benchmarks/treebank-{order}.arpa"
    if not (binary := arpa.with_suffix(".bin")).exists():
        arpa.parent.mkdir(parents=True, exist_ok=True)
        fstlm.train(treebank.penn["train"].splitlines(), order).save(arpa)
        command = [ROOT / ".peers/bin/build_binary", arpa, binary]
        subprocess.run(command, check=True, capture_output=True)
    return arpa, binary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--order", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    arpa, binary = model_files(arguments.order)
    lines = treebank.penn["test"].splitlines()
    sides = [(kenlm, kenlm.Model(arpa)), (kenlm, kenlm.Model(binary))]
    sides.append((real, real.Model(str(binary))))

    def least(loop: Loop) -> list[float]:
        rounds = [
            [nanoseconds(loop, *side, lines) for side in sides] for _ in range(arguments.rounds)
        ]
        return [min(times) for times in zip(*rounds, strict=True)]

    print("| Call, ns a word | fstlm, ARPA or .fstlm | fstlm, binary | KenLM, binary |")
    print("|---" * 4 + "|")
    for name, loop, overhead in [("BaseScore", base_score, min(least(bare))), ("score", score, 0)]:
        *ours, theirs = (each - overhead for each in least(loop))
        cells = [f"{each:.0f} ({each / theirs:.2f} times)" for each in ours]
        print(f"| `{name}` | {' | '.join(cells)} | {theirs:.0f} |")


if __name__ == "__main__":
    main()
