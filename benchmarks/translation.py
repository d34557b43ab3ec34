"""Time training and translating French to English: `python -m benchmarks.translation`."""

import argparse
import time
from collections.abc import Callable

import fstlm
from grammars import corpora
from grammars.translation import bleu


def _timed[R](work: Callable[[], R]) -> tuple[R, float, float]:
    """The result, then seconds on the clock and of CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - clock, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, help="train and test on only this many of each")
    train, test = (pairs[: parser.parse_args().pairs] for pairs in corpora.parliament())
    french, english = map(list, zip(*test, strict=True))
    fstlm.train_translation(train[:500]).transduce(french[0])  # Compiles what is not cached.

    model, clock, cpu = _timed(lambda: fstlm.train_translation(train))
    print(f"training on {len(train):,} pairs: {clock:.1f} s, {cpu:.1f} s of CPU")
    words = sum(len(line.split()) for line in french)
    for name, threads in (("one thread", 1), ("every core", None)):
        found, clock, cpu = _timed(lambda n=threads: model.transduce_batch(french, threads=n))
        print(f"translating, {name}: {words / clock:,.0f} words/s, {words / cpu:,.0f} a CPU second")
    print(f"BLEU {bleu([best.text for [best] in found], english):.2f}")


if __name__ == "__main__":
    main()
