"""Restoring capitals: the channel lowers every letter, and a character model undoes it."""

import fstlm
from fstlm import channels
from grammars import corpora, scoring


def decoder(sentences: list[str]) -> fstlm.Decoder:
    letters = sorted(set("".join(sentences)))
    lowering = channels.rewrites((letter, letter.lower()) for letter in letters).closure()
    return fstlm.Decoder(fstlm.train(sentences, 9, tokens="chars"), lowering)


def main() -> None:
    train, test = corpora.wikipedia("en-us")
    usual = scoring.commonest(train, str.lower)

    def baseline(sentence: str) -> str:
        text = usual(sentence)
        return text[0].upper() + text[1:]

    readers = {"commonest form": baseline, "character 9-gram": scoring.best(decoder(train))}
    scoring.report([line.lower() for line in test], test, {"as typed": str, **readers})


if __name__ == "__main__":
    main()
