"""The English corrector with machines of your own: a grammar over words, another G, E or L."""

import pynini

import fstlm
from fstlm import channels


def order_grammar() -> pynini.Fst:
    """An acceptor over words: a number, a size and a drink."""

    def one_of(*words: str) -> pynini.Fst:
        return pynini.union(*(channels.accept([word]) for word in words))

    return one_of("one", "two") + one_of("small", "large") + one_of("latte", "lattes", "mocha")


def texting() -> pynini.Fst:
    """E for a writer who leaves out vowels, and makes no other mistake."""
    letters = pynini.union(*"abcdefghijklmnopqrstuvwxyz'")
    dropped = pynini.cross(pynini.union(*"aeiou"), "") + pynini.accep("", weight=0.5)
    return (letters | dropped).closure()


def main() -> None:
    english = fstlm.Corrector.english()
    chess = fstlm.train(["the knight takes the pawn", "the rook takes the knight"] * 20)
    trials = {
        "G": (english.replace(lm=chess), "the rok takes the pwan"),
        "E": (english.replace(channel=texting()), "pls snd the dcmnt tmrrw"),
        "L": (english.replace(lexicon=["bishop", "pawn", "queen"]), "then she moved the pwan"),
    }
    for name, (swapped, text) in trials.items():
        print(
            f"another {name}: {text!r} is {swapped.correct(text)!r}, not {english.correct(text)!r}"
        )
    order = "too large lates"
    print(f"a grammar: {order!r} is {english.correct(order, grammar=order_grammar())!r}")


if __name__ == "__main__":
    main()
