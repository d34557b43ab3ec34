"""What reading markup costs and misses: `python -m benchmarks.markup {time,planted} FOLDER...`.

`time` gives, for each kind, the CPU time of finding the prose as a share of the time of correcting
it. `planted` puts misspellings into Markdown pages, and counts how many are seen there and how many
in their sentences alone. markdown-it-py, not fstlm, says what is prose and what the sentence is.
"""

import argparse
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import fstlm
from fstlm import markup

_KINDS = ("text", "markdown", "html", "rst", "latex", "python", "javascript")
_CHARS_PER_KIND = 1_000_000
_WORD = re.compile(r"\b[A-Za-z][a-z]{4,}\b")
_MARK = re.compile(r"Zq(\d+)qZ")
_WORDS_PER_TYPO = 100


def _texts(folders: list[Path]) -> dict[str, list[str]]:
    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
    random.Random(0).shuffle(paths)
    texts, sizes = defaultdict(list), Counter()
    for path in paths:
        if (kind := markup.kind_of(path)) in _KINDS and sizes[kind] < _CHARS_PER_KIND:
            text = path.read_bytes().decode(errors="replace")
            if "\ufffd" not in text and len(text) < _CHARS_PER_KIND // 4:
                texts[kind].append(text)
                sizes[kind] += len(text)
    return texts


def time_kinds(folders: list[Path]) -> None:
    corrector, found = fstlm.Corrector.english(), _texts(folders)
    print("| Kind | Files | Words | Finding, µs a word | Correcting | Added |\n" + "|---" * 6 + "|")
    for kind in filter(found.__contains__, _KINDS):
        texts = found[kind]
        corrector.correct(max(texts, key=len), kind=kind)
        start = time.process_time()
        words = [[passage.text for passage in markup.read(text, kind)] for text in texts]
        middle = time.process_time()
        for text in texts:
            corrector.correct(text, kind=kind)
        finding, both = middle - start, time.process_time() - middle
        count = sum(len(passage.split()) for passages in words for passage in passages) or 1
        each = f"{finding / count * 1e6:.1f} | {(both - finding) / count * 1e6:.1f}"
        print(f"| {kind} | {len(texts)} | {count:,} | {each} | {finding / (both - finding):.0%} |")


def _sentences(page: str) -> Iterator[str]:
    """Those of a page's text, with `code` for each piece of inline code."""
    from markdown_it import MarkdownIt

    for block in MarkdownIt("commonmark").enable("table").parse(page):
        pieces, in_address = [], False
        for token in block.children or ():
            if token.markup == "autolink":
                in_address = token.type == "link_open"
            elif token.type in ("text", "image") and not in_address:
                pieces.append(token.content)
            elif token.type in ("code_inline", "softbreak", "hardbreak"):
                pieces.append("`code`" if token.type == "code_inline" else " ")
        yield from re.split(r"(?<=[.!?])\s+(?=[A-Z])", "".join(pieces))


def _mistyped(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return rng.choice([swapped, word[:at] + word[at + 1 :], word[: at + 1] + word[at:]])


def plant(folders: list[Path], rounds: int) -> None:
    corrector, rng, counts = fstlm.Corrector.english(), random.Random(0), Counter()
    for page in _texts(folders)["markdown"] * rounds:
        chance = len(page.split()) / _WORDS_PER_TYPO / (len(_WORD.findall(page)) + 1)
        places = [match for match in _WORD.finditer(page) if rng.random() < chance]
        typos = [_mistyped(match[0], rng) for match in places]
        marked = markup.apply(page, [(*m.span(), f"Zq{i}qZ") for i, m in enumerate(places)])
        planted = markup.apply(page, [(*m.span(), t) for m, t in zip(places, typos, strict=True)])
        edits = corrector.check(planted, kind="markdown")
        for sentence in _sentences(marked):
            for mark in _MARK.finditer(sentence):
                i, filled = int(mark[1]), lambda found, typos=typos: typos[int(found[1])]
                at = len(_MARK.sub(filled, sentence[: mark.start()]))
                alone = corrector.check(_MARK.sub(filled, sentence))
                counts["alone"] += any(edit.start <= at < edit.end for edit in alone)
                at = places[i].start() + sum(len(typos[j]) - len(places[j][0]) for j in range(i))
                counts["page"] += any(edit.start <= at < edit.end for edit in edits)
                counts["planted"] += 1
    print(
        f"planted {counts['planted']:,}; seen in the page {counts['page']:,}, "
        f"alone {counts['alone']:,}: {counts['page'] / counts['alone']:.1%} as often"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["time", "planted"])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=5, help="of planting in each page")
    arguments = parser.parse_args()
    if arguments.measure == "time":
        time_kinds(arguments.folders)
    else:
        plant(arguments.folders, arguments.rounds)


if __name__ == "__main__":
    main()
