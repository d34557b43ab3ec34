"""Learn what a corrector built from a dictionary starts with: fstlm/data/dictionaries.json.

    python -m recipes.dictionaries en_US.dic

English is the teacher, because it has real misspellings that may be shared. Its corrector is built
as any other language's is, from a Hunspell dictionary and wordfreq, and sees no corpus.
"""

import argparse
import json
import math
import random
import string
from collections.abc import Sequence
from pathlib import Path

import fstlm
from fstlm.spelling.model.weights import Costing, Weights
from fstlm.spelling.train.fitting import fit_weights
from fstlm.spelling.train.language_channel import kinds_of_slip, starting_channel
from fstlm.spelling.train.tuning import examples_of
from fstlm.text.word_lists import dictionary_of
from recipes.english import exercises, ingredients
from recipes.english.machines import Kitchen
from recipes.english.typos import Typist

OFFSETS = {"rare_word": 1.5, "unknown": 1.0, "split": -2.0}
"""Added to the learned weights. They were set on the development texts of docs/languages.md."""

_FEATURES = (
    *Weights._fields[: Weights._fields.index("join") + 1],
    *("distance", "length", "longer", "same_start", "same_end", "prior", "typed_prior"),
    *("letters", "behind", "initial", "capital", "upper", "capitals_beside", "unknown_beside"),
)
_PASSAGES, _LONGEST = 30_000, 2000

type Pairs = Sequence[tuple[str, str]]


def _places(part: str, word: str) -> list[int]:
    return [at for at in range(len(word)) if word.startswith(part, at)] if part in word else []


def slips(kinds: dict[str, set[tuple[str, str]]], misspellings: Pairs) -> dict[str, float]:
    """For each kind, the mean over its sightings of -ln P(the rule | its letters, a mistake)."""
    padded, costs = [(f" {a} ", f" {b} ") for a, b in misspellings], {}
    for name, rules in kinds.items():
        total = sightings = 0.0
        for right, wrong in rules:
            taken = [
                typed == word[:at] + wrong + word[at + len(right) :]
                for typed, word in padded
                for at in _places(right, word)
            ]
            if seen := sum(taken):
                total, sightings = total + seen * math.log(len(taken) / seen), sightings + seen
        costs[name] = round(total / sightings, 2)
    return costs


def learn(dictionary: Path, misspellings: Pairs, texts: Pairs) -> dict[str, dict[str, float]]:
    rng = random.Random(0)
    kinds = kinds_of_slip(dictionary_of(dictionary), "en", set(string.ascii_lowercase))
    costs = slips(kinds, rng.sample(misspellings, 20_000))
    pupil = fstlm.build(language="en", lexicon=dictionary, channel=starting_channel(kinds, costs))
    short = [pair for pair in texts if len(pair[0]) < _LONGEST]
    examples = examples_of(pupil, rng.sample(short, _PASSAGES))
    weights = fit_weights(examples, Costing(Weights(error=4.0)), _FEATURES)._asdict()
    return {
        "slips": costs,
        "weights": {n: round(weights[n] + OFFSETS.get(n, 0), 4) for n in _FEATURES},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=Path, help="en_US.dic of Debian's hunspell-en-us")
    parser.add_argument("-o", "--output", type=Path, default=Path("fstlm/data/dictionaries.json"))
    parser.add_argument("--cache", type=Path, default=Path("build/ingredients"))
    arguments, rng = parser.parse_args(), random.Random(0)
    kitchen = Kitchen(ingredients.fetch(arguments.cache), arguments.cache)
    channel = fstlm.Corrector.english().speller.channel
    typist = Typist(channel, kitchen.words, kitchen.spoken, kitchen.pairs, rng)
    learned = learn(
        arguments.dictionary, kitchen.pairs, exercises.exercises(kitchen, typist, 4, rng)
    )
    arguments.output.write_text(json.dumps(learned, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
