"""What the search found for each of some tokens, ready to store or to lay over text."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fstlm.decode.agenda import HYPOTHESIS
from fstlm.decode.lexicon import narrowed, widened
from fstlm.decode.search import SPAN, Found
from fstlm.jit import Array, i64, inline, kernel
from fstlm.store import Part, expect


class Readings(NamedTuple):
    """Positions count from the token's start. Its end is one past its last letter's space."""

    best: Array
    """The score of each token's best reading."""
    first_span: Array
    spans: Array
    first_unfinished: Array
    unfinished: Array

    @classmethod
    def with_room(cls, best: Array, spans: int = 0, unfinished: int = 0) -> Readings:
        first = np.zeros((2, len(best) + 1), np.int64)
        return cls(
            best, first[0], np.empty(spans, SPAN), first[1], np.empty(unfinished, HYPOTHESIS)
        )


NO_READINGS = Readings.with_room(np.empty(0))


def join(*records: Array) -> Array:
    """`np.concatenate`, which is slow for arrays of records."""
    return np.concatenate([part.view(np.uint8) for part in records]).view(records[0].dtype)


def in_turn(parts: Iterable[Readings]) -> Readings:
    """The readings of several lists of tokens, as those of one."""
    best, first_span, spans, first_unfinished, unfinished = zip(NO_READINGS, *parts, strict=True)

    def firsts(arrays: tuple[Array, ...]) -> Array:
        return np.cumsum(np.concatenate([[0], *map(np.diff, arrays)]))

    return Readings(
        join(*best), firsts(first_span), join(*spans), firsts(first_unfinished), join(*unfinished)
    )


@inline
def _has_better_twin(spans: Array, i: int, stop: int) -> bool:
    """Two spellings of an entry may both fit."""
    span = spans[i]
    for step in (-1, 1):
        j = i + step
        while 0 <= j < stop and spans[j].end == span.end:
            other = spans[j]
            if other.entry == span.entry and other.start == span.start:
                same = other.before == span.before and other.after == span.after
                if same and (other.cost < span.cost or (other.cost == span.cost and j < i)):
                    return True
            j += step
    return False


@inline
def _keep_best(
    found: Array, low: int, high: int, most: int, start: int, out: Array, at: int
) -> int:
    """Copy the `most` best unfinished hypotheses to `out[at:]`, and return where they end."""
    for i in range(low, high):
        better = 0
        for j in range(low, high if high - low > most else low):
            better += found[j].score < found[i].score or (
                found[j].score == found[i].score and j < i
            )
        if better < most:
            out[at] = found[i]
            out[at].start -= start
            at += 1
    return at


@kernel
def _sift(
    found: Found,
    starts: Array,
    priors: Array,
    settings: tuple[int, float, int],
    scores: Array,
    out: Readings,
) -> None:
    home, margin, carried = settings
    forward, backward, spans = scores[0], scores[1], found.spans
    low = waiting = kept = 0
    for token in range(len(out.best)):
        start, end, high, waited = starts[token], starts[token + 1] - 1, low, waiting
        forward[start] = backward[end] = 0.0
        while high < len(spans) and spans[high].end <= end:
            span, high = spans[high], high + 1
            score = forward[span.start] + span.cost + priors[span.entry]
            forward[span.end] = min(forward[span.end], score)
            if span.end == end and span.after == home:
                out.best[token] = min(out.best[token], score)
        while waiting < len(found.unfinished) and found.unfinished[waiting].position == end:
            waiting += 1
        at = out.first_unfinished[token]
        stop = _keep_best(found.unfinished, waited, waiting, carried, start, out.unfinished, at)
        out.first_unfinished[token + 1] = stop
        for i in range(at, stop):  # The words before an unfinished one are still needed.
            origin = out.unfinished[i].start + start
            backward[origin] = min(backward[origin], out.best[token] - forward[origin])
        for i in range(high - 1, low - 1, -1):
            score = spans[i].cost + priors[spans[i].entry] + backward[spans[i].end]
            backward[spans[i].start] = min(backward[spans[i].start], score)
        for i in range(low, high):
            span = spans[i]
            score = forward[span.start] + span.cost + priors[span.entry] + backward[span.end]
            useful = span.start < span.end and score < np.inf and score <= out.best[token] + margin
            if useful and not _has_better_twin(spans, i, high):
                out.spans[kept] = span
                out.spans[kept].start -= start
                out.spans[kept].end -= start
                out.spans[kept].excess = score - out.best[token]
                kept += 1
        out.first_span[token + 1], low = kept, high


