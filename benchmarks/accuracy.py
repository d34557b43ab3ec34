"""The accuracy figures of docs/correcting.md: `python -m benchmarks.accuracy [SET...]`.

A set is a file of `typed TAB intended` lines (sentences, or single words if it is named
*.pairs.tsv), or the folder of an edited manual. Clean and foreign text come from the recipe's
ingredients.
"""

import argparse
import random
import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import fstlm
from benchmarks.harness import ROOT
from fstlm import markup
from fstlm.text.tables import read_pairs
from recipes.english import ingredients, mistakes, texts

type Pairs = Sequence[tuple[str, str]]

_UNEDITED = ("blog", "email", "ficlets", "jokes", "movie-script", "spam", "twitter")
_LANGUAGES = ("german", "dutch", "french", "spanish", "italian")
_PAGES = ("markdown", "html", "rst")


def sentences(corrector: fstlm.Corrector, pairs: Pairs) -> str:
    result, sure = (fstlm.evaluate(corrector, pairs, threshold=t) for t in (0.0, 0.9))
    return (
        f"wrong {result.wrong_before:.2f}% -> {result.wrong_after:.2f}%, corrected "
        f"{result.corrected:.1f}%, broken {result.broken:.2f}%; "
        f"edits above 0.9 right {sure.precision:.1f}%"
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


def sample(documents: list[str], words: int | None) -> list[str]:
    """Documents drawn at random, until they have so many words."""
    drawn = random.Random(0).sample(documents, len(documents))
    sizes = accumulate((len(document.split()) for document in drawn), initial=0)
    return [d for d, size in zip(drawn, sizes, strict=False) if not words or size < words]


def clean_texts(found: ingredients.Ingredients) -> dict[str, list[str]]:
    """Edited English and other languages, none of which the model or its weights have seen."""
    news = [(found.nltk / "abc" / n).read_text("latin-1") for n in ("rural.txt", "science.txt")]
    debates = {name: max((found.nltk / "europarl_raw" / name).iterdir()) for name in _LANGUAGES}
    return {
        "Wikipedia": list(texts.encyclopedia(found, held_out=True)),
        "MASC": [
            text for name, text in texts.masc(found).items() if not name.startswith(_UNEDITED)
        ],
        "ABC news": "\n\n".join(news).split("\n\n"),
        **{name: [texts.detokenized(path.read_text("utf-8"))] for name, path in debates.items()},
    }


def pages(folder: Path) -> list[list[str]]:
    """The passages of each page of a manual."""
    kinds = {path: markup.kind_of(path) for path in sorted(folder.rglob("*")) if path.is_file()}
    return [
        [passage.text for passage in markup.read(path.read_text("utf-8", "replace"), kind)]
        for path, kind in kinds.items()
        if kind in _PAGES
    ]


def planted(manual: list[list[str]], pairs: Pairs) -> list[tuple[str, int, str]]:
    """For each page, a passage with one real misspelling, where that is, and the right word."""
    rng, misspellings, found = random.Random(0), dict[str, list[str]](), []
    for typed, intended in pairs:
        if typed.isalpha() and typed.islower():
            misspellings.setdefault(intended, []).append(typed)
    for page in manual:
        places = [
            match
            for passage in page
            for match in re.finditer(r"(?<=[a-z] )[a-z]{4,}(?= [a-z])", passage)
            if match[0] in misspellings
        ]
        if places:
            match = rng.choice(places)
            typo = *match.span(), rng.choice(misspellings[match[0]])
            found.append((markup.apply(match.string, [typo]), match.start(), match[0]))
    return found


def manual(corrector: fstlm.Corrector, folder: Path, pairs: Pairs) -> str:
    read = pages(folder)
    passages, typos = [passage for page in read for passage in page], planted(read, pairs)
    findings = sum(len(corrector.check(passage)) for passage in passages)
    mended = sum(
        any((e.start, e.replacement) == (at, word) for e in corrector.check(text))
        for text, at, word in typos
    )
    size = sum(len(passage.split()) for passage in passages)
    return f"{size:,} words, {findings} findings; {mended} of {len(typos)} planted typos mended"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--cache", type=Path, default=ROOT / "build/ingredients")
    parser.add_argument("--accurate", action="store_true")
    parser.add_argument("--words", type=int, help="of each clean text, if not all of it")
    arguments = parser.parse_args()
    corrector = fstlm.Corrector.english(accurate=arguments.accurate)
    found = ingredients.fetch(arguments.cache)
    trained_on, sets = set(mistakes.pairs(found)), arguments.sets
    lists = {path: read_pairs(path) for path in sets if path.name.endswith(".pairs.tsv")}
    for path in sets:
        if path.is_dir():
            print(
                path.name, manual(corrector, path, next(iter(lists.values()), sorted(trained_on)))
            )
        elif path not in lists:
            print(path.name, sentences(corrector, read_pairs(path)))
    for path, pairs in lists.items():
        print(path.name, words(corrector, pairs))
        for name, seen in (("seen in training", True), ("unseen", False)):
            part = [p for p in pairs if ((p[0].lower(), p[1].lower()) in trained_on) == seen]
            print(f"  {name}:", words(corrector, part) if part else "none")
    for name, documents in clean_texts(found).items():
        print(name, clean(corrector, sample(documents, arguments.words)))


if __name__ == "__main__":
    main()
