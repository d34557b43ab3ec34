"""Small models, and slow references that share no code with the package."""

import itertools
import math
import random

import numpy as np

import fstlm

LN10 = math.log(10)

TRIGRAM = """\\data\\
ngram 1=5
ngram 2=4
ngram 3=2

\\1-grams:
-1.5\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\ta\t-0.3
-0.6\tb\t-0.2

\\2-grams:
-0.2\t<s> a\t-0.1
-0.3\ta b\t-0.25
-0.5\tb a
-0.35\tb </s>

\\3-grams:
-0.05\t<s> a b
-0.15\ta b </s>

\\end\\
"""


def strings(words, longest):
    return [" ".join(s) for n in range(longest + 1) for s in itertools.product(words, repeat=n)]


def sentences(seed, count, words=40):
    """Text in which each word favours a few others, so that higher orders matter."""
    rng = random.Random(seed)
    lines = []
    for _ in range(count):
        line = [rng.randrange(words)]
        while rng.random() < 0.85:
            line.append((3 * line[-1] + int(rng.expovariate(0.4))) % words)
        lines.append(" ".join(f"w{word}" for word in line))
    return lines


def trained(order=3):
    return fstlm.train(sentences(0, 300), order)


def arpa_text(entries):
    """ARPA from {words: (log probability, back-off)}."""
    orders = range(1, max(map(len, entries)) + 1)
    lines = ["\\data\\", *(f"ngram {k}={sum(len(g) == k for g in entries)}" for k in orders)]
    for k in orders:
        lines += ["", f"\\{k}-grams:"]
        for words, (logp, backoff) in entries.items():
            if len(words) == k:
                lines.append(f"{logp}\t{' '.join(words)}" + (f"\t{backoff}" if backoff else ""))
    return "\n".join([*lines, "", "\\end\\", ""])


def loaded(folder, text):
    (folder / "given.arpa").write_bytes(text.encode())
    return fstlm.load(folder / "given.arpa")


def backoff_score(entries, sentence):
    """The textbook recursion, on {words: (log probability, back-off)}."""
    order = max(map(len, entries))

    def logp(words):
        if words in entries:
            return entries[words][0]
        return entries.get(words[:-1], (0, 0))[1] + logp(words[1:]) if words[1:] else -100

    words = ("<s>", *(w if (w,) in entries else "<unk>" for w in sentence.split()), "</s>")
    return sum(logp(words[max(end - order, 0) : end]) for end in range(2, len(words) + 1))


def failure_score(fst, labels, backoff_label=0):
    """The log10 score of labels in a pynini machine, backing off only where there is no arc."""
    state, cost = fst.start(), 0.0
    for label in [*labels, None]:
        while True:
            arcs = {arc.ilabel: arc for arc in fst.arcs(state)}
            if label is None and float(fst.final(state)) < math.inf:
                return -(cost + float(fst.final(state))) / LN10
            arc = arcs[label if label in arcs else backoff_label]
            state, cost = arc.nextstate, cost + float(arc.weight)
            if label in arcs:
                break


def assert_same_scores(one, other, lines):
    np.testing.assert_allclose(one.score_batch(lines), other.score_batch(lines), rtol=0, atol=1e-4)
