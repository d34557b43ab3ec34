"""G, E and L for English, and the context network."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

import fstlm
from fstlm.decode.letter_model import LetterModel
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.model import read_tokens
from fstlm.spelling.lookup.spellings import Sounds
from fstlm.spelling.model.neighbours import Neighbours
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.unknown import UnknownWords
from fstlm.spelling.model.weights import Network
from fstlm.spelling.model.words import COMMON, PHRASE, RARE, UNKNOWN, Word, Words
from fstlm.spelling.train.survey import Survey, survey
from fstlm.text.prose import NUMBER_WORD, fold
from fstlm.text.vocabulary import Vocabulary
from recipes.english import foreign, mistakes, sphinx, terms, texts, word_lists
from recipes.english.ingredients import MANUALS, Ingredients

BASE_SHARE = 0.55
NGRAMS = 5_000_000
MARKS = [",", ";", ":", "(", ")", "—", "-", NUMBER_WORD]
TOKENS = 65_000
"""Few enough for a word to take two bytes."""

type Pairs = Collection[tuple[str, str]]


class Kitchen:
    """Makes each part when it is first asked for. None has seen the text that is held out."""

    def __init__(self, found: Ingredients, cache: Path) -> None:
        self.found, self.cache = found, cache
        self.listed, self.pairs = word_lists.scowl(found), mistakes.pairs(found)
        self.frequency, self.spoken = word_lists.frequencies(found), mistakes.pronunciations(found)

    @cached_property
    def _manuals(self) -> list[Survey]:
        return [survey(texts.sentences_of(texts.manual(self.found, f))) for f in MANUALS.values()]

    @cached_property
    def _edited(self) -> Survey:
        prose = chain.from_iterable(source(self.found) for source in texts.EDITED)
        whole = survey(text for text in prose if not texts.is_held_out(text))
        for manual in self._manuals:
            whole.sentences += manual.sentences
            for name in ("counts", "telling", "capitals"):
                getattr(whole, name).update(getattr(manual, name))
        return whole

    @cached_property
    def _chat(self) -> Survey:
        return survey(text for text in self.chat if not texts.is_held_out(text))

    @cached_property
    def chat(self) -> list[str]:
        return list(texts.chat(self.found, word_lists.bare_contractions(self.frequency)))

    def words_without(self, pairs: Pairs) -> dict[str, Word]:
        """The words of English, once these misspellings are taken out of the lists."""
        twins = word_lists.american(self.found, self.listed)
        typos, technical = {typed for typed, _ in pairs}, terms.terms(self.found, self._manuals)
        known = word_lists.words(self.listed, self.frequency, twins, typos, technical, self._edited)
        return {fold(word.text): word for word in known}

    @cached_property
    def words(self) -> dict[str, Word]:
        return self.words_without(self.pairs)

    @cached_property
    def _sentences(self) -> list[str]:
        tokens = {key: word.token for key, word in self.words.items()}
        sentences = chain(self._edited.sentences, self._chat.sentences)
        return [" ".join([tokens.get(key, key) for key in line.split()]) for line in sentences]

    @cached_property
    def lm(self) -> BackoffModel:
        path = self.found.python / "pocketsphinx/model/en-us/en-us.lm.bin"
        base_words, base_orders = sphinx.read_orders(path)
        counts, in_base = self._edited.counts + self._chat.counts, set(base_words)
        seen = [
            word
            for key, word in self.words.items()
            if word.word_class == COMMON and (key in in_base or counts[key] > 2)
        ]
        ranked = dict.fromkeys(word.token for word in sorted(seen, key=lambda word: word.prior))
        vocabulary = Vocabulary([*MARKS, *list(ranked)[:TOKENS]])
        own = fstlm.train(self._sentences, vocabulary=vocabulary)
        base = sphinx.restricted(base_words, base_orders, vocabulary)
        mixed = fstlm.mix([base, own], [BASE_SHARE, 1 - BASE_SHARE])
        return fstlm.prune(mixed, max_ngrams=NGRAMS).quantize(8)

    def stream(self, rows: Array) -> Array:
        """All the training text, as the rows of its labels."""
        return rows[read_tokens(self._sentences, self.lm.tokenizer, self.lm.vocabulary, "utf-8")]

    @cached_property
    def neighbours(self) -> Neighbours:
        """Training is slow, so its result is kept in the cache."""
        from recipes.english import embedding

        rows = np.arange(len(self.lm.vocabulary), dtype=np.int32)
        rows[embedding.WORDS :] = 0
        if not (path := self.cache / "neighbours.npz").exists():
            words = self.lm.vocabulary[: embedding.WORDS]
            trained = embedding.train(self.stream(rows), embedding.pretrained(words))
            np.savez(path, words=words, **trained)
        with np.load(path) as saved:
            rows = Vocabulary(saved["words"].tolist()).numbers(self.lm.vocabulary)
            network = Network([saved["first"], saved["second"]])
            return Neighbours(rows, saved["embeddings"], saved["targets"], network)

    @cached_property
    def _unknown(self) -> UnknownWords:
        """New words resemble those that are seldom seen, more than those that never are."""
        keys = (k for k, w in self.words.items() if w.prior < 19)
        learned = UnknownWords.learn(
            [k for k in keys if k in self.listed or k in self.frequency], 5
        )
        letters = fstlm.prune(learned.letters.model, max_ngrams=120_000).quantize(8)
        return replace(learned, letters=LetterModel(letters))

    def speller(self, words: Mapping[str, Word], pairs: Pairs) -> Speller:
        """All the machines, for these words, knowing these misspellings."""
        known = {**words, **{mark: Word(mark, 0.0, mark, word_class=RARE) for mark in MARKS}}
        for key in filter(word_lists.offensive().fullmatch, words):
            known[key] = known[key]._replace(word_class=RARE)
        suggested = {key: word for key, word in known.items() if word.word_class == COMMON}
        languages, rows = foreign.languages(self.found, self.frequency)

        def note(key: str, **facts: str | int) -> None:
            word = known.get(key) or Word(key, 0.0, word_class=UNKNOWN)
            known[key] = word._replace(**facts)

        for typed, intended in pairs:
            if typed not in words and intended in suggested and typed.replace("'", "").isalpha():
                note(typed, meant=intended)
        for key, row in rows.items():
            note(key, foreign=row)
        for key in foreign.phrases(self.found, words):
            note(key, flags=PHRASE | (known[key].flags if key in known else 0))
        entries = Words.of(known.values(), self.lm)
        said = [key for key in suggested if key in self.spoken]
        numbers = entries.vocabulary.numbers(said).tolist()
        sounds = Sounds.of(dict(zip(numbers, map(self.spoken.__getitem__, said), strict=True)))
        return Speller(
            self.lm,
            mistakes.channel(sorted(pairs), suggested, self.spoken),
            entries,
            self._unknown,
            sounds._replace(alike=mistakes.ALIKE),
            languages,
        ).with_stored()
