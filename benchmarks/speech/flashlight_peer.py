"""flashlight-text's lexicon decoder, in a Python of its own: it has wheels up to 3.12.

The argument is the benchmark's folder. Each line of input is a JSON list of a set of utterances,
a beam size, a weight and a word score. The answer is a line with the list of transcripts.
"""

import json
import math
import sys
from pathlib import Path

import numpy as np
from flashlight.lib.text import decoder as library
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary


def main() -> None:
    folder = Path(sys.argv[1])
    columns = {s.lower(): i for i, s in enumerate(json.loads((folder / "labels.json").read_text()))}
    blank, bar = columns["<pad>"], columns["|"]
    words = [*(folder / "words.txt").read_text().split(), "<unk>"]
    lm, trie = (
        KenLM(str(folder / "trigram.arpa"), Dictionary(words)),
        library.Trie(len(columns), bar),
    )
    for number, word in enumerate(words[:-1]):
        spelling = [*map(columns.get, word), bar]
        trie.insert(spelling, number, lm.score(lm.start(False), number)[1])
    trie.smear(library.SmearingMode.MAX)
    # Its words end with a bar, so one more frame gives the last word its own.
    closing = np.where(np.arange(len(columns)) == bar, 0, -100).astype(np.float32)

    for line in sys.stdin:
        name, size, weight, bonus = json.loads(line)
        options = library.LexiconDecoderOptions(
            *(size, len(columns), 25, weight * math.log(10), bonus, -math.inf, 0, False),
            library.CriterionType.CTC,
        )
        decoder = library.LexiconDecoder(options, trie, lm, bar, blank, len(words) - 1, [], False)
        texts = []
        for rows in np.load(folder / f"{name}.npz").values():
            rows = np.vstack([rows, closing])
            best = max(decoder.decode(rows.ctypes.data, *rows.shape), key=lambda one: one.score)
            texts.append(" ".join(words[number] for number in best.words if number >= 0))
        print(json.dumps(texts), flush=True)


if __name__ == "__main__":
    main()
