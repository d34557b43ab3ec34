"""What a language model adds to a speech recogniser: wav2vec2's frames, decoded five ways.

The speech is the benchmark's: held-out sentences, spoken by synthetic voices over noise.
"""

from collections import Counter

import fstlm
from benchmarks.speech import data
from grammars import scoring

RARE = 3
"""Words seen fewer times than this stand for the names and terms that a user would list."""


def main() -> None:
    labels, heard = data.labels(), data.utterances("test")
    train, said = data.corpus(), list(heard)
    counts = Counter(word for sentence in train for word in sentence.split())
    rare = {word for sentence in said for word in sentence.split() if counts[word] < RARE}
    trigram = fstlm.CtcDecoder(labels, fstlm.train(train, 3))
    decoders = {
        "no model": fstlm.CtcDecoder(labels),
        "unigram": fstlm.CtcDecoder(labels, fstlm.train(train, 1)),
        "character 6-gram": fstlm.CtcDecoder(labels, fstlm.train(train, 6, tokens="chars")),
        "trigram": trigram,
        f"trigram, told the {len(rare)} rare words": trigram.with_hotwords(sorted(rare)),
    }
    for name, decoder in decoders.items():
        guesses = [best.text.lower() for [best] in decoder.decode_batch(heard.values())]
        found = rare.intersection(" ".join(guesses).split())
        print(f"{scoring.word_accuracy(guesses, said):6.1%}  {name}: {len(found)} rare words found")


if __name__ == "__main__":
    main()
