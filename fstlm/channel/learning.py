"""Counting rewrite rules in aligned pairs (Brill and Moore, 2000).

    P(typed | intended) = count(intended is typed so) / count(intended)

for every window of a few aligned pieces that holds an edit. Word boundaries count as letters.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fstlm import limits
from fstlm.channel.alignment import align
from fstlm.channel.rule_trees import Rules

_UNSEEN = 3.0
"""Added to each count(intended), so that one sighting is not taken for a habit."""

_WORTHWHILE = 0.5
"""How much cheaper than its parts a longer rule has to be."""


def learn_rules(
    examples: Sequence[tuple[str, str, float]], *, window: int = 3, longest: int = 1
) -> Rules:
    """Rules from (typed, intended, weight) examples.

    Args:
        window: The most aligned pieces in one rule.
        longest: The most letters that one intended symbol is typed as.
    """
    examples = [e for e in examples if max(len(e[0]), len(e[1])) <= limits.WORD_CHARS]
    if not examples:
        return {}
    counts: dict[tuple[str, str], float] = defaultdict(float)
    sightings: dict[tuple[str, str], int] = defaultdict(int)
    words: dict[str, float] = defaultdict(float)
    for (_, word, weight), aligned in zip(examples, _aligned(examples, longest), strict=True):
        words[f" {word} "] += weight
        for rule in _windows(aligned, window):
            counts[rule] += weight
            sightings[rule] += 1

    totals: dict[str, float] = defaultdict(float)
    for word, weight in words.items():
        totals[""] += weight * (len(word) - 1)
        for size in range(1, window + 1):
            for start in range(len(word) - size + 1):
                totals[word[start : start + size]] += weight
    # Among many pairs, a rule seen once or twice is noise, and slows the search.
    enough = 1 + int(math.log10(max(len(examples) / 1000, 1)) * 1.5)
    costs = {
        rule: max(math.log((totals[rule[0]] + _UNSEEN) / count), 0.0)
        for rule, count in counts.items()
        if sightings[rule] >= enough and count > 0
    }
    return _without_redundant(costs)


def _aligned(
    examples: Sequence[tuple[str, str, float]], longest: int
) -> Iterator[list[tuple[str, str]]]:
    """Each example as (intended, typed) pieces: a symbol and its letters, or an inserted letter."""
    alignment = align(
        [(intended, typed) for typed, intended, _ in examples],
        [*((1, size) for size in range(longest, -1, -1)), (0, 1)],
        weights=[weight for _, _, weight in examples],
        rounds=3 * longest,
    )
    pieces = [("".join(intended), "".join(typed)) for intended, typed in alignment.units]
    return ([pieces[number] for number in numbers] for numbers in alignment.of_each_pair())


def _windows(aligned: list[tuple[str, str]], window: int) -> set[tuple[str, str]]:
    pieces = [(" ", " "), *aligned, (" ", " ")]
    spans = {
        (start, stop)
        for at, (intended, typed) in enumerate(pieces)
        if intended != typed
        for start in range(max(at - window + 1, 0), at + 1)
        for stop in range(at + 1, min(start + window, len(pieces)) + 1)
    }
    found = set()
    for start, stop in spans:
        intended, typed = map("".join, zip(*pieces[start:stop], strict=True))
        # Spaces inside a pair are left to the floors.
        if (intended + typed).count(" ") == 2 * ((start == 0) + (stop == len(pieces))):
            found.add((intended, typed))
    return {rule for rule in found if rule[0] != rule[1]}


def _without_redundant(costs: dict[tuple[str, str], float]) -> Rules:
    """Drop the rules that shorter ones, applied in turn, nearly match for cost."""
    kept: dict[tuple[str, str], float] = {}
    cheapest: dict[tuple[str, str], float] = {}

    def cost(intended: str, typed: str) -> float:
        return 0.0 if intended == typed else cheapest.get((intended, typed), math.inf)

    for rule in sorted(costs, key=lambda rule: (len(rule[0]) + len(rule[1]), rule)):
        intended, typed = rule
        in_parts = min(
            cost(intended[:i], typed[:j]) + cost(intended[i:], typed[j:])
            for i in range(len(intended) + 1)
            for j in range(len(typed) + 1)
        )
        if costs[rule] < in_parts - _WORTHWHILE:
            kept[rule] = costs[rule]
        cheapest[rule] = kept.get(rule, in_parts)
    return kept
