"""Long audio, and audio in pieces."""

import random
import tracemalloc

import numpy as np
import pytest

import fstlm
from fstlm.speech import stream

WORDS = ["sun", "sunny", "day", "days", "a", "nun"]
RANDOM = random.Random(0)
LM = fstlm.train([" ".join(RANDOM.choices(WORDS, k=6)) for _ in range(30)], 3, "witten-bell")
PIECES = ["<blank>", "▁sun", "ny", "▁day", "s", "▁a", "▁n", "un"]
SPLIT = dict(zip(WORDS, ["▁sun", "▁sun ny", "▁day", "▁day s", "▁a", "▁n un"], strict=True))


def noisy(rows, seed=0):
    return np.logaddexp(rows, np.random.default_rng(seed).normal(-11, 1.2, rows.shape))


@pytest.fixture
def short_windows(monkeypatch):
    return lambda: [
        monkeypatch.setattr(stream, *pair) for pair in [("WINDOW", 120), ("LOOKAHEAD", 30)]
    ]


@pytest.mark.parametrize("kind", ["letters", "pieces", "phonemes", "no model"])
def test_windows_leave_the_best_reading_as_it_is(kind, letters, frames, short_windows):
    words = random.Random(1).choices(WORDS, k=60)
    labels, options = letters, {"hotwords": {"sunny day": 1}}
    said = " ".join(words) if kind != "phonemes" else "".join(words)
    if kind == "pieces":
        labels = PIECES
        said = [s for w in words for piece in SPLIT[w].split() for s in (piece, piece, PIECES[0])]
    elif kind == "phonemes":
        options["lexicon"] = {word: [list(word)] for word in WORDS}
    decoder = fstlm.CtcDecoder(labels, None if kind == "no model" else LM, **options)
    rows = noisy(frames(said, labels))
    whole = decoder.decode(rows, 3)
    short_windows()
    cut = decoder.decode(rows, 3)
    assert whole[0].text == " ".join(words)
    assert len({one.text for one in cut}) == 3
    assert [word[:3] for word in whole[0].words] == [word[:3] for word in cut[0].words]
    assert whole[0][2:] == pytest.approx(cut[0][2:], abs=1e-2)
    assert [one.cost for one in cut] == sorted(one.cost for one in cut)


@pytest.mark.parametrize("size", [1, 7, 200])
def test_the_size_of_the_pieces_changes_nothing(size, letters, frames, short_windows):
    short_windows()
    decoder, rows = fstlm.CtcDecoder(letters, LM), noisy(frames("a sunny dashwood day " * 8))
    live = decoder.stream(2)
    for start in range(0, len(rows), size):
        live.feed(piece := rows[start : start + size].copy())
        piece[:] = 0
        if start == size == 7:
            assert live.results()[0].text == "a sunny"
    assert live.results() == decoder.decode(rows, 2)


def test_a_long_silence_keeps_the_context_and_the_frames(letters, frames):
    decoder, pause = fstlm.CtcDecoder(letters, LM), ["<pad>"] * 3000
    [best] = decoder.decode(frames([*pause, *"sun", *pause, *"|day", *pause]))
    assert [word[:3] for word in best.words] == [("sun", 3000, 3002), ("day", 6004, 6006)]
    assert best.language_cost == pytest.approx(-LM.score("sun day") * np.log(10))


@pytest.mark.parametrize("spread", [1, 4])
def test_noise_is_decoded_to_something(letters, spread):
    rows = np.random.default_rng(0).normal(0, spread, (900, len(letters)))
    [best] = fstlm.CtcDecoder(letters, LM).decode(rows)
    marks = [frame for word in best.words for frame in word[1:3]]
    assert marks == sorted(marks)
    assert best.acoustic_cost >= -(rows.max(axis=1) - np.logaddexp.reduce(rows, axis=1)).sum() - 0.1


def test_memory_does_not_grow_past_the_result(letters, frames):
    decoder, rows, beyond = fstlm.CtcDecoder(letters, LM), frames("a sunny day " * 1200), []
    decoder.decode(rows[:1000])
    for size in (len(rows) // 10, len(rows)):
        tracemalloc.start()
        [best] = decoder.decode(rows[:size])
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        beyond.append(peak - kept)
    assert len(best.words) == 3600
    assert beyond[1] < 1.2 * beyond[0]
