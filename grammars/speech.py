"""From phonemes to words. The lexicon cannot tell `two` from `too`, so the model has to."""

from collections.abc import Mapping, Sequence

import pynini

import fstlm
from fstlm import channels
from grammars import corpora, scoring


def decoder(lm: fstlm.LanguageModel, lexicon: Mapping[str, list[list[str]]]) -> fstlm.Decoder:
    """The channel copies phonemes: any doubt about them is in the observed lattice."""
    phonemes = {phoneme for ways in lexicon.values() for way in ways for phoneme in way}
    copy = channels.any_of([phoneme] for phoneme in sorted(phonemes)).closure()
    return fstlm.Decoder(lm, copy, lexicon=lexicon)


def heard(frames: Sequence[Mapping[str, float]]) -> pynini.Fst:
    """A lattice, from the phonemes that each stretch of sound may be and their costs."""
    lattice = channels.accept("")
    for frame in frames:
        lattice += channels.rewrites(([sound], [sound], cost) for sound, cost in frame.items())
    return lattice


def main() -> None:
    (train, test), lexicon = corpora.newswire(), corpora.pronunciations()
    test = [line for line in test if all(word in lexicon for word in line.split())]
    said = [[phoneme for word in line.split() for phoneme in lexicon[word][0]] for line in test]
    scoring.report(said, test, scoring.by_order(train, lambda lm: decoder(lm, lexicon)))

    frames = [{phoneme: 0.0} for word in ("the", "stock", "fell") for phoneme in lexicon[word][0]]
    frames[-3] = {"S": 0.4, "F": 1.1}
    for best in decoder(fstlm.train(train), lexicon).decode(heard(frames), 3):
        print(f"{best.text}: sound {best.channel_cost:.1f}, model {best.source_cost:.1f}")


if __name__ == "__main__":
    main()
