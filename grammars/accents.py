"""Restoring French accents. A model of characters needs no word list, so names get through."""

import unicodedata

import fstlm
from fstlm import channels
from grammars import corpora, scoring


def without_accents(text: str) -> str:
    kept = (c for c in unicodedata.normalize("NFD", text) if not "\u0300" <= c <= "\u036f")
    return unicodedata.normalize("NFC", "".join(kept))


def decoder(sentences: list[str]) -> fstlm.Decoder:
    return fstlm.Decoder(fstlm.train(sentences, 8, tokens="chars"), channels.dropped_accents())


def main() -> None:
    train, test = corpora.wikipedia("fr-fr")
    readers = {
        "commonest form": scoring.commonest(train, without_accents),
        "character 8-gram": scoring.best(decoder(train)),
    }
    scoring.report([without_accents(line) for line in test], test, {"as typed": str, **readers})


if __name__ == "__main__":
    main()