def sift(
    found: Found, starts: Array, priors: Array, home: int, known: Array, margin: float, carried: int
) -> Readings:
    """Share a search of separate tokens out among them, keeping what is within the margin.

    A word that spans no letter is dropped: there would be no place in the text to mark it.
    """
    out = Readings.with_room(known.astype(np.float64), len(found.spans), len(found.unfinished))
    _sift(found, starts, priors, (home, margin, carried), np.full((2, starts[-1]), np.inf), out)
    spans, unfinished = out.first_span[-1], out.first_unfinished[-1]
    return out._replace(spans=out.spans[:spans], unfinished=out.unfinished[:unfinished])


@kernel
def _place(
    stores: tuple[Readings, ...],
    picks: Array,
    joined: Array,
    starts: Array,
    margins: tuple[Array, float],
    out: tuple[Array, Array, Array],
) -> tuple[int, int]:
    """Returns the numbers of spans and seeds, whether or not there was room for them."""
    spans, seeds, ceilings = out
    span_count = seed_count = 0
    so_far = 0.0
    for token in range(len(picks)):
        ceilings[token] = -np.inf
        if picks[token] < 0:
            continue
        pick, which, start = i64(picks[token]), 0, starts[token]
        while pick >= len(stores[which].best):
            pick, which = pick - len(stores[which].best), which + 1
        store = stores[which]
        for i in range(store.first_span[pick], store.first_span[pick + 1]):
            if store.spans[i].excess > margins[0][token]:
                continue
            if span_count < len(spans):
                spans[span_count] = store.spans[i]
                spans[span_count].start += start
                spans[span_count].end += start
            span_count += 1
        so_far *= joined[token]
        if joined[token]:
            ceilings[token] = so_far + store.best[pick] + margins[0][token] + margins[1]
        if token + 1 < len(picks) and joined[token + 1] and picks[token + 1] >= 0:
            for i in range(store.first_unfinished[pick], store.first_unfinished[pick + 1]):
                if seed_count < len(seeds):
                    seeds[seed_count] = store.unfinished[i]
                    seed = seeds[seed_count]
                    seed.past, seed.start = seed.past + so_far, seed.start + start
                    seed.position = starts[token + 1]
                seed_count += 1
        so_far += store.best[pick]
    return span_count, seed_count


def place(
    stores: tuple[Readings, ...],
    picks: Array,
    joined: Array,
    starts: Array,
    margins: tuple[Array, float],
) -> tuple[Array, Array, Array]:
    """Lay readings over a text. Returns its spans, seeds, and each token's ceiling for those."""
    sizes = 8 * len(picks), 2 * len(picks)
    while True:
        out = np.empty(sizes[0], SPAN), np.empty(sizes[1], HYPOTHESIS), np.empty(len(picks))
        sizes = _place(stores, picks, joined, starts, margins, out)
        if sizes[0] <= len(out[0]) and sizes[1] <= len(out[1]):
            return out[0][: sizes[0]], out[1][: sizes[1]], out[2]


_STORED = {
    "spans": ("start", "end", "before", "after", "entry", "cost", "excess"),
    "unfinished": ("start", "before", "state", "node", "cost", "past"),
}


def readings_to_part(readings: Readings) -> Part:
    arrays = {"best": readings.best}
    for name, first in (("spans", readings.first_span), ("unfinished", readings.first_unfinished)):
        arrays[f"{name}.counts"] = narrowed(np.diff(first))
        for field in _STORED[name]:
            column = getattr(readings, name)[field]
            arrays[f"{name}.{field}"] = column if column.dtype.kind == "f" else narrowed(column)
    return Part("readings", arrays=arrays)


def readings_from_part(part: Part, sizes: Array, states: int, nodes: int, entries: int) -> Readings:
    """`sizes` has each token's length with its space. The rest bound what a reading refers to."""
    bounds = {"before": states, "after": states, "state": states, "node": nodes, "entry": entries}
    best, fields = part.array("best", np.float64).copy(), []
    for name, dtype in (("spans", SPAN), ("unfinished", HYPOTHESIS)):
        counts = widened(part, f"{name}.counts")
        expect(len(best) == len(counts) == len(sizes), "the readings are of other words")
        expect(counts.sum() == len(part.arrays[f"{name}.cost"]), "readings are missing")
        records = np.zeros(counts.sum(), dtype)
        for field in _STORED[name]:
            key, is_cost = f"{name}.{field}", dtype[field].kind == "f"
            records[field] = (
                part.arrays[key] if is_cost else widened(part, key, bounds.get(field, 256))
            )
        last = records["end" if name == "spans" else "start"]
        expect((records["start"] <= last).all(), "a span runs backwards")
        expect((last <= np.repeat(sizes, counts)).all(), "a span leaves its token")
        fields += [np.concatenate(([0], np.cumsum(counts))), records]
    return Readings(best, *fields)
