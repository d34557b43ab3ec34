"""The English channel: slips of the hand, spelling by ear, and words taken for one another."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np

from fstlm.channel.edits import SOUND, EditModel
from fstlm.channel.learning import learn_rules
from fstlm.channel.ready import keyboard
from fstlm.spelling.model.words import Word
from recipes.english.ingredients import Ingredients

BY_EAR = 1.0
CONFUSED = 0.3
"""The cost of writing one whole word for another that it is known to be taken for."""

_SLIP = 2.0
"""Added to the cost of hitting a neighbouring key, which the lists seldom show."""

_COMMON = 12.5
"""Only words with a prior below this are taken for their homophones."""

_CONTRACTED = {"ve": "have", "ll": "will", "d": "had"}
ALIKE = ("aeiouyhw'", "ckqx", "sz", "fv", "gj", "dt", "mn")
"""Letters that a speller by ear leaves out, and then those that they take for one another."""

_R_BEFORE_NO_VOWEL = re.compile(r"(?<=[AEIOU]. )R(?: (?![AEIOU])|$)|(?<=ER )R ")


def pairs(found: Ingredients) -> list[tuple[str, str]]:
    """(typed, intended) from codespell and cspell, with the first of their corrections."""
    lines = (found.python / "codespell_lib/data/dictionary.txt").read_text("utf-8").splitlines()
    for definition in json.loads(
        (found.cspell / "en-common-misspellings/dict/dict-en.json").read_bytes()
    )["dictionaryDefinitions"]:
        lines += definition["suggestWords"]
    rows = (line.lower().split("->") for line in lines if line.count("->") == 1)
    return sorted({(typed, fix.split(",")[0].strip()) for typed, fix in rows})


def pronunciations(found: Ingredients) -> dict[str, list[str]]:
    """A character for each phoneme. Accents that drop an R after a vowel have their own entry."""
    path = found.python / "pocketsphinx/model/en-us/cmudict-en-us.dict"
    spoken: dict[str, list[str]] = defaultdict(list)
    for line in path.read_text("utf-8").splitlines():
        word, phonemes = line.split(" ", 1)
        spoken[word.split("(")[0]] += [phonemes, _R_BEFORE_NO_VOWEL.sub("", phonemes)]
    # Said quickly, a word sounds like its contraction does after a consonant.
    for word, listed in list(spoken.items()):
        host, _, clitic = word.partition("'")
        if clitic in _CONTRACTED and host in spoken:
            weak = listed[0].removeprefix(f"{spoken[host][0]} ")
            if weak.startswith("AH ") and weak not in spoken[_CONTRACTED[clitic]]:
                spoken[_CONTRACTED[clitic]].insert(1, weak)
    names = sorted({name for listed in spoken.values() for name in " ".join(listed).split()})
    codes = {name: chr(ord(SOUND) + number) for number, name in enumerate(names, 1)}
    return {
        word: list(dict.fromkeys("".join(map(codes.__getitem__, said.split())) for said in listed))
        for word, listed in spoken.items()
    }


def _weighted(examples: list[tuple[str, str, float]]) -> list[tuple[str, str, float]]:
    """From priors to the square root of frequency, so that common words do not drown the rest."""
    weights = np.exp(-np.maximum([prior for _, _, prior in examples], 8) / 2)
    scaled = zip(examples, (weights / weights.mean()).tolist(), strict=True)
    return [(typed, intended, weight) for (typed, intended, _), weight in scaled]


def _whole_words(
    words: Mapping[str, Word], spoken: Mapping[str, list[str]]
) -> Iterator[tuple[str, str]]:
    """(intended, typed) for words that are taken for one another."""
    alike: dict[str, set[str]] = defaultdict(set)
    for key, word in words.items():
        if word.prior < _COMMON and word.capital < 0.5:
            for said in spoken.get(key, ())[:2]:
                alike[said].add(key)
        if "'" in key and not key.endswith("'s"):
            yield key, key.replace("'", "")
    for group in alike.values():
        for a, b in permutations(sorted(group), 2):
            # A plural and a possessive differ in grammar, which a trigram judges badly.
            if words[a].token != words[b].token and a.replace("'", "") != b.replace("'", ""):
                yield a, b
    for line in (Path(__file__).parent / "confusions.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            yield from permutations(line.split(), 2)


def channel(
    misspellings: list[tuple[str, str]], words: Mapping[str, Word], spoken: Mapping[str, list[str]]
) -> EditModel:
    """`words` are those that may be suggested, by their folded forms."""
    usable = [
        (t, i)
        for t, i in misspellings
        if i in words and t.replace("'", "").isalpha() and t.isascii()
    ]
    examples = _weighted([(typed, word, words[word].prior) for typed, word in usable])
    model = EditModel.learn(usable, [weight for _, _, weight in examples])

    # Sounds are spelled as right words spell them, and now and then as wrong ones do.
    plain = [key for key, word in words.items() if word.capital < 0.5 and key.isalpha()]
    heard = [(key, said, words[key].prior) for key in plain for said in spoken.get(key, ())]
    misheard = [
        (typed, said, words[intended].prior + 1)
        for typed, intended in usable
        for said in spoken.get(intended, ())[:1]
        if typed.isalpha()
    ]
    sounds = learn_rules(_weighted(heard + misheard[::2]), window=2, longest=4)
    whole = {(f" {a} ", f" {b} "): CONFUSED for a, b in _whole_words(words, spoken)}
    for typed, intended in misspellings:
        if typed == intended.replace(" ", "", 1) and all(w in words for w in intended.split()):
            whole[f" {intended} ", f" {typed} "] = CONFUSED
    slips = {rule: cost + _SLIP for rule, cost in keyboard().rules.items()}
    return replace(model.with_rules(whole | slips), sounds=sounds, by_ear=BY_EAR)
