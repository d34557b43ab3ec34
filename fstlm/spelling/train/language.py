"""The machines of a corrector, from a dictionary and word frequencies. A corpus is optional."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from fstlm.channel.channel import Channel
from fstlm.errors import FstlmError
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.model import LanguageModel
from fstlm.lm.trie.ngrams import Ngrams
from fstlm.lm.trie.table import Columns
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.unknown import UnknownWords
from fstlm.spelling.model.words import (
    COMMON,
    ENTRY,
    RARE,
    UNKNOWN,
    Word,
    Words,
    is_correctable,
    unigram_costs,
)
from fstlm.spelling.train.corpus_words import near_misses
from fstlm.spelling.train.language_channel import kinds_of_slip, learned, starting_channel
from fstlm.spelling.train.language_words import Language
from fstlm.spelling.train.survey import Survey
from fstlm.text import frequencies
from fstlm.text.hunspell import Dictionary
from fstlm.text.orthography import Orthography
from fstlm.text.prose import fold
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import BOS, EOS, SPECIALS, UNK, Vocabulary

_MODELLED, _SENTENCE_WORDS = 100_000, 16
"""G, without a corpus, has so many words, and sentences of this mean length."""

_LIST_WORTH = 1_000_000
"""A frequency list counts as much as a corpus of so many words."""

_SLIP, _TRUSTED = 300, 1e-6
"""Without a dictionary: a word that is rarer than the second, and beside a word that is commoner
by the first, may be a misspelling."""


def _folded(words: Sequence[str]) -> list[str]:
    return list(map(fold, words))


def _parted(shares: Mapping[str, float]) -> tuple[dict[str, float], list[str]]:
    """The shares of the words on each side of an apostrophe, and the commonest that precede one."""
    parted, clitics = dict[str, float](), Counter[str]()
    for word, share in shares.items():
        *before, last = word.split("'")
        clitics.update(filter(None, before))
        for part in filter(None, [*before, last]):
            parted[part] = parted.get(part, 0.0) + share
    return parted, [clitic for clitic, hosts in clitics.items() if 100 * hosts > clitics.total()]


def _guessed_dictionary(shares: Mapping[str, float], casefolded: bool) -> Dictionary:
    words = list(compress(shares, is_correctable(list(shares))))
    doubtful = near_misses(shares, [word for word in words if shares[word] < _TRUSTED], _SLIP)
    words = [word for word in words if word not in doubtful]
    if not casefolded:
        return Dictionary(words)
    # Case folding has lost the final sigma, and which ss was ß.
    words = [word[:-1] + "ς" if word.endswith("σ") else word for word in words]
    sharp = [head + "ß" + tail for head, ss, tail in (w.rpartition("ss") for w in words) if ss]
    return Dictionary(words, sharp + [w.replace("ss", "ß", 1) for w in words if "ss" in w])


def language_of(
    code: str | None, dictionary: Dictionary | None, given: Mapping[str, float] | None
) -> Language:
    """With the given frequencies, or else those of the language with this code, if any."""
    shares, keys = given or {}, _folded
    clitics = list(dictionary.clitics if dictionary else ())
    if code and not given:
        shares, keys = frequencies.of_language(code), partial(frequencies.lookup_keys, code=code)
        clitics += frequencies.CLITICS.get(code, ())
    if clitics or Orthography.of(shares).elides:
        parted, seen = _parted(shares)
        clitics = clitics or seen
        # What no clitic starts, such as aujourd'hui, is one word as well.
        tied = (word for word in shares if "'" in word and word.split("'")[0] not in clitics)
        shares = parted | {word: shares[word] for word in tied}
    dictionary = dictionary or _guessed_dictionary(shares, code in ("de", "el") and not given)
    if not any(is_correctable(list(dictionary.words[:: 1 + len(dictionary.words) // 1000]))):
        raise FstlmError("there is no word to correct to; a word is made of letters")
    return Language(dictionary, shares, keys, list(dict.fromkeys(clitics)))


def with_corpus(language: Language, found: Survey) -> Language:
    """The same, with frequencies that count the corpus too."""
    worth, shares = _LIST_WORTH * bool(language.shares), dict[str, float]()
    total = found.counts.total() + worth
    shares = {key: share * worth / total for key, share in language.shares.items()}
    for key, count in zip(language.keys(list(found.counts)), found.counts.values(), strict=True):
        shares[key] = shares.get(key, 0.0) + count / total
    return replace(language, shares=shares)


def _unigram_model(words: Words) -> BackoffModel:
    """The likeliest words at their priors. `<unk>` has what is left."""
    entries = np.flatnonzero(words.entries["word_class"] == COMMON)[:_MODELLED]
    vocabulary, priors = words.vocabulary.select(entries), words.entries["prior"][entries]
    p = np.append(np.zeros(len(SPECIALS)), np.exp(-priors.astype(np.float64)))
    p[UNK], p[EOS] = max(1 - p.sum(), 1e-4), 1 / _SENTENCE_WORDS
    logp = np.log10(np.maximum(p / p.sum(), 1e-99)).astype(np.float32)
    logp[BOS], none = -99, np.zeros(1, np.float32)
    columns = Columns(Ngrams(len(vocabulary)), [none, logp], [none])
    return BackoffModel(vocabulary, Tokenizer(), {}, columns)


def _labelled(words: Words, lm: LanguageModel, counts: Counter[str]) -> Words:
    """With G's labels. A word's share makes up what G would have it cost alone to its prior."""
    entries, costs = words.entries.copy(), unigram_costs(lm).astype(np.float64)
    # The unigrams of a smoothed model count contexts, and so are not the words' frequencies.
    counted = lm.vocabulary.numbers(counts)
    costs[counted] = math.log(counts.total() or 1) - np.log([*counts.values()])
    labels = lm.vocabulary.numbers(words.vocabulary) * (entries["word_class"] != UNKNOWN)
    is_word = (labels >= len(SPECIALS)) & (entries["prior"] > 0)
    entries["label"], entries["share"] = (
        labels,
        ((entries["prior"] - costs[labels]) * is_word).astype("f2"),
    )
    return replace(words, entries=entries)


def speller_of(
    language: Language,
    code: str | None,
    lm: LanguageModel | None,
    channel: Channel | None,
    found: Survey,
) -> Speller:
    """G is the given model, or else the frequencies. The channel is the language's by default."""
    labels = lm or _unigram_model(Words(Vocabulary(), np.zeros(len(SPECIALS), ENTRY)))
    words = Words.of(language.words(), labels)
    lm = lm or _unigram_model(words)
    # Marks and numbers are G's words too.
    marks = [token for token in lm.vocabulary if not token[0].isalpha()]
    words = _labelled(
        words.updated((Word(m, 0.0, word_class=RARE) for m in marks), lm), lm, found.counts
    )
    keys = words.lines(words.suggested[:_MODELLED]).decode().split("\n")[:-1]
    if channel is None:
        used = Counter(filter(str.isalpha, "".join(keys)))
        letters = {letter for letter, count in used.items() if count > used.total() / 10_000}
        edits = starting_channel(
            kinds_of_slip(language.dictionary, code, letters), learned()["slips"]
        )
        # An elision's apostrophe is left out as readily as an accent.
        channel = edits.with_rules({("'", ""): edits.floors.accent} if language.clitics else {})
    return Speller(
        lm,
        channel,
        words,
        UnknownWords.learn(keys),
        orthography=language.orthography(),
        compounds=language.compounds,
    ).checked()
