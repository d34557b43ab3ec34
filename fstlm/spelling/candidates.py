"""Stage 2: for each token that may be corrected, the words that it could be. It knows no context.

A common word has its candidates stored. Each other distinct form is searched for once, and so is
each pair of tokens that would make a word if they were run together.
"""

from typing import NamedTuple

import numpy as np

from fstlm.jit import Array, kernel, u64
from fstlm.parallel import slices
from fstlm.spelling.lookup.candidates import GAP, NO_CANDIDATES, QUERY, Candidates
from fstlm.spelling.model.speller import Effort, Speller
from fstlm.spelling.model.words import COMMON, UNKNOWN
from fstlm.spelling.tokens import Tokens
from fstlm.text.scanning import NEWLINE
from fstlm.text.vocabulary import intern

NONE = -1
_GAP = ord(GAP)
_SHORT, _MORE = 3, 14
"""A form of so few bytes is near so many words that context has to choose from so many more."""

_AT_ONCE = 2000
"""Forms in one call of a kernel, which cannot be interrupted."""


class Found(NamedTuple):
    """Lists are numbered through `stored` and then `fresh`."""

    stored: Candidates
    fresh: Candidates
    lists: Array
    """For each token, the number of its list, and of that for it and the next together; or NONE."""


@kernel
def _forms(
    facts: Array, folded: Array, stored: int, lists: Array, out: Array, asks: Array
) -> tuple[int, int]:
    """Write a line for each form to search, and its place in `lists` to `asks`."""
    size = count = 0
    for i in range(len(facts) - 1):
        fact = facts[i]
        ready = fact.word_class == COMMON and fact.entry < stored
        lists[2 * i], lists[2 * i + 1] = fact.entry if fact.free and ready else NONE, NONE
        for extra in range(2 if fact.free else 0):
            if (fact.joined and facts[i + 1].free) if extra else not ready:
                for at in range(fact.offset, facts[i + 1 + extra].offset):
                    out[u64(size)] = _GAP if folded[u64(at)] == NEWLINE else folded[u64(at)]
                    size += 1
                out[size - 1], asks[count], count = NEWLINE, 2 * i + extra, count + 1
    return size, count


def find(speller: Speller, tokens: Tokens, effort: Effort) -> Found:
    """Also fills in the priors of the unknown words among the tokens."""
    facts, entries = tokens.facts, speller.words.entries
    stored = speller.stored if effort[:3] == Effort()[:3] else NO_CANDIDATES
    lists, asks = np.empty((2, 2 * len(tokens.places)), np.int32)
    text = np.empty(3 * len(tokens.folded), np.uint8)
    size, count = _forms(facts, tokens.folded, len(stored.first) - 1, lists, text, asks)
    if not count:
        return Found(stored, NO_CANDIDATES, lists)
    interned, asks = intern(text[:size].tobytes()), asks[:count]
    numbers, forms = interned.numbers[::2], interned.words.split(b"\n")[:-1]
    lists[asks] = numbers + (len(stored.first) - 1)
    example = np.empty(len(forms), np.int32)
    example[numbers] = asks
    fact, is_pair = facts.take(example >> 1), example & 1 == 1
    classes = fact["word_class"]

    if len(new := ((classes == UNKNOWN) & ~is_pair).nonzero()[0]):
        unknown = [forms[i].decode() for i in new.tolist()]
        fact["prior"][new], fact["spelled"][new] = speller.unknown.priors(unknown, speller.words)
        single = asks & 1 == 0
        for name in ("prior", "spelled"):
            facts[name][asks[single] >> 1] = fact[name][numbers[single]]

    queries, ceiling = np.empty(len(forms), QUERY), max(effort.ceiling, speller.words.rarest)
    queries["entry"], queries["prior"] = fact["entry"], np.minimum(fact["prior"], ceiling)
    queries["hint"] = entries["meant"][np.maximum(fact["entry"], 0)]
    for name in ("most", "margin", "dear"):
        queries[name] = np.array(getattr(effort, name))[classes]
    queries["most"][(classes != COMMON) & (np.array(list(map(len, forms))) <= _SHORT)] += _MORE
    if len(pair := is_pair.nonzero()[0]):
        joined = fact["joined"][pair]
        queries[pair] = (NONE, 0, 0.0, max(effort.margin), 0.0, 0)
        queries["hint"][pair], queries["prior"][pair] = joined, entries["prior"][joined]
    parts = [
        speller.finder.find(b"\n".join([*forms[part], b""]), queries[part])
        for part in slices(len(forms), _AT_ONCE)
    ]
    return Found(stored, Candidates.in_turn(parts) if len(parts) > 1 else parts[0], lists)
