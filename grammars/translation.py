"""Word-for-word translation: French is English that went through a translation table."""

import math

import fstlm
from fstlm import channels

ENGLISH = [
    "the lawyer is late",
    "the lawyer eats the avocado",
    "the avocado is ripe",
    "the potato is small",
    "she eats the apple",
]
TABLE = [
    ("the", "le", 0.5),
    ("the", "la", 0.3),
    ("the", "l'", 0.2),
    ("lawyer", "avocat", 1.0),
    ("avocado", "avocat", 1.0),
    ("apple", "pomme", 1.0),
    ("potato", "pomme de terre", 1.0),
    ("she", "elle", 1.0),
    ("is", "est", 1.0),
    ("eats", "mange", 1.0),
    ("late", "en retard", 1.0),
    ("ripe", "mûr", 1.0),
    ("small", "petite", 1.0),
]
"""English, French, and P(French | English)."""


def decoder() -> fstlm.Decoder:
    rows = [(english.split(), french.split(), -math.log(p)) for english, french, p in TABLE]
    lm = fstlm.train(ENGLISH, smoothing="witten-bell")
    return fstlm.Decoder(lm, channels.rewrites(rows).closure())


def main() -> None:
    translator = decoder()
    for french in ("l' avocat est mûr", "l' avocat est en retard", "elle mange la pomme de terre"):
        print(f"{french} -> {translator.decode(french)[0].text}")


if __name__ == "__main__":
    main()
