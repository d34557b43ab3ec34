"""Correcting beside symspellpy, on one core in CPU time: `python -m benchmarks.correcting SET...`.

A set has lines of `typed TAB intended`: sentences, or single words if it is named *.pairs.tsv. The
held-out Wikipedia summaries are added as clean text. Each side runs in a new process that has
loaded its model and seen one other sentence.
"""

import argparse
import random
import statistics
import string
from pathlib import Path

from benchmarks.harness import ROOT, run
from recipes.english import ingredients, texts

_TIMED = "python -m benchmarks.timed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--cache", type=Path, default=ROOT / "build/ingredients")
    parser.add_argument("--rounds", type=int, default=3)
    arguments, rng = parser.parse_args(), random.Random(0)
    clean = texts.encyclopedia(ingredients.fetch(arguments.cache), held_out=True)
    sets = {
        path.name: [line.split("\t")[0] for line in path.read_text("utf-8").splitlines()]
        for path in arguments.sets
    }
    sets["clean Wikipedia"] = [" ".join(text.split()) for text in clean]
    sets["random letters"] = [
        " ".join(
            "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 10))) for _ in range(10)
        )
        for _ in range(500)
    ]
    (folder := ROOT / "build/benchmarks").mkdir(parents=True, exist_ok=True)
    print("| Text | fstlm, µs a word | symspellpy | Ratio |\n|---|---:|---:|---:|")
    ratios = []
    for name, lines in sets.items():
        (folder / "typed.txt").write_text("\n".join(lines), "utf-8")
        alone, words = name.endswith(".pairs.tsv"), sum(len(line.split()) for line in lines)
        sides = ("suggest", "symspell_all") if alone else ("correct", "symspell_lookup")
        turns = [
            [run(f"{_TIMED} {side} typed.txt", folder, one_core=True).seconds for side in sides]
            for _ in range(arguments.rounds)
        ]
        ours, peer = (1e6 * statistics.median(side) / words for side in zip(*turns, strict=True))
        print(f"| {name} | {ours:.2f} | {peer:.2f} | {peer / ours:.2f} |", flush=True)
        ratios += [] if alone or name == "random letters" else [peer / ours]
    print(f"\nGeometric mean over the prose: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
