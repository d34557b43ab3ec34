"""Text from a telephone keypad, one press a letter. 4663 is `good`, `home` or `gone`."""

import fstlm
from fstlm import channels
from grammars import corpora, scoring

KEYS = [" ", "", "abc", "def", "ghi", "jkl", "mno", "pqrs", "tuv", "wxyz"]
DIGITS = {letter: str(digit) for digit, letters in enumerate(KEYS) for letter in letters}


def pressed(text: str) -> str:
    return "".join(DIGITS[letter] for letter in text)


def decoder(lm: fstlm.LanguageModel) -> fstlm.Decoder:
    return fstlm.Decoder(lm, channels.rewrites(DIGITS).closure())


def main() -> None:
    train, test = corpora.reviews()
    readers = scoring.by_order(train, decoder)
    scoring.report([pressed(line) for line in test], test, readers)


if __name__ == "__main__":
    main()
