"""Two causes of typos in one channel: the finger slips, or the word is spelled by ear."""

import random
from itertools import permutations

import fstlm
from fstlm import channels
from grammars import corpora, scoring

SAME_SOUND = "f ph, c k, c s, s z, k ck, g j, a e, e i, a o, i y, ee ea, er ur, shun tion, ite ight"
SILENT = {(" kn", " n"): 2.0, (" wr", " r"): 2.0, ("mb ", "m "): 2.0, ("e ", " "): 3.0}


def by_ear() -> channels.EditModel:
    alike = {(a, b): 3.0 for pair in SAME_SOUND.split(", ") for a, b in permutations(pair.split())}
    undoubled = {(letter * 2, letter): 2.5 for letter in "bcdfglmnprst"}
    return channels.EditModel(alike | undoubled | SILENT)


def decoder(lm: fstlm.LanguageModel) -> fstlm.Decoder:
    return fstlm.Decoder(lm, channels.union(channels.keyboard(), by_ear()))


def main() -> None:
    (train, test), wrong, rng = corpora.reviews(), corpora.misspellings(), random.Random(0)
    typed = [
        " ".join(rng.choice(wrong.get(w, [w])) if rng.random() < 0.3 else w for w in line.split())
        for line in test
    ]
    lm = fstlm.train(train)
    readers = {
        "keyboard": scoring.best(fstlm.Decoder(lm, channels.keyboard())),
        "keyboard and sounds": scoring.best(decoder(lm)),
    }
    scoring.report(typed, test, {"as typed": str, **readers})


if __name__ == "__main__":
    main()
