"""A grammar of the Penn Treebank sample: `python -m benchmarks.syntax perplexity` or `speed`.

`speed` gives both sides the same `.pcfg` file and the same sentences, and compares CPU time.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import nltk
from nltk.grammar import read_grammar, standard_nonterm_parser

import fstlm
from benchmarks.harness import ROOT
from grammars import agreement

FOLDER = ROOT / "build/benchmarks/syntax"


def perplexity() -> None:
    trees = agreement.treebank()
    train, held_out, test = (list(map(agreement.sentence, part)) for part in trees)
    grammar = fstlm.train_grammar(trees.train)
    words = grammar.vocabulary
    trigram = fstlm.train(train, 3, vocabulary=words)
    base = trigram.perplexity(test)
    print(f"{len(train):,} trees, {len(words):,} words; {base}")
    others = {"grammar": grammar} | {
        f"{n} classes": fstlm.train_classes(train, n, vocabulary=words) for n in (50, 100, 200)
    }
    for name, lm in others.items():
        mixture = fstlm.mix([lm, trigram], held_out=held_out)
        mixed = mixture.perplexity(test)
        print(
            f"{name}: {lm.perplexity(test).perplexity:.1f} alone; with weight "
            f"{mixture.weights[0]:.2f}, {mixed.perplexity:.1f} "
            f"({mixed.perplexity / base.perplexity - 1:+.1%}), and without <unk> "
            f"{mixed.perplexity_without_oov:.1f}"
        )


def _seconds(work: Callable[[str], object], sentences: list[str]) -> float:
    """For each sentence, over at least half a second."""
    start, done = time.process_time(), 0
    while time.process_time() - start < 0.5:
        done += len(list(map(work, sentences)))
    return (time.process_time() - start) / done


def _compare(path: Path, sentences: list[str]) -> None:
    ours = fstlm.load(path)
    start, rules = read_grammar(path.read_text("utf-8"), standard_nonterm_parser, True)
    peer = nltk.ViterbiParser(nltk.PCFG(start, rules, calculate_leftcorners=False), max_time=None)
    ours.score(sentences[0]), ours.parse(sentences[0])
    theirs = _seconds(lambda sentence: next(peer.parse(sentence.split())), sentences)
    words = sum(len(sentence.split()) for sentence in sentences) / len(sentences)
    print(f"{path.name}, {len(rules):,} rules, {words:.1f} words: NLTK {1000 * theirs:,.2f} ms")
    for work in (ours.score, ours.parse):
        seconds = _seconds(work, sentences)
        print(f"  {work.__name__}: {1000 * seconds:.3f} ms, {theirs / seconds:,.1f} times as fast")


def speed(trees: int, words: int) -> None:
    _compare(agreement.RULES, fstlm.load(agreement.RULES).sample(100, seed=0))
    split, path = agreement.treebank(), FOLDER / "treebank.pcfg"
    FOLDER.mkdir(parents=True, exist_ok=True)
    (grammar := fstlm.train_grammar(split.train[:trees])).save(path)
    test = [agreement.sentence(tree) for tree in split.test]
    chosen = min(test, key=lambda sentence: abs(len(sentence.split()) - words))
    _compare(path, [" ".join(w if w in grammar.vocabulary else "<unk>" for w in chosen.split())])
    whole = fstlm.train_grammar(split.train)
    whole.score(test[0])
    print(f"all the trees: {1000 * _seconds(whole.score, test[::8]):.1f} ms a test sentence")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["perplexity", "speed"])
    parser.add_argument("--trees", type=int, default=100, help="to learn the timed grammar from")
    parser.add_argument("--words", type=int, default=5, help="in the treebank sentence to time")
    arguments = parser.parse_args()
    if arguments.measure == "speed":
        speed(arguments.trees, arguments.words)
    else:
        perplexity()


if __name__ == "__main__":
    main()
