"""What a language starts with: weights, and a channel of its keys and its confusable letters."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources
from itertools import pairwise, permutations
from typing import Any

from fstlm.channel.edits import EditModel
from fstlm.channel.ready import LAYOUTS, keyboard
from fstlm.spelling.lookup.pricing import LONGEST_SIDE
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.weights import AS_GIVEN, Weights
from fstlm.text.hunspell import Dictionary
from fstlm.text.orthography import VOWELS
from fstlm.text.prose import fold

_LAYOUT_OF = {"fr": "azerty"} | dict.fromkeys(("de", "cs", "sk", "hu", "sl", "sh"), "qwertz")

NEVER = AS_GIVEN.doubled
"""A weight that rules a correction out."""

_COMPOUND, _ELISION, _NAME = 4.0, 2.0, 1.0
"""What it costs more to split a word in a language that makes compounds, and in one that elides;
and to change a word with a capital in one whose nouns look like names."""

type Rule = tuple[str, str]


@cache
def learned() -> dict[str, Any]:
    """The costs of `kinds_of_slip`, and the weights; see recipes/dictionaries.py."""
    return json.loads((resources.files("fstlm") / "data" / "dictionaries.json").read_bytes())


def _keys(dictionary: Dictionary, code: str | None, letters: set[str]) -> set[Rule]:
    """Neighbouring keys: by the dictionary, the language, or else the alphabet."""
    if dictionary.keys:
        beside = (pair for run in dictionary.keys for pair in pairwise(fold(run)))
        return {rule for pair in beside for rule in permutations(pair, 2)}
    fitting = max(("qwerty", "jcuken"), key=lambda name: len(letters & {*"".join(LAYOUTS[name])}))
    rules = keyboard(_LAYOUT_OF.get(code or "", fitting)).rules
    return {(a, b) for a, b in rules if len(b) == 1}


def kinds_of_slip(
    dictionary: Dictionary, code: str | None, letters: set[str]
) -> dict[str, set[Rule]]:
    """(intended, typed) rules over these letters, by kind."""
    keys = _keys(dictionary, code, letters)
    kinds = {
        "next_key": keys,
        "extra_key": {(a, typed) for a, b in keys for typed in (a + b, b + a)},
        "vowel": set(permutations(sorted(letters.intersection(VOWELS)), 2)),
        "doubled": {(letter, 2 * letter) for letter in letters},
        "undoubled": {(2 * letter, letter) for letter in letters},
        "listed": {(fold(a), fold(b)) for a, b in dictionary.replacements},
    }
    return {name: set(_possible(rules, letters)) for name, rules in kinds.items()}


def _possible(rules: Iterable[Rule], letters: set[str]) -> Iterable[Rule]:
    for intended, typed in rules:
        fits = max(len(intended), len(typed)) <= LONGEST_SIDE and " " not in intended.strip()
        if fits and intended != typed and {*intended} <= {*letters, " ", "'"}:
            yield intended, typed


def starting_channel(kinds: Mapping[str, set[Rule]], costs: Mapping[str, float]) -> EditModel:
    channel = EditModel(floors=keyboard().floors)
    for name, rules in kinds.items():
        channel = channel.with_rules(dict.fromkeys(sorted(rules), costs[name]))
    return channel


def dictionary_weights(speller: Speller, *, real_words: bool) -> Weights:
    """For a new corrector with a dictionary.

    Args:
        real_words: Whether a word that the dictionary accepts may be changed.
    """
    if not isinstance(speller.channel, EditModel):
        return AS_GIVEN
    weights, habits = Weights(**learned()["weights"]), speller.orthography
    weights = weights._replace(
        split=weights.split + _COMPOUND * bool(speller.compounds) + _ELISION * habits.elides,
        initial=weights.initial + _NAME * habits.capital_nouns,
    )
    return weights if real_words else weights._replace(real_word=NEVER)
