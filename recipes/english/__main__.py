"""Build the default English corrector: `python -m recipes.english`, from the checkout's root."""

import argparse
from dataclasses import replace
from pathlib import Path

import fstlm
from fstlm.lm.backoff.model import BackoffModel
from fstlm.spelling.corrector import Corrector
from fstlm.spelling.speller import STORED_WORDS, Speller
from fstlm.spelling.survey import Survey, survey
from fstlm.spelling.unknown import UnknownWords
from fstlm.spelling.weights import Weights
from fstlm.spelling.words import Word
from fstlm.text.prose import NUMBER_WORD, fold
from fstlm.text.vocabulary import Vocabulary
from recipes.english import ingredients, mistakes, sphinx, texts, word_lists

WEIGHTS = Weights(channel=1.25, rare_word=2.25, unknown=2.0, strangeness=0.87)
"""Set on the development sets and clean text that docs/correcting.md reports."""

BASE_SHARE = 0.55
NGRAMS = 5_000_000
MARKS = [",", ";", ":", "(", ")", "—", "-", NUMBER_WORD]
TOKENS = 65_000
"""Few enough for a word to take two bytes."""


def language_model(
    found: ingredients.Ingredients, words: dict[str, Word], surveys: list[Survey]
) -> BackoffModel:
    base_words, base_orders = sphinx.read_orders(
        found.python / "pocketsphinx/model/en-us/en-us.lm.bin"
    )
    counts, in_base = surveys[0].counts + surveys[1].counts, set(base_words)
    seen = [w for key, w in words.items() if w.suggested and (key in in_base or counts[key] > 2)]
    ranked = dict.fromkeys(word.token for word in sorted(seen, key=lambda word: word.prior))
    vocabulary = Vocabulary([*MARKS, *list(ranked)[:TOKENS]])
    tokens = {key: word.token for key, word in words.items()}
    sentences = (
        " ".join([tokens.get(key, key) for key in sentence.split()])
        for each in surveys
        for sentence in each.sentences
    )
    own = fstlm.train(sentences, vocabulary=vocabulary)
    base = sphinx.restricted(base_words, base_orders, vocabulary)
    mixed = fstlm.mix([base, own], [BASE_SHARE, 1 - BASE_SHARE])
    return fstlm.prune(mixed, max_ngrams=NGRAMS).quantize(8)


def unknown_words(words: dict[str, Word]) -> UnknownWords:
    """New words resemble those that are seldom seen, more than those that never are."""
    learned = UnknownWords.learn([key for key, word in words.items() if word.prior < 19], order=5)
    return replace(learned, letters=fstlm.prune(learned.letters, max_ngrams=120_000).quantize(8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("fstlm/data/english.fstlm"))
    parser.add_argument("--cache", type=Path, default=Path("build/ingredients"))
    arguments = parser.parse_args()

    found = ingredients.fetch(arguments.cache)
    edited, chat = survey(texts.edited(found)), survey(texts.chat(found))
    listed, pairs = word_lists.scowl(found), mistakes.pairs(found)
    frequency, twins = word_lists.frequencies(found), word_lists.american(found, listed)
    known = word_lists.words(listed, frequency, twins, {typed for typed, _ in pairs}, edited)
    words = {fold(word.text): word for word in known}
    lm = language_model(found, words, [edited, chat])
    for key in filter(word_lists.offensive().fullmatch, words):
        words[key] = words[key]._replace(suggested=False)
    suggested = {key: word for key, word in words.items() if word.suggested}
    spoken = mistakes.pronunciations(found)
    speller = Speller.of(
        lm,
        mistakes.channel(pairs, suggested, spoken),
        [*words.values(), *(Word(mark, 0.0, mark, suggested=False) for mark in MARKS)],
        unknown=unknown_words({k: w for k, w in words.items() if k in listed or k in frequency}),
        pronunciations=spoken,
    )
    sources = [*ingredients.PYPI, ingredients.NPM, *ingredients.DEBIAN, ingredients.CONDA]
    speller = replace(speller, provenance={"recipe": "recipes/english", "sources": sources})
    Corrector.of(speller.with_stored(STORED_WORDS), WEIGHTS).save(arguments.output)
    arguments.output.with_name("LICENSES.txt").write_text(found.licences(), "utf-8")


if __name__ == "__main__":
    main()
