"""Whatever the frames, labels and windows, transcripts are well formed."""

import numpy as np
import pytest

import fstlm
from fstlm.speech import stream

TEXT = ["a ab", "ab b", "ba aa a"]
WORDS, CHARS = (fstlm.train(TEXT, 2, "witten-bell", tokens=kind) for kind in ("words", "chars"))
LETTERS, PIECES = ["", " ", "a", "b", "<s>"], ["▁a", "a", "<blk>", "b", "▁ab", "▁", "b▁a", "▁▁"]
LEXICON = {"a": ["a"], "ab": ["a b", "b a"], "b": ["b"], "new": ["b b a"]}
SETTINGS = [
    *(
        {"labels": s, "lm": lm}
        for s in (LETTERS, PIECES, ["a", "b"])
        for lm in (WORDS, CHARS, None)
    ),
    *({"labels": s, "lm": WORDS, "lexicon": LEXICON} for s in (LETTERS, ["a", "b"])),
]


@pytest.mark.parametrize("seed", range(len(SETTINGS) * 2))
def test_random_frames(seed, monkeypatch):
    monkeypatch.setattr(stream, "WINDOW", 24)
    monkeypatch.setattr(stream, "LOOKAHEAD", 4)
    settings, random = SETTINGS[seed // 2], np.random.default_rng(seed)
    decoder = fstlm.CtcDecoder(**settings, hotwords={"a b": 1} if seed % 2 else ())
    columns = max(len(settings["labels"]), 3)
    for size in (1, 2, 23, 24, 25, 90):
        rows = random.normal(0, random.choice([2, 8]), (size, columns)) / 2
        rows = np.repeat(rows, random.choice([1, 9]), axis=0)[:size]
        floor = (np.logaddexp.reduce(rows, axis=1) - rows.max(axis=1)).sum()
        found = decoder.decode(rows, 3)
        assert len({one.text for one in found}) == len(found) > 0
        assert np.all(np.diff([one.cost for one in found]) > -1e-3)
        for one in found:
            marks = [frame for word in one.words for frame in (word.first_frame, word.last_frame)]
            assert all(0 <= frame < size for frame in marks)
            assert marks[::2] == sorted(marks[::2])
            assert all(word.first_frame <= word.last_frame for word in one.words)
            assert all(0 < word.confidence <= 1 for word in one.words)
            assert floor - 1e-3 <= one.acoustic_cost < np.inf
