"""Making typos by running a channel forwards."""

import math
import random
from collections import Counter
from collections.abc import Callable
from functools import cache

from fstlm import limits
from fstlm.channel.channel import Channel, ChannelLike, as_channel
from fstlm.channel.edits import EditModel
from fstlm.fst import bridge, strings
from fstlm.text import prose

_LIKELIEST, _LETTERS = 200, 80

Slips = Callable[[str], dict[str, float]]
"""From a word to the cost of each other way to type it."""


def _one_edit(model: EditModel, letters: list[str]) -> Slips:
    by_intended: dict[str, list[tuple[str, float]]] = {}
    for (intended, typed), cost in model.all_rules(letters).items():
        by_intended.setdefault(intended, []).append((typed, cost))
    longest = max(map(len, by_intended), default=0)

    def slips(word: str) -> dict[str, float]:
        padded, found = f" {word} ", dict[str, float]()
        for start in range(len(padded)):
            for end in range(max(start, 1), min(start + longest, len(padded)) + 1):
                options = by_intended.get(padded[start:end], [])
                if end == start + 1 and padded[start] != " ":
                    options = [
                        *options,
                        *((letter, model.floors.substitution) for letter in letters),
                    ]
                for typed, cost in options:
                    result = (padded[:start] + typed + padded[end:]).strip()
                    found[result] = min(found.get(result, math.inf), cost)
        return found

    return slips


def _likeliest_paths(channel: Channel, letters: list[str]) -> Slips:
    fst = channel.to_fst(letters).arcsort("ilabel")

    def slips(word: str) -> dict[str, float]:
        # Asking for distinct outputs would determinise them, which is slow when any edit may occur.
        typed = strings.accept(word) @ fst
        best = bridge.import_pynini().shortestpath(typed, nshortest=_LIKELIEST).paths()
        found: dict[str, float] = {}
        while not best.done():
            text = strings.joined(best.olabels())
            found[text] = min(found.get(text, math.inf), float(best.weight()))
            best.next()
        return found

    return slips


def sample(channel: ChannelLike, text: str, *, rate: float = 0.05, seed: int = 0) -> str:
    """The text with about this share of its words mistyped, as the channel is likely to.

    An edit model makes one edit in each. Any other channel picks among its likeliest outputs.
    """
    limits.check_range("the rate", rate, 0, 1)
    scanned, noise, rng = prose.scan([text]), as_channel(channel), random.Random(seed)
    spans = scanned.tokens[scanned.tokens["kind"] == prose.WORD][["start", "end"]].tolist()
    letters = [
        letter for letter, _ in Counter(filter(str.isalpha, prose.fold(text))).most_common(_LETTERS)
    ]
    slips = cache(
        _one_edit(noise, letters)
        if isinstance(noise, EditModel)
        else _likeliest_paths(noise, letters)
    )
    pieces, done = [], 1
    for start, end in spans:
        word = scanned.text[start:end]
        if rng.random() < rate:
            key = prose.fold(word)
            options = {t: c for t, c in slips(key).items() if t and t != key and c < math.inf}
            if options:
                least = min(options.values())
                weights = [math.exp(least - cost) for cost in options.values()]
                typo = prose.styled(rng.choices(list(options), weights)[0], word)
                pieces += [scanned.text[done:start], typo]
                done = end
    return "".join(pieces) + text[done - 1 :]
