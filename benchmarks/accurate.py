"""The accurate mode's speed, on one core in CPU time: `python -m benchmarks.accurate SET...`.

The peer is one pass of roberta-base's encoder over every sentence, which is the least that a BERT
corrector costs: in floats, with sentences of like length in one batch, and with no output layer.
"""

import argparse
from pathlib import Path

from benchmarks.harness import ROOT, run

_SIDES = ("correct", "correct_accurately", "roberta_pass")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    (folder := ROOT / "build/benchmarks").mkdir(parents=True, exist_ok=True)
    print("| Text | Default, words/s | Accurate | One pass | Ratio |\n|---|---:|---:|---:|---:|")
    for path in parser.parse_args().sets:
        lines = [line.split("\t")[0] for line in path.read_text("utf-8").splitlines()]
        (folder / "typed.txt").write_text("\n".join(lines), "utf-8")
        words = sum(len(line.split()) for line in lines)
        commands = (f"python -m benchmarks.timed {side} typed.txt" for side in _SIDES)
        rates = [words / run(command, folder, one_core=True).seconds for command in commands]
        shown = " | ".join(f"{rate:,.0f}" for rate in rates)
        print(f"| {path.name} | {shown} | {rates[1] / rates[2]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
