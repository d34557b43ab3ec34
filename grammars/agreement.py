"""Agreement across a long phrase: a grammar links `dogs` to `bark`, where a trigram sees `barn`."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import nltk

import fstlm
from fstlm import channels
from grammars import corpora

RULES = Path(__file__).with_suffix(".pcfg")
TYPED = ["the dogs near the old barn barkd", "the dog behind the old gates barkd"]
_IRREGULAR = {"is": "are", "has": "have", "does": "do"}


class Treebank(NamedTuple):
    """The Penn Treebank sample in order: eight tenths, a tenth for weights, and a tenth to test."""

    train: list[Any]
    held_out: list[Any]
    test: list[Any]


def treebank() -> Treebank:
    paths = sorted((corpora.nltk_corpus("treebank") / "combined").glob("*.mrg"))
    trees = [t[0] for p in paths for t in nltk.Tree.fromstring(f"(_ {p.read_text('utf-8')})")]
    tenth = len(trees) // 10
    return Treebank(trees[: -2 * tenth], trees[-2 * tenth : -tenth], trees[-tenth:])


def sentence(tree: Any) -> str:
    return " ".join(word for word, tag in tree.pos() if tag != "-NONE-")


def decoders() -> dict[str, fstlm.Decoder]:
    """The trigram learns from the grammar's own sentences, so it lacks only the reach."""
    grammar = fstlm.load(RULES)
    trigram = fstlm.train(grammar.sample(20_000, seed=0), 3, "witten-bell")
    sources = {"trigram": trigram, "grammar": grammar}
    return {name: fstlm.Decoder(lm, channels.keyboard()) for name, lm in sources.items()}


def _other_number(verb: str, tag: str) -> str:
    if tag == "VBZ":
        return _IRREGULAR.get(verb, verb.removesuffix("s"))
    return next((one for one, many in _IRREGULAR.items() if many == verb), verb + "s")


def distant_verbs(tree: Any) -> Iterator[tuple[str, str]]:
    """The sentence, and a copy with the wrong number, for each present-tense verb whose subject
    has two or more words after its head phrase."""
    for clause in tree.subtrees(lambda phrase: phrase.height() > 3):
        for subject, predicate in pairwise(clause):
            if not subject.label().startswith("NP-SBJ") or predicate.label() != "VP":
                continue
            verb, head = predicate[0], subject[0]
            gap = len(sentence(subject).split()) - len(sentence(head).split())
            if verb.label() in ("VBZ", "VBP") and head.label() == "NP" and gap >= 2:
                right, word = sentence(tree), verb[0]
                verb[0] = _other_number(word, verb.label())
                wrong, verb[0] = sentence(tree), word
                yield right, wrong


def main() -> None:
    for name, decoder in decoders().items():
        for typed in TYPED:
            print(f"{name}: {typed} -> {decoder.decode(typed)[0].text}")
    trees = treebank()
    grammar = fstlm.train_grammar(trees.train)
    trigram = fstlm.train(map(sentence, trees.train), 3, vocabulary=grammar.vocabulary)
    pairs = [
        (right, wrong)
        for tree in trees.held_out + trees.test
        for right, wrong in distant_verbs(tree)
        if right != wrong
        and all(word in grammar.vocabulary for word in {*right.split()} ^ {*wrong.split()})
    ]
    for name, lm in [("trigram", trigram), ("grammar", grammar)]:
        won = sum(lm.score(right) > lm.score(wrong) for right, wrong in pairs)
        print(
            f"{name}: prefers the written form of {won} of {len(pairs)} distant verbs in newswire"
        )


if __name__ == "__main__":
    main()
