"""Word accuracy, and the ways of reading that the experiments compare."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from rapidfuzz.distance import Levenshtein

import fstlm


def word_accuracy(guesses: Iterable[str], intended: Sequence[str]) -> float:
    """1 less the word error rate: substitutions, insertions and deletions per intended word."""
    pairs = zip(guesses, intended, strict=True)
    errors = sum(Levenshtein.distance(guess.split(), right.split()) for guess, right in pairs)
    return 1 - errors / sum(len(sentence.split()) for sentence in intended)


def best(decoder: fstlm.Decoder) -> Callable[[Sequence[str]], str]:
    return lambda observed: decoder.decode(observed)[0].text


def by_order(
    sentences: list[str], decoder: Callable[[fstlm.LanguageModel], fstlm.Decoder]
) -> dict[str, Callable[[Sequence[str]], str]]:
    """A baseline that knows only how common each word is, and a model that has context."""
    models = {"unigram": fstlm.train(sentences, 1, "mle"), "trigram": fstlm.train(sentences, 3)}
    return {name: best(decoder(lm)) for name, lm in models.items()}


def commonest(sentences: Iterable[str], spoil: Callable[[str], str]) -> Callable[[str], str]:
    """A baseline without context: each word becomes the commonest one that is spoiled to it."""
    counts = Counter(word for sentence in sentences for word in sentence.split())
    table = {spoil(word): word for word, _ in reversed(counts.most_common())}
    return lambda observed: " ".join(table.get(word, word) for word in observed.split())


def report[Seen: Sequence[str]](
    observed: Sequence[Seen], intended: Sequence[str], readers: Mapping[str, Callable[[Seen], str]]
) -> None:
    """Print each reader's accuracy, and what it makes of the first sentence."""
    words = sum(len(sentence.split()) for sentence in intended)
    print(f"{len(intended)} sentences, {words:,} words; the first is: {intended[0]}")
    for name, read in readers.items():
        guesses = [read(sentence) for sentence in observed]
        print(f"{word_accuracy(guesses, intended):6.1%}  {name}: {guesses[0]}")
