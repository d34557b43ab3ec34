"""The words that a recogniser can say, each spelled as its labels would spell it."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import NamedTuple

import numpy as np

from fstlm.decode.sources import UNKNOWN, Grammar, as_grammar
from fstlm.decode.spellings import Entry
from fstlm.decode.unknown import Unknown
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.fst.compose import EPSILON
from fstlm.fst.machine import Machine
from fstlm.fst.source import acceptor_source
from fstlm.lm.model import LanguageModel
from fstlm.speech.labels import Labels
from fstlm.text.pronunciations import Pronunciations, list_pronunciations
from fstlm.text.vocabulary import SPECIALS

_PHONEMES = 0xF0000
"""From here on characters stand for the labels of a pronunciation, by their columns."""

_LEAST_COVERED = 0.25


class Vocabulary(NamedTuple):
    grammar: Grammar
    texts: list[str]
    """What each label spells, in the letters of `words`."""
    words: list[Entry]
    unknown: Unknown
    letters: list[tuple[str, str]] | None
    """The spelling and text of each letter of an unknown word; None if a lexicon has all words."""
    folded: bool
    """Whether spellings are in lower case, whatever the case of their words."""
    has_model: bool

    def new_word(self, text: str) -> Entry:
        """A word that the model lacks. Being known to occur, it costs no more than a rare one."""
        spelling, unknown = text.lower() if self.folded else text, self.unknown
        if self.letters is None:
            raise FstlmError(f"the lexicon lacks the hotword {text!r}; add its pronunciation")
        if strange := set(spelling) - {letter for letter, _ in self.letters}:
            raise FstlmError(
                f"no label spells the {min(strange)!r} of the hotword {text!r}; write it as spoken"
            )
        cost = float(unknown.letters.costs([spelling])[0]) if unknown.letters else 0.0
        return Entry(spelling, text, UNKNOWN, unknown.cost + min(cost, _rarity(self.words)))


def _rarity(words: Sized) -> float:
    return math.log(max(len(words), 1))


def _no_model(of_letters: bool) -> Grammar:
    machine = Machine.from_arcs(0, np.zeros(1), *np.zeros((5, 0), np.int32))
    source = acceptor_source(machine, np.zeros(0), 0)
    return Grammar(source, {UNKNOWN: EPSILON}, {UNKNOWN: 0.0}, 0, of_letters)


def _grammar(lm: LanguageModel) -> Grammar:
    if not isinstance(lm, LanguageModel):
        raise FstlmError(f"expected a language model, not {type(lm).__name__}; see fstlm.load")
    if lm.tokenizer.name.startswith("subwords"):
        raise FstlmError(
            "this model's tokens are subwords; train one on words or characters, which serves "
            "SentencePiece labels too"
        )
    return as_grammar(lm)


def _check_coverage(grammar: Grammar, tokens: Iterable[str], labels: Labels, remedy: str) -> None:
    def mass(some: Iterable[str]) -> float:
        return sum(math.exp(-grammar.priors[token]) for token in some if token != UNKNOWN)

    covered = set(tokens)
    if mass(covered) < _LEAST_COVERED * mass(grammar.tokens):
        missed = [token for token in grammar.tokens if token not in covered and token != UNKNOWN]
        shown = [name for name, text in zip(labels.names, labels.texts, strict=True) if text]
        raise FstlmError(
            f"labels such as {shown[:5]} cannot spell most of the model's words, such as "
            f"{missed[:3]}; {remedy}"
        )


def _case(texts: Sequence[str]) -> str:
    """`upper` or `lower` if all but a few texts are, or else `mixed`."""
    upper, lower = sum(s != s.lower() for s in texts), sum(s != s.upper() for s in texts)
    return "lower" if upper <= lower / 100 else "upper" if lower <= upper / 100 else "mixed"


def spelled(labels: Labels, lm: LanguageModel | None) -> Vocabulary:
    """With letters. Case is ignored unless the labels and the model both have both cases."""
    grammar = _no_model(not labels.has_boundaries) if lm is None else _grammar(lm)
    tokens = [token for token in grammar.tokens if token != UNKNOWN]
    case = _case(tokens)
    folded = lm is not None and {case, _case(labels.texts)} != {"mixed"}
    texts = [text.lower() for text in labels.texts] if folded else labels.texts
    alphabet = set("".join(texts))
    spellings = map(str.lower, tokens) if folded else tokens
    words = [
        Entry(spelling, token, token, 0.0)
        for spelling, token in zip(spellings, tokens, strict=True)
        if alphabet.issuperset(spelling)
    ]
    # Phonemes such as AH hold letters, but do not have a label for each.
    alone = alphabet if labels.has_boundaries else set(texts)
    _check_coverage(
        grammar,
        (word.token for word in words if alone.issuperset(word.spelling)),
        labels,
        "use a model of their language, or pass lexicon= if they are phonemes",
    )
    letters = [(s, s.upper() if folded and case == "upper" else s) for s in sorted(alphabet)]
    # With no model the letter model has no weight, but it keeps hotwords from being spelled out.
    unknown = Unknown.of(grammar, [str(word.spelling) for word in words] or ["a"])
    return Vocabulary(grammar, texts, words, unknown, letters, folded, lm is not None)


def pronounced(
    labels: Labels, lm: LanguageModel | None, lexicon: Pronunciations | StrPath
) -> Vocabulary:
    """Through a lexicon. Its words that the model lacks, in any case, share `<unk>`."""
    grammar = _no_model(False) if lm is None else _grammar(lm)
    if grammar.of_letters or not isinstance(lexicon, Mapping | str | os.PathLike) or not lexicon:
        raise FstlmError(
            "a lexicon is a file, or a mapping from words to pronunciations, and needs a model "
            "of words"
        )
    listed = list_pronunciations(lexicon)
    own = {word for word, _, _ in listed}
    texts = [chr(_PHONEMES + c) if text.strip() else text for c, text in enumerate(labels.texts)]
    sounds = {"|": "", **dict(zip(labels.names, map(str.strip, texts), strict=True))}
    tokens: dict[str, list[str]] = {}
    for token in grammar.tokens:
        tokens.setdefault(token.lower(), []).append(token)
    unknown = Unknown.of(grammar, list(grammar.tokens), letters=False)
    share, words = unknown.cost + _rarity(own) * (lm is not None), []
    for word, phonemes, probability in listed:
        if word.lower() in SPECIALS:
            continue
        if strange := [phoneme for phoneme in phonemes if phoneme not in sounds]:
            raise FstlmError(
                f"the lexicon has {strange[0]!r} in {word!r}, which is none of the labels, "
                f"{labels.names!r:.60}; use the recogniser's own phonemes"
            )
        if word.split() != [word]:
            raise FstlmError(f"the lexicon's {word!r} is not one word; list its words apart")
        if spelling := "".join(map(sounds.__getitem__, phonemes)):
            cost = -math.log(probability)
            same = [t for t in tokens.get(word.lower(), ()) if t == word or t not in own]
            known = [Entry(spelling, token, token, cost) for token in same]
            words += known or [Entry(spelling, word, UNKNOWN, share + cost)]
    if lm is not None and all(word.token == UNKNOWN for word in words):
        raise FstlmError("the model has none of the lexicon's words; use a model of their language")
    return Vocabulary(grammar, texts, words, unknown, None, False, lm is not None)
