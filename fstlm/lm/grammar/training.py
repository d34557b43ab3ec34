"""Learning a grammar from trees.

A category is a label and its parent's label (Johnson 1998), and its automaton remembers one child,
which is first-order Markovisation (Klein and Manning 2003). The commonest words have categories of
their own, and noun and verb phrases carry their head's tag, so a subject's number reaches its verb.

Smoothing takes a discount from each count and hands it on, as Kneser-Ney does, without changing how
often any category is expected. That keeps the grammar from losing probability to endless
derivations.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.jit import Array
from fstlm.lm.grammar.model import GrammarModel
from fstlm.lm.grammar.network import Network, check_size
from fstlm.lm.grammar.relations import Relation, sum_by
from fstlm.lm.grammar.shapes import ShapeModel
from fstlm.lm.grammar.treebank import Node, Trees, read_trees
from fstlm.text.corpus import read_corpus
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import EOS, UNK, Vocabulary

_RULE_DISCOUNT, _WORD_DISCOUNT, _SIBLING_DISCOUNT = 0.25, 0.75, 0.7

_OWN_WORDS, _OWN_COUNT = 100, 50
"""How many tagged words may have categories of their own, and how often each must be seen."""

_NEW_TAGS = 0.1
"""How many times each word counts as seen with the tags that rare words of its shape have."""

_LEAST_SHARE = 0.01
"""A tag that is rarer than this, beside the commonest of a shape, is not offered."""

_FRAGMENTS = 0.1
"""How many trees count as a bare row of tags. It gives every sentence some probability."""


class _Category(NamedTuple):
    label: str
    parent: str | None
    """None for the category that the label backs off to. It is not shown in trees."""
    is_tag: bool = False
    head: str = ""
    """For a phrase, the tag of its head. For a tag, its only word."""

    def general(self) -> _Category:
        return self._replace(parent=None, head="")


_ROOT, _FRAGMENT, _PIECE = _Category("", ""), _Category("X", "<root>"), _Category("", "<X>")

type _Rules = dict[_Category, dict[tuple[_Category, ...], float]]
type _Seen = dict[tuple[_Category, str], float]
type _Tagged = dict[tuple[int, _Category], float]


def _head(label: str, children: tuple[_Category, ...]) -> str:
    """By the Penn Treebank's labels: a noun phrase's last noun, and a verb phrase's first word."""
    first = children[0]
    if label == "NP" and (nouns := [c for c in children if c.is_tag and c.label.startswith("N")]):
        return nouns[-1].label
    if label == "VP" and first.is_tag:
        return first.label
    return first.head if first.label == label and not first.is_tag else ""


def _counted(trees: list[Node]) -> tuple[_Rules, _Seen]:
    """How often each category has each row of children, and each word."""
    common = Counter(leaf for tree in trees for leaf in tree.leaves()).most_common(_OWN_WORDS)
    own = {leaf for leaf, count in common if count >= _OWN_COUNT}
    rules: _Rules = defaultdict(lambda: defaultdict(float), {_ROOT: defaultdict(float)})
    seen: _Seen = defaultdict(float)

    def count(node: Node, parent: str) -> _Category:
        if isinstance(node.children, str):
            category = _Category(node.label, parent, True, node.children if node in own else "")
            seen[category, node.children] += 1
        else:
            children = tuple(count(child, node.label) for child in node.children)
            category = _Category(node.label, parent, False, _head(node.label, children))
            rules[category][children] += 1
        return category

    for tree in trees:
        rules[_ROOT][count(tree, ""),] += 1
    return rules, seen


def _back_off(rules: _Rules, seen: _Seen) -> None:
    """Move part of each count to the label's general category, which a unit rule leads to."""
    for category, group in list(rules.items()):
        if category != _ROOT:
            general = category.general()
            for children in group:
                group[children] -= _RULE_DISCOUNT
                rules[general][children] += _RULE_DISCOUNT
            group[general,] = _RULE_DISCOUNT * len(group)
    for category, word in list(seen):
        seen[category, word] -= _WORD_DISCOUNT
        seen[category.general(), word] += _WORD_DISCOUNT
        rules[category][category.general(),] += _WORD_DISCOUNT


def _add_fragments(rules: _Rules, tags: list[_Category]) -> None:
    """Let a sentence be any row of tags, under `X`."""
    rules[_ROOT][_FRAGMENT,] = _FRAGMENTS
    rules[_FRAGMENT][(_PIECE,) * 10] = 1
    for tag in tags:
        shown = tag._replace(parent=_PIECE.parent)
        rules[_PIECE][shown,] = rules[shown][tag,] = 1


def _sibling_counts(rules: dict[tuple[int, ...], float]) -> tuple[list[int], Array]:
    """A category's children, and smoothed counts of each pair of neighbours.

    The last row and column of the counts stand for the edge of the phrase.
    """
    children = sorted({child for rule in rules for child in rule})
    places, counts = {c: n for n, c in enumerate(children)}, np.zeros((len(children) + 1,) * 2)
    for rule, count in rules.items():
        path = [places[child] for child in rule]
        np.add.at(counts, ([-1, *path], [*path, -1]), count)
    taken = _SIBLING_DISCOUNT * np.minimum(counts, 1)
    out, into = taken.sum(axis=1), taken.sum(axis=0)
    # Row and column sums stay as they were, and no phrase becomes empty.
    first = np.append(into[:-1], 0) * out[-1] / into[:-1].sum()
    rest = np.maximum(into - first, 0)
    return children, counts - taken + np.vstack([np.outer(out[:-1], rest / rest.sum()), first])


