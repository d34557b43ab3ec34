"""Cleaning up Tesseract's reading of blurred lines, with a channel learned from 1,200 of them.

python -m grammars.ocr [wikipedia|novel [PIXELS BLUR]]
"""

import re
import sys
from functools import partial

import fstlm
from grammars import corpora, scans, scoring

TRAINING_LINES, TEST_LINES = 1200, 400


def novel() -> tuple[list[str], list[str]]:
    """Two of Jane Austen's novels as the corpus, and the lines of a third to scan."""
    folder = corpora.nltk_corpus("gutenberg")
    emma, sense, persuasion = (
        [" ".join(line.split()) for line in (folder / name).read_text("latin-1").splitlines()]
        for name in ("austen-emma.txt", "austen-sense.txt", "austen-persuasion.txt")
    )
    return emma + sense, persuasion


def wikipedia() -> tuple[list[str], list[str]]:
    """Most articles as the corpus, and the sentences of the last ones to scan."""
    sentences = corpora.wikipedia("en-us").train
    return sentences[:-3000], sentences[-3000:]


def bare(line: str) -> str:
    return " ".join(re.findall(r"\w+(?:'\w+)*", line))


def main(text: str = "wikipedia", pixels: str = "14", blur: str = "1.35") -> None:
    corpus, pages = {"novel": novel, "wikipedia": wikipedia}[text]()
    lines = [line for line in pages if line.isascii() and 5 <= len(line.split()) <= 30]
    train, test = lines[:TRAINING_LINES], lines[-TEST_LINES:]
    scan = partial(scans.scanned, pixels=int(pixels), blur=float(blur))
    pairs = list(zip(scan(train), train, strict=True))
    alone, with_text = fstlm.train_pairs(pairs), fstlm.train_pairs(pairs, text=corpus)
    readers = {
        "as scanned": str,
        "pairs alone": lambda line: alone.transduce(line)[0].text,
        "pairs and text": lambda line: with_text.transduce(line)[0].text,
    }
    scoring.report(scanned := scan(test), test, readers)
    print("Without punctuation:")
    for name, read in readers.items():
        accuracy = scoring.word_accuracy(map(bare, map(read, scanned)), list(map(bare, test)))
        print(f"{accuracy:6.1%}  {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
