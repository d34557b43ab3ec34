"""Cleaning up character recognition, which reads `m` as `rn` and `l` as `1`."""

import fstlm
from fstlm import channels
from grammars import corpora, scoring


def decoder(lm: fstlm.LanguageModel) -> fstlm.Decoder:
    """The ready channel, and two confusions that a worn typeface might add."""
    worn = channels.EditModel({("b", "lo"): 4.0, ("p", "|o"): 4.0})
    return fstlm.Decoder(lm, channels.union(channels.ocr(), worn))


def main() -> None:
    train, test = corpora.newswire()
    scanned = channels.sample(channels.ocr(), "\n".join(test), rate=0.3).splitlines()
    lm = fstlm.train(train)
    readers = {
        "uniform edits": scoring.best(fstlm.Decoder(lm, channels.EditModel.uniform())),
        "look-alikes": scoring.best(decoder(lm)),
    }
    scoring.report(scanned, test, {"as scanned": str, **readers})


if __name__ == "__main__":
    main()
