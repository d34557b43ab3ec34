"""The accuracy figures of docs/correcting.md: `python -m benchmarks.accuracy [SET.tsv...]`.

A set has lines of `typed TAB intended`: sentences, or single words if it is named *.pairs.tsv.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import fstlm
from benchmarks.harness import ROOT
from fstlm import channels
from fstlm.decode.agenda import Beam
from fstlm.decode.readings import NO_READINGS
from fstlm.spelling.evaluation import Evaluation
from fstlm.spelling.speller import THOROUGH
from fstlm.text.tables import read_pairs
from recipes.english import ingredients, mistakes, texts

Pairs = Sequence[tuple[str, str]]

_UNEDITED = ("blog", "email", "ficlets", "jokes", "movie-script", "spam", "twitter")
_VERY_WIDE = replace(THOROUGH, beam=Beam(1000, 22.0, 2.0), margin=14.0, context=20.0)


def _summary(result: Evaluation) -> str:
    return (
        f"wrong {result.wrong_before:.2f}% -> {result.wrong_after:.2f}%, "
        f"corrected {result.corrected:.1f}%, broken {result.broken:.2f}%"
    )


def sentences(corrector: fstlm.Corrector, pairs: Pairs) -> str:
    typed = [text for text, _ in pairs]
    wide = replace(corrector.speller, effort=_VERY_WIDE, stored=NO_READINGS)
    best = fstlm.Corrector.of(wide, corrector.weights).correct_batch(typed, threads=2)
    missed = sum(a != b for a, b in zip(corrector.correct_batch(typed), best, strict=True))
    confident = fstlm.evaluate(corrector, pairs, threshold=0.9).precision
    return (
        f"{_summary(fstlm.evaluate(corrector, pairs))}; edits above 0.9 right {confident:.1f}%; "
        f"beam misses {missed / len(typed):.2%} of lines"
    )


def words(corrector: fstlm.Corrector, pairs: Pairs) -> str:
    lists = corrector.suggest_batch([typed.lower() for typed, _ in pairs])
    hits = [
        [s.lower() == pair[1].lower() for s in listed]
        for pair, listed in zip(pairs, lists, strict=True)
    ]
    first, five = (sum(any(row[:n]) for row in hits) / len(pairs) for n in (1, 5))
    return f"{len(pairs)} words, first {first:.1%}, first five {five:.1%}"


def clean(corrector: fstlm.Corrector, documents: list[str]) -> str:
    total = sum(len(document.split()) for document in documents)
    whole = sum(len(corrector.check(document)) for document in documents)
    by_line = len(corrector.check("\n".join(documents), lines=True))
    return (
        f"{total:,} words, changed {whole / total:.3%} as documents, {by_line / total:.3%} by line"
    )


def french(found: ingredients.Ingredients) -> str:
    """Built from a million words with no pairs, and tested on sampled typos."""
    debates = (p.read_text("utf-8") for p in sorted((found.nltk / "europarl_raw/french").iterdir()))
    prose, count = [], 0
    for text in chain(texts.encyclopedia(found, language="fr-fr"), debates):
        prose.append(" ".join(text.split()[: 10**6 - count]))
        count += len(prose[-1].split())
    right = [
        " ".join(t.split()) for t in texts.encyclopedia(found, held_out=True, language="fr-fr")
    ]
    slips = channels.union(channels.keyboard("azerty"), channels.dropped_accents(3.0))
    typed = channels.sample(slips, "\n".join(right), rate=0.03).split("\n")
    pairs, corrector = list(zip(typed, right, strict=True)), fstlm.build(prose)
    half = len(pairs) // 2
    before = _summary(fstlm.evaluate(corrector, pairs[half:]))
    fstlm.tune(corrector, text=right[:half])
    return f"{count:,} words; {before}; tuned: {_summary(fstlm.evaluate(corrector, pairs[half:]))}"


def main() -> None:
    corrector, found = fstlm.Corrector.english(), ingredients.fetch(ROOT / "build/ingredients")
    trained_on = set(mistakes.pairs(found))
    for path in map(Path, sys.argv[1:]):
        pairs = read_pairs(path)
        if not path.name.endswith(".pairs.tsv"):
            print(path.name, sentences(corrector, pairs))
            continue
        print(path.name, words(corrector, pairs))
        for name, seen in (("seen in training", True), ("unseen", False)):
            part = [p for p in pairs if ((p[0].lower(), p[1].lower()) in trained_on) == seen]
            print(f"  {name}:", words(corrector, part) if part else "none")
    masc = [text for name, text in texts.masc(found).items() if not name.startswith(_UNEDITED)]
    news = [
        (found.nltk / "abc" / name).read_text("latin-1") for name in ("rural.txt", "science.txt")
    ]
    print("Wikipedia", clean(corrector, list(texts.encyclopedia(found, held_out=True))))
    print("MASC", clean(corrector, masc))
    print("ABC news", clean(corrector, "\n\n".join(news).split("\n\n")))
    print("French", french(found))


if __name__ == "__main__":
    main()
