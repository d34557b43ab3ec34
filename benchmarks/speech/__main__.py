"""CTC decoding beside pyctcdecode and flashlight-text: words wrong, CPU time, and long audio."""

import argparse
import json
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np

import fstlm
from benchmarks.speech import data, decoders
from fstlm.speech.tuning import words_wrong

_SETS, _FRAMES_A_MINUTE = ("test", "real"), 3000


def _row(title: str, texts: dict[str, list[str]]) -> None:
    cells = []
    for name in _SETS:
        right = list(data.utterances(name))
        wrong, words = words_wrong(texts[name], right), len(" ".join(right).split())
        cells.append(f"{wrong / words:.2%} ({wrong} of {words:,})")
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def _peer_rows(peer: str, build: Callable[[], decoders.Transcriber]) -> None:
    """Tuning a peer takes minutes, so its transcripts are kept."""
    if not (path := data.FOLDER / f"{peer}.json").exists():
        transcribe = build()
        settings = {f"tuned to {(best := decoders.tuned(transcribe))[:3]}": best}
        if peer == "pyctcdecode":
            settings["defaults"] = decoders.PYCTCDECODE_DEFAULTS
        rows = {k: {name: transcribe(name, s) for name in _SETS} for k, s in settings.items()}
        path.write_text(json.dumps(rows))
    for title, texts in json.loads(path.read_text()).items():
        _row(f"{peer}, {title}", texts)


def accuracy(decoder: fstlm.CtcDecoder, flashlight: Path | None) -> None:
    print("| Decoder | Synthetic | Recorded |\n|---|---|---|")
    _row("greedy", {name: decoders.greedy(name) for name in _SETS})
    _peer_rows("pyctcdecode", decoders.pyctcdecode)
    if flashlight:
        _peer_rows("flashlight", lambda: decoders.flashlight(flashlight))
    dev = data.utterances("dev")
    tuned = decoder.tune(dev.values(), dev)
    for title, one in (("defaults", decoder), (f"tuned to {tuple(tuned.weights.values())}", tuned)):
        results = {name: one.decode_batch(data.utterances(name).values()) for name in _SETS}
        _row(f"fstlm, {title}", {name: [best.text for [best] in results[name]] for name in _SETS})


def _cpu_seconds(decode: Callable[[np.ndarray], object], utterances: list[np.ndarray]) -> float:
    decode(utterances[0][:100])
    start = time.process_time()
    for rows in utterances:
        decode(rows)
    return time.process_time() - start


def cpu_time(decoder: fstlm.CtcDecoder, most: int) -> None:
    """Both at their defaults, an utterance at a time, in turns, once built."""
    utterances, peer = list(data.utterances("test").values())[:most], decoders.build_pyctcdecode()
    decoder.decode_batch(utterances[:20])
    turns = [[_cpu_seconds(d.decode, utterances) for d in (decoder, peer)] for _ in range(3)]
    ours, theirs = np.median(turns, axis=0) / len(utterances) * 1000
    print(
        f"an utterance: fstlm {ours:.2f} ms, pyctcdecode {theirs:.2f} ms, {ours / theirs:.3f} of it"
    )


def long_audio(decoder: fstlm.CtcDecoder, minutes: float) -> None:
    """The test set's frames, run together and repeated, as one array."""
    test = data.utterances("test")
    frames = np.concatenate(list(test.values()))
    wrong = words_wrong([decoder.decode(frames)[0].text], [" ".join(test)])
    print(f"the test set as one array of {len(frames):,} frames: {wrong} words wrong")
    print("| Minutes | CPU seconds | Result, MB | Peak beyond the result, MB |\n|---|---|---|---|")
    for share in (0.1, 1, 6):
        rows = np.resize(frames, (int(share * minutes * _FRAMES_A_MINUTE), frames.shape[1]))
        seconds = _cpu_seconds(decoder.decode, [rows])
        tracemalloc.start()
        result = decoder.decode(rows)
        kept, peak = np.array(tracemalloc.get_traced_memory()) / 1e6
        tracemalloc.stop()
        print(f"| {share * minutes:g} | {seconds:.3f} | {kept:.2f} | {peak - kept:.1f} |")
        del result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["accuracy", "time", "long"])
    parser.add_argument("--flashlight", type=Path, help="a Python that has flashlight-text")
    parser.add_argument("--utterances", type=int, default=200, help="how many to time")
    parser.add_argument("--minutes", type=float, default=10, help="the length of the long audio")
    arguments = parser.parse_args()
    decoder = fstlm.CtcDecoder(data.labels(), fstlm.load(data.trigram()))
    match arguments.measure:
        case "accuracy":
            accuracy(decoder, arguments.flashlight)
        case "time":
            cpu_time(decoder, arguments.utterances)
        case "long":
            long_audio(decoder, arguments.minutes)


if __name__ == "__main__":
    main()
