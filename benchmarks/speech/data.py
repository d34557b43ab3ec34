"""The speech benchmark's inputs, made once: a word trigram, and what wav2vec2 hears.

Held-out sentences are spoken by two Piper voices, with white noise at 10 dB, so that speech is
synthetic. The real recordings are those of Debian's pocketsphinx-testdata.
"""

import json
import re
import subprocess
import wave
import zlib
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import fstlm
from benchmarks.harness import ROOT
from fstlm.files import write_atomic
from recipes.english import ingredients, texts

FOLDER = ROOT / "build/benchmarks/speech"
RECOGNISER = "facebook/wav2vec2-base-960h"
VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "en/en_US/john/medium/en_US-john-medium",
)
SIZES = {"dev": 80, "test": 200}
RATE, NOISE_DB = 16_000, 10


def _sentences(paragraphs: Iterable[str]) -> Iterator[str]:
    for paragraph in paragraphs:
        plain = " ".join(paragraph.replace("’", "'").split())
        yield from re.split(r"(?:(?<=\w{4}[.?!])|(?<=\w{4}[.?!]\")) (?=\"?[A-Z])", plain)


def _words(sentence: str) -> str:
    return " ".join(re.findall(r"[a-z]+(?:'[a-z]+)*", sentence.lower()))


def _is_speakable(sentence: str) -> bool:
    """Digits and abbreviations would be spoken otherwise than they are written."""
    plain = re.fullmatch(r"[A-Za-z ,;'\"]+[.?!]", sentence) and not re.search("[A-Z]{2}", sentence)
    return bool(plain) and 6 <= len(_words(sentence).split()) <= 20


def _write_texts() -> None:
    """A hundredth of the speeches, encyclopedia and fiction is kept out of the trigram."""
    found = ingredients.fetch(ROOT / "build/ingredients")
    corpus, held_out = [], {}
    fiction = partial(texts.fiction, old_editions=True)
    for source in (texts.speeches, texts.encyclopedia, fiction, texts.glosses, texts.chat):
        for sentence in _sentences(source(found)):
            words = _words(sentence)
            if zlib.crc32(words.encode()) % 100:
                corpus.append(words)
            elif source not in (texts.glosses, texts.chat) and _is_speakable(sentence):
                held_out[words] = sentence
    chosen = iter(sorted(held_out.values(), key=lambda text: zlib.crc32(text.encode())))
    sets = {name: [next(chosen) for _ in range(size)] for name, size in SIZES.items()}
    (FOLDER / "corpus.txt").write_text("\n".join(corpus))
    (FOLDER / "sentences.json").write_text(json.dumps(sets))


def sentences() -> dict[str, list[str]]:
    """The development and test sentences, as they were written."""
    if not (FOLDER / "sentences.json").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        _write_texts()
    return json.loads((FOLDER / "sentences.json").read_text())


def corpus() -> list[str]:
    """The sentences that models may be trained on."""
    sentences()
    return (FOLDER / "corpus.txt").read_text().splitlines()


def trigram() -> Path:
    """The model, beside which `trigram.arpa` has the same for the peers."""
    if not (path := FOLDER / "trigram.fstlm").exists():
        lm = fstlm.train(corpus(), 3)
        lm.save(FOLDER / "trigram.arpa")
        lm.save(path)
    return path


@cache
def _recogniser() -> Any:
    from transformers import AutoModelForCTC, AutoProcessor

    processor = AutoProcessor.from_pretrained(RECOGNISER)
    labels = processor.tokenizer.get_vocab()
    (FOLDER / "labels.json").write_text(json.dumps(sorted(labels, key=labels.get)))
    return processor, AutoModelForCTC.from_pretrained(RECOGNISER)


@cache
def _voice(name: str) -> Any:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    model, config = (
        hf_hub_download("rhasspy/piper-voices", name + s) for s in (".onnx", ".onnx.json")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.set_seed(0)
    return PiperVoice(
        session=onnxruntime.InferenceSession(model, options),
        config=PiperConfig.from_dict(json.loads(Path(config).read_text())),
    )


def _spoken(sentence: str, number: int) -> np.ndarray:
    chunks = list(_voice(VOICES[number % len(VOICES)]).synthesize(sentence))
    sound = np.concatenate([chunk.audio_float_array for chunk in chunks])
    sound = np.fft.irfft(np.fft.rfft(sound), len(sound) * RATE // chunks[0].sample_rate)
    noise = np.random.default_rng(number).standard_normal(len(sound))
    return sound + noise * sound.std() * 10 ** (-NOISE_DB / 20)


def _heard(sound: np.ndarray) -> np.ndarray:
    import torch

    processor, model = _recogniser()
    with torch.inference_mode():
        logits = model(**processor(sound, sampling_rate=RATE, return_tensors="pt")).logits
    return logits[0].log_softmax(-1).numpy()


def _recordings() -> Iterator[tuple[str, np.ndarray]]:
    subprocess.run(["apt-get", "download", "pocketsphinx-testdata"], cwd=FOLDER, check=True)
    subprocess.run(["dpkg-deb", "-x", next(FOLDER.glob("*.deb")), FOLDER / "debian"], check=True)
    root = FOLDER / "debian/usr/share/pocketsphinx/test/data"
    for listing in (root / "librivox/transcription", root / "cards/cards.transcription"):
        for text, name in re.findall(r"<s>(.*)</s>\s*\((.*)\)", listing.read_text()):
            with wave.open(str(listing.parent / f"{name}.wav")) as file:
                yield _words(text), np.frombuffer(file.readframes(-1), "<i2") / 32768


def utterances(name: str) -> dict[str, np.ndarray]:
    """For each transcript of `dev`, `test` or `real`, its frames-by-labels log probabilities."""
    if not (path := FOLDER / f"{name}.npz").exists():
        written = sentences().get(name, [])
        spoken = ((_words(text), _spoken(text, number)) for number, text in enumerate(written))
        heard = {text: _heard(sound) for text, sound in chain(spoken if written else _recordings())}
        with write_atomic(path) as file:
            np.savez(file, **heard)
    return dict(np.load(path))


def labels() -> list[str]:
    if not (FOLDER / "labels.json").exists():
        _recogniser()
    return json.loads((FOLDER / "labels.json").read_text())
