"""Finding the words in text without spaces: the channel loses every space, and nothing else."""

import fstlm
from fstlm import channels
from grammars import corpora, scoring


def decoder(lm: fstlm.LanguageModel) -> fstlm.Decoder:
    return fstlm.Decoder(lm, channels.EditModel(floors=channels.Floors(lost_space=0.0)))


def main() -> None:
    train, test = corpora.reviews()
    readers = scoring.by_order(train, decoder)
    scoring.report([line.replace(" ", "") for line in test], test, readers)


if __name__ == "__main__":
    main()
