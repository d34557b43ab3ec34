"""Look names up in a catalogue, beside RapidFuzz and symspellpy: `python -m benchmarks.catalogue`.

Each query is a name with one or two random typos. Times are CPU seconds.
"""

import argparse
import random
import string
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

import fstlm

_KEYS = string.ascii_lowercase


def mistyped(name: str, chance: random.Random) -> str:
    """With one or two letters replaced, added, dropped or swapped, anywhere."""
    typed = name
    for _ in range(chance.choice((1, 2))):
        at, key = chance.randrange(len(typed)), chance.choice(_KEYS)
        before, here, after = typed[:at], typed[at], typed[at + 1 :]
        ways = key + after, key + here + after, after, after[:1] + here + after[1:]
        typed = before + chance.choice(ways) or name
    return typed if typed != name else mistyped(name, chance)


def _accuracy(path: Path, names: list[str], meant: list[str], typed: list[str]) -> None:
    from rapidfuzz import fuzz, process
    from rapidfuzz.distance import OSA

    def report(who: str, answers: Iterable[str]) -> None:
        right = sum(answer == name for answer, name in zip(answers, meant, strict=True))
        print(f"{who}: {right / len(meant):.2%} right first", flush=True)

    found = fstlm.build(catalogue=path).suggest_batch(typed, 1)
    report("fstlm", ("".join(best) for best in found))
    folded = [name.lower() for name in names]
    for who, scorer in (
        ("OSA.distance", OSA.distance),
        ("OSA.normalized_similarity", OSA.normalized_similarity),
        ("fuzz.ratio", fuzz.ratio),
    ):
        best = (process.extractOne(query.lower(), folded, scorer=scorer) for query in typed)
        report(f"RapidFuzz, {who}", (names[index] for _, _, index in best))


def _seconds(work: Callable[[], object], rounds: int = 5) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return median(times)


def _speed(path: Path, names: list[str], typed: list[str]) -> None:
    from symspellpy import SymSpell, Verbosity

    def build() -> fstlm.Corrector:
        corrector = fstlm.build(catalogue=path)
        corrector.suggest(typed[0])  # The first look-up makes the index.
        return corrector

    def load() -> None:
        for name in names:
            peer.create_dictionary_entry(name, 1)

    def look_up(verbosity: Verbosity) -> float:
        return _seconds(lambda: [peer.lookup(query, verbosity, 2) for query in typed])

    ours, peer = build(), SymSpell()  # Compiles what is not cached.
    building, loading = _seconds(build), _seconds(load, 1)
    print(f"build: fstlm {building:.3f} s, symspellpy {loading:.3f} s: {loading / building:.1f}x")
    for n, verbosity in ((1, Verbosity.TOP), (5, Verbosity.ALL)):
        theirs = look_up(verbosity)
        print(f"symspellpy lookup, {verbosity.name}: {len(typed) / theirs:,.0f}/s")
        for who, work in (
            ("suggest", lambda n=n: [ours.suggest(query, n) for query in typed]),
            ("suggest_batch", lambda n=n: ours.suggest_batch(typed, n)),
        ):
            seconds = _seconds(work)
            print(f"  fstlm {who}, n={n}: {len(typed) / seconds:,.0f}/s: {theirs / seconds:.1f}x")
    prefixes = [query[:8] for query in typed[:200]]
    ours.complete(prefixes[0])
    seconds = _seconds(lambda: [ours.complete(prefix) for prefix in prefixes])
    print(f"fstlm complete: {len(prefixes) / seconds:,.0f}/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["accuracy", "speed"])
    parser.add_argument("names", type=Path, help="a name on each line, without counts")
    parser.add_argument("--queries", type=int, default=2000)
    options, chance = parser.parse_args(), random.Random(0)
    names = options.names.read_text("utf-8").splitlines()
    meant = chance.choices(names, k=options.queries)
    typed = [mistyped(name, chance) for name in meant]
    if options.measure == "accuracy":
        _accuracy(options.names, names, meant, typed)
    else:
        _speed(options.names, names, typed)


if __name__ == "__main__":
    main()
