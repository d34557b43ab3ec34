"""Build the default English corrector: `python -m recipes.english`, from the checkout's root."""

import argparse
import json
import random
import zlib
from dataclasses import replace
from pathlib import Path

from fstlm import store
from fstlm.spelling.corrector import Corrector
from recipes import accurate
from recipes.english import exercises, ingredients, learning
from recipes.english.machines import Kitchen
from recipes.english.typos import Typist

ROUNDS = 6
"""How many times the held-out text is mistyped."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("fstlm/data/english.fstlm"))
    parser.add_argument("--cache", type=Path, default=Path("build/ingredients"))
    arguments = parser.parse_args()
    found, output = ingredients.fetch(arguments.cache), arguments.output

    kitchen, rng = Kitchen(found, arguments.cache), random.Random(0)
    speller = replace(kitchen.speller(kitchen.words, kitchen.pairs), neighbours=kitchen.neighbours)
    typist = Typist(speller.channel, kitchen.words, kitchen.spoken, kitchen.pairs, rng)
    pairs = exercises.exercises(kitchen, typist, ROUNDS, rng)
    # The weights are learned on a corrector to which half of the real misspellings are new.
    half = [pair for pair in kitchen.pairs if zlib.crc32(pair[0].encode()) % 2]
    pupil = replace(
        kitchen.speller(kitchen.words_without(half), half), neighbours=kitchen.neighbours
    )
    costing = learning.costing(learning.examples(pupil, pairs))

    provenance = {"recipe": "recipes/english", "sources": ingredients.SOURCES}
    Corrector.of(replace(speller, provenance=provenance), *costing).save(output)
    defaults = json.dumps(learning.defaults(kitchen, pairs), indent=2)
    output.with_name("weights.json").write_text(defaults + "\n", "utf-8")
    output.with_name("LICENSES.txt").write_text(found.licences(), "utf-8")
    masked = accurate.network(Corrector.of(pupil, *costing), pairs)
    store.save(output.with_name("accurate.fstlm"), masked.to_part())


if __name__ == "__main__":
    main()
