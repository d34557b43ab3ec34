"""Time fstlm beside its peers: `python -m benchmarks [GROUP...]`, from the checkout's root."""

import argparse
from pathlib import Path

import xxhash

from benchmarks.corpora import Corpora
from benchmarks.harness import HEADER, ROOT, measure
from benchmarks.jobs import GROUPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"by default all of: {', '.join(GROUPS)}")
    parser.add_argument("--corpus", type=Path, help="your own text, a sentence on each line")
    parser.add_argument(
        "--typos", type=Path, help="your own text with mistakes, or typed TAB intended"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="only the jobs whose names hold this")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"unknown group {unknown.pop()!r}; choose from {', '.join(GROUPS)}")

    name = (
        xxhash.xxh3_64_hexdigest(arguments.corpus.read_bytes()) if arguments.corpus else "packages"
    )
    folder = ROOT / "build/benchmarks" / name
    folder.mkdir(parents=True, exist_ok=True)
    data = Corpora(folder, arguments.corpus, arguments.typos)
    print(HEADER, flush=True)
    for group in arguments.groups or GROUPS:
        for job in GROUPS[group](data):
            if arguments.only in job.name:
                print(measure(job, folder, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