def _automata(
    rules: _Rules, numbers: dict[_Category, int]
) -> Iterator[tuple[int, list[int], Array]]:
    """Each automaton's owner, children and counts. Back-off is apart, and has no siblings."""
    for category, group in rules.items():
        back_off = (category.general(),)
        for part in ([r for r in group if r != back_off], [r for r in group if r == back_off]):
            if part:
                numbered = {tuple(numbers[c] for c in rule): group[rule] for rule in part}
                yield numbers[category], *_sibling_counts(numbered)


def _network(rules: _Rules, tagged: _Tagged, numbers: dict[_Category, int], words: int) -> Network:
    """Relative frequencies."""
    lexicon = Relation.listing(words, {(w, numbers[tag]): n for (w, tag), n in tagged.items()})
    states, arcs, size = [], [], 0
    for owner, children, counts in _automata(rules, numbers):
        p = counts[:-1] / counts[:-1].sum(axis=1, keepdims=True)
        sources, targets = np.nonzero(p[:, :-1] > 1e-12)
        arcs.append((sources + size, targets + size, p[sources, targets]))
        states.append((np.full(len(children), owner), children, counts[-1, :-1], p[:, -1]))
        size += len(children)
    owners, reads, starts, finals = map(np.concatenate, zip(*states, strict=True))
    totals = sum_by(owners, starts, len(numbers)) + sum_by(*lexicon[1:], len(numbers))
    return Network(
        len(numbers),
        0.0,
        owners,
        reads,
        starts / totals[owners],
        finals,
        Relation.of(size, *map(np.concatenate, zip(*arcs, strict=True))),
        Relation.of(
            words, lexicon.rows(), lexicon.columns, lexicon.weights / totals[lexicon.columns]
        ),
    )


def _lexicon(
    seen: _Seen, vocabulary: Vocabulary, tags: list[_Category]
) -> tuple[_Tagged, ShapeModel]:
    """Counts by word number. Unknown words, and those seen once, teach what `<unk>` can be."""
    numbers, totals = {word: n for n, word in enumerate(vocabulary)}, defaultdict[str, float](float)
    for (_, word), count in seen.items():
        totals[word] += count
    tagged: _Tagged = defaultdict(float)
    places, rare = {tag: place for place, tag in enumerate(tags)}, []
    for (tag, word), count in seen.items():
        tagged[number := numbers.get(word, UNK), tag] += count
        if number == UNK or round(totals[word]) == 1:
            rare.append((word, places[tag.general()], count))
            tagged[UNK, tag] += count * (number != UNK)
    shapes = ShapeModel(rare, len(tags))
    for number in [UNK, *range(EOS + 1, len(vocabulary))]:
        shares = shapes.tags_of(vocabulary[number] if number != UNK else "")
        for place in np.flatnonzero(shares >= _LEAST_SHARE * shares.max()).tolist():
            tagged[number, tags[place]] += _NEW_TAGS * shares[place]
    return tagged, shapes


def train_grammar(
    trees: Trees,
    *,
    min_count: int = 2,
    vocabulary: Iterable[str] | None = None,
    encoding: str = "utf-8",
) -> GrammarModel:
    """Learn a grammar from bracketed trees. It gives every row of words some probability.

    Traces (`-NONE-`) and function tags (the `-SBJ` of `NP-SBJ`) are dropped. Case is kept.

    Args:
        trees: A file's path, or an iterable of `Path` objects, strings and `nltk.Tree` objects.
        min_count: Rarer words become `<unk>`, and teach the grammar the tags of unknown words.
        vocabulary: The words to know, in place of those that `min_count` picks.
    """
    limits.check_count("the minimum count", min_count, 1, math.inf)
    nodes = list(read_trees(trees, encoding))
    sentences = [" ".join(tree.words()) for tree in nodes]
    if not sentences:
        raise FstlmError("there are no trees; give some like (S (NP (NNS dogs)) (VP (VBP bark)))")
    words = read_corpus(
        sentences, Tokenizer(), min_count=min_count, vocabulary=vocabulary
    ).vocabulary
    rules, seen = _counted(nodes)
    tags = list(dict.fromkeys(tag.general() for tag, _ in seen))
    _back_off(rules, seen)
    _add_fragments(rules, tags)
    categories = [*rules, *tags]
    check_size(len(categories))
    tagged, shapes = _lexicon(seen, words, tags)
    network = _network(rules, tagged, {c: n for n, c in enumerate(categories)}, len(words))
    labels = [c.label if c.parent is not None else "" for c in categories]
    places = [tags.index(c.general()) if c.is_tag else 0 for c in categories]
    shares = {shape: p[places] for shape, p in shapes.likelihoods().items()}
    return GrammarModel(words, Tokenizer(), {"trees": len(sentences)}, network, labels, shares)
