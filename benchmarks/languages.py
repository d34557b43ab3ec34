"""The figures of docs/languages.md: `python -m benchmarks.languages DICTIONARIES RUSSIAN.tsv`.

The folder has ru_RU, de_DE and fr_FR, each as a .dic and an .aff. The set has `typed TAB intended`
sentences. Clean prose comes from the English recipe's ingredients.
"""

import argparse
import shlex
from pathlib import Path

import fstlm
from benchmarks.accuracy import clean, sentences
from benchmarks.harness import ROOT, run
from fstlm.text.tables import read_pairs
from recipes.english import ingredients, texts

_FOLDER = ROOT / "build/benchmarks"


def built(dictionary: Path) -> fstlm.Corrector:
    """From the dictionary and its language's frequencies, by the command line."""
    code, lexicon = dictionary.name[:2], shlex.quote(str(dictionary.absolute()))
    took = run(f"fstlm build --language {code} --lexicon {lexicon} -o {code}.fstlm", _FOLDER)
    print(f"{dictionary.stem}: built in {took.seconds:.0f} s and {took.megabytes:,.0f} MB")
    return fstlm.Corrector.load(_FOLDER / f"{code}.fstlm")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionaries", type=Path)
    parser.add_argument("russian", type=Path)
    parser.add_argument("--cache", type=Path, default=ROOT / "build/ingredients")
    arguments = parser.parse_args()
    _FOLDER.mkdir(parents=True, exist_ok=True)

    dictionary, pairs = arguments.dictionaries / "ru_RU.dic", read_pairs(arguments.russian)
    russian, halves = built(dictionary), (pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :])
    print("  all:", sentences(russian, pairs))
    for name, taught, other in (("first", *halves[::-1]), ("second", *halves)):
        print(f"  {name} half:", sentences(russian, other))
        learned = fstlm.build(language="ru", lexicon=dictionary, pairs=taught)
        print("    with the other as pairs:", sentences(learned, other), flush=True)

    found = ingredients.fetch(arguments.cache)
    for name, language in (("de_DE", "german"), ("fr_FR", "french")):
        corrector = built(arguments.dictionaries / f"{name}.dic")
        debates = sorted((found.nltk / "europarl_raw" / language).iterdir())
        prose = [texts.detokenized(path.read_text("utf-8")) for path in debates]
        print("  Europarl:", clean(corrector, prose), flush=True)
        # The debates are older than the dictionary's rules for ß.
        if reformed := sum("ß" in t[e.start : e.end] for t in prose for e in corrector.check(t)):
            print(f"    {reformed:,} of the changes, as documents, are to a word with ß")
    print("  Wikipedia:", clean(corrector, list(texts.encyclopedia(found, language="fr-fr"))))


if __name__ == "__main__":
    main()
