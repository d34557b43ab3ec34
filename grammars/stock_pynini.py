"""Correcting with an exported corrector in stock pynini, without importing fstlm.

    fstlm convert corrector.fstlm corrector.far --format far
    python grammars/stock_pynini.py corrector.far "a lot of effert"

Stock composition is eager, so each word goes through E and L by itself and keeps a few readings.
"""

import sys
from pathlib import Path

import pynini

READINGS, MARGIN = 30, 10.0
"""The most readings of a word, and how many nats dearer than its best they may be."""


def read(path: Path) -> dict[str, pynini.Fst]:
    """E, L and G, from a FAR or a folder."""
    if path.is_dir():
        return {name: pynini.Fst.read(path / f"{name}.fst") for name in "ELG"}
    return dict(pynini.Far(str(path)))


def correct(machines: dict[str, pynini.Fst], sentence: str) -> str:
    """Lower-case words with spaces between them."""
    unedit = pynini.invert(machines["E"])
    lattice = pynini.accep("")
    for word in sentence.split():
        # Labels are code points, and E and L expect a space after every word.
        typed = pynini.accep(pynini.escape(f"{word} "), token_type="utf8")
        words = (typed @ unedit @ machines["L"]).project("output")
        if not words.num_states():
            raise ValueError(f"E cannot write {word!r}; give lower-case words in its alphabet")
        near = pynini.prune(words, weight=MARGIN).rmepsilon()
        lattice += pynini.shortestpath(near, nshortest=READINGS, unique=True).rmepsilon()
    best = pynini.shortestpath(lattice @ machines["G"])
    return str(best.string(machines["G"].output_symbols()))


if __name__ == "__main__":
    if len(sys.argv) != 3 or not Path(sys.argv[1]).exists():
        sys.exit("usage: stock_pynini.py FAR_OR_FOLDER SENTENCE")
    try:
        print(correct(read(Path(sys.argv[1])), sys.argv[2]))
    except ValueError as error:
        sys.exit(str(error))
