"""From a WAV file to text, with wav2vec2 and a language model.

pip install . torch transformers soundfile soxr
python examples/transcribe.py speech.wav model.fstlm --hotword Dashwood
"""

import argparse
import sys
from collections.abc import Iterator

import soundfile
import soxr
import torch
from transformers import AutoModelForCTC, AutoProcessor

import fstlm

RECOGNISER = "facebook/wav2vec2-base-960h"
RATE, FRAME = 16_000, 320
PIECE, CONTEXT = 1000 * FRAME, 100 * FRAME
"""The recogniser hears twenty seconds at a time, and two more on each side."""


def logits(path: str, processor, model) -> Iterator[torch.Tensor]:
    sound, rate = soundfile.read(path, dtype="float32", always_2d=True)
    sound = soxr.resample(sound.mean(axis=1), rate, RATE)
    for start in range(0, len(sound) - 2 * FRAME, PIECE):
        before = min(start, CONTEXT)
        heard = sound[start - before : start + PIECE + CONTEXT]
        with torch.inference_mode():
            frames = model(**processor(heard, sampling_rate=RATE, return_tensors="pt")).logits[0]
        yield frames[before // FRAME : (before + PIECE) // FRAME]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sound", help="a WAV or FLAC file of English speech")
    parser.add_argument("model", help="a language model, such as a .fstlm or ARPA file")
    parser.add_argument("--hotword", action="append", default=[], help="a word or phrase to favour")
    arguments = parser.parse_args()

    lm, processor = fstlm.load(arguments.model), AutoProcessor.from_pretrained(RECOGNISER)
    decoder = fstlm.CtcDecoder(processor.tokenizer.get_vocab(), lm, hotwords=arguments.hotword)
    stream = decoder.stream()
    for frames in logits(arguments.sound, processor, AutoModelForCTC.from_pretrained(RECOGNISER)):
        stream.feed(frames)
    [best] = stream.results()
    print(best.text)
    for word in best.words:
        start, end = word.first_frame * FRAME / RATE, (word.last_frame + 1) * FRAME / RATE
        print(f"{start:.2f}\t{end:.2f}\t{word.confidence:.0%}\t{word.text}")


if __name__ == "__main__":
    try:
        main()
    except (fstlm.FstlmError, soundfile.LibsndfileError) as error:
        sys.exit(str(error))
