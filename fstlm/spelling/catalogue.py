"""Reading answers out of a catalogue: a corrector whose L is a list of whole names.

A query is one token and G knows no names, so its lattice is its list of candidates, each costing
the channel plus its prior. The stages that add context would change nothing, and are skipped.
"""

import math
from itertools import chain

import numpy as np

from fstlm import limits
from fstlm.channel.edits import UNIFORM
from fstlm.spelling.lookup.candidates import GAP, QUERY
from fstlm.spelling.lookup.pieces import CROWD
from fstlm.spelling.model.entries import key_lines, names_of
from fstlm.spelling.model.speller import ALONE, Speller
from fstlm.spelling.model.words import COMMON, REPLACED, UNKNOWN
from fstlm.text.vocabulary import SPECIALS

_UNLISTED, _UNLISTED_LETTER = 5.0, 0.8
"""What a name that is not listed costs more than the rarest that is: this, and this a letter. So
the longer a query is, the more mistakes it may have."""

_REACH = 10.0
"""No entry is offered that costs this much more than a name that is not listed."""

_EDIT = min(UNIFORM.deletion, UNIFORM.transposition)
"""The least that a slip of the hand costs. The index looks two edits away only if that could give a
better first name or, where more are wanted, if the first is an edit away."""

_MARGIN, _MOST = ALONE.margin[UNKNOWN], CROWD // 3
"""The second is the fewest candidates for which the index tries crowded names."""

_MOST_PRICED = 128
_NOTHING = "\x01"
"""Stands for an empty query. No entry has it, so nothing is found."""


def suggestions(
    speller: Speller, typed: list[str], n: int, *, scored: bool
) -> list[dict[str, float]]:
    """For each query, its `n` likeliest names with their probabilities.

    Args:
        scored: Whether the probabilities are wanted. One name alone is found sooner without.
    """
    words, lines = speller.words, key_lines([text.strip() or _NOTHING for text in typed])
    keys, data = lines.split("\n"), lines.replace("\0", _NOTHING).encode()
    own, rarest = words.vocabulary.look_up(data)[::2].tolist(), words.rarest + _UNLISTED + _REACH
    margin, most = _MARGIN if scored or n > 1 else 0.0, min(max(n, _MOST), _MOST_PRICED)
    dear = words.entries["prior"].item(words.suggested.item(0)) + _EDIT * (0.9 if margin else 2)
    queries = [
        (entry, 0, rarest + _UNLISTED_LETTER * len(key), margin, dear, most)
        for entry, key in zip(own, keys, strict=False)
    ]
    first, items = speller.finder.find(data, np.array(queries, QUERY))
    bounds, entries, costs = first.tolist(), items["entry"].tolist(), items["excess"].tolist()
    lists = []
    for text, entry, start, stop in zip(typed, own, bounds, bounds[1:], strict=False):
        found: dict[str, float] = {}
        if entry >= len(SPECIALS) and _is_answer(words.entries[entry]):
            found = dict.fromkeys(sorted(names_of(words, entry), key=text.strip().__ne__)[:n], 1.0)
        total = math.exp(_REACH)
        total += sum(math.exp(-cost) for cost in costs[start:stop]) if scored else 0.0
        for at in range(start, stop):
            if len(found) == n or costs[at] > 0:
                break
            for name in names_of(words, entries[at])[: n - len(found)]:
                found.setdefault(name, math.exp(-costs[at]) / total)
        lists.append(found)
    return lists


def _is_answer(entry: np.void) -> bool:
    """Whether a query that is this entry has a sure answer: itself, or a fixed pair's."""
    return bool(entry["word_class"] == COMMON or entry["flags"] & REPLACED)


def completions(speller: Speller, prefix: str, n: int) -> list[str]:
    """The `n` likeliest names that begin like a prefix. A space at its end closes a word."""
    form = key_lines([prefix.strip()])[:-1] + GAP * prefix.lstrip()[-1:].isspace()
    found = speller.completer.complete(form[: limits.WORD_CHARS], n).tolist()
    return list(chain.from_iterable(names_of(speller.words, entry) for entry in found))[:n]
