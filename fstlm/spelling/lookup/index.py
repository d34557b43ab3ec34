"""Finding candidates through an index in front of L, for a channel that allows every single edit.

The index only prunes. Words that share a key with the typed form are ranked by their priors and
edit distances, and the best few are priced through the channel's rules. Keys with two deletions are
tried only if the best word so far is dear. A search for many candidates also tries the words that
are crowded out of their keys; see `pieces`.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fstlm import jit, limits
from fstlm.channel.channel import Channel
from fstlm.channel.edits import EditModel, base_letter
from fstlm.fst.labels import labels_of
from fstlm.jit import Array, frozen, i64, inline, kernel, prefetch, scratch, u64
from fstlm.spelling.lookup.candidates import (
    BY_EAR,
    CANDIDATE,
    GAP,
    LETTERS,
    WHOLE_WORD,
    Candidates,
)
from fstlm.spelling.lookup.distance import distances
from fstlm.spelling.lookup.keys import (
    CHECK_BITS,
    MOST_KEYS,
    Postings,
    bucket_of,
    fingerprint,
    keys_of,
    post,
)
from fstlm.spelling.lookup.pieces import CROWD, NO_PIECES, near, post_pieces
from fstlm.spelling.lookup.pricing import (
    LONGEST_SIDE,
    ROOM,
    SIDES,
    TYPED,
    RuleTables,
    is_whole_word,
    price,
    rule_tables,
    sides_at,
)
from fstlm.spelling.lookup.spellings import Sounds, alphabet
from fstlm.spelling.model.words import Words, ranges
from fstlm.text.scanning import NEWLINE, padded, token_end, token_key
from fstlm.text.vocabulary import Vocabulary, number_of

_SPELLING = np.dtype(
    [
        ("entry", "i4"),
        ("prior", "f4"),
        ("start", "i4"),
        ("stop", "i4"),
        ("by_ear", "u2"),
        ("skeleton", "u2"),
    ]
)
"""A word's letters or, if `by_ear`, the plainest way to write its sound. Likeliest come first."""

_PLACE = np.dtype([("start", "i4"), ("stop", "i4"), ("said", "i4"), ("unsaid", "i4")])
"""Where in `symbols` an entry's letters are, and its pronunciations. All 0 if it is not offered."""

_SPACE = 1
_HITS, _SEEN, _PRICED = 1024, 4096, 256
_TYPED_SIDES, _SPELLING_BYTES = ROOM * SIDES, _SPELLING.itemsize

# For ranking: guesses at the cost of an edit, and of a spelling by ear, and how wrong they can be.
_EDIT, _EAR, _EAR_EDIT, _SLACK = 3.5, 2.0, 2.5, 1.0
# Writers seldom get the first letter wrong or change a sound, and often leave letters out.
_OTHER_START, _SAME_SOUNDS, _LONGER = 2.0, 2.5, 2.5

_BAFFLED = 4.0
"""If the best reading is dear by this much, three times as many words are tried."""

_PAIR = 3.0
"""A guess at how much likelier two words are together, if they get run together, than apart."""


class _Index(NamedTuple):
    spellings: Array
    postings: Postings
    pieces: Postings
    looks: Array
    """The bytes of the spellings, as keys have them."""
    symbols: Array
    """The numbered letters and phonemes of the words, with a space on each side."""
    places: Array
    entries: Array
    bare: Array
    """The byte of each symbol."""
    sounds: Array
    """The consonant sound of each byte, or 0."""
    slots: Array
    words: Array
    """With `slots`, the vocabulary of the entries."""
    rules: RuleTables
    confused: Candidates
    """For each typed word that has rules of its own, what they make of it."""
    lost_space: float


def is_indexable(channel: Channel) -> bool:
    """Whether every single edit is possible, and no rule rewrites a long stretch of a word."""
    if not isinstance(channel, EditModel):
        return False
    floors = channel.floors
    single = floors.substitution + floors.insertion + floors.deletion + floors.transposition
    long = (rule for rule in channel.rules if max(len(rule[0]), len(rule[1])) > LONGEST_SIDE)
    return single < math.inf and all(map(is_whole_word, long))


@inline
def _offer(out: Array, count: int, new: Any) -> int:
    """Put a candidate in its place among the first `count`, unless its words are there cheaper."""
    at = count
    for i in range(count):
        if out[i].entry == new.entry and out[i].second == new.second:
            at = i
    if at == len(out) - 1 and at == count:
        at -= 1
    if at < count and out[at].excess <= new.excess:
        return count
    count = max(count, at + 1)
    while at and out[at - 1].excess > new.excess:
        out[at] = out[at - 1]
        at -= 1
    out[at] = new
    return count


@inline
def _hits(index: _Index, keys: Array, cap: int, seen: Array, hits: Array, count: int) -> int:
    """Append the likeliest spellings under each key, unless they are in the hash set `seen`."""
    items = index.postings.items
    for key in keys:
        prefetch(index.postings.first, 4 * bucket_of(index.postings, key)[0])
    for key in keys:
        prefetch(items, 4 * i64(index.postings.first[bucket_of(index.postings, key)[0]]))
    for key in keys:
        (bucket, check), taken = bucket_of(index.postings, key), 0
        for at in range(index.postings.first[bucket], index.postings.first[bucket + 1]):
            number = i64(items[u64(at)]) >> CHECK_BITS
            if items[u64(at)] == number << CHECK_BITS | check:
                taken += 1
                if taken > cap or count == _HITS:
                    break
                slot = number & (_SEEN - 1)
                if seen[slot] != number:
                    seen[slot], hits[count], count = number, number, count + 1
                    prefetch(index.spellings, number * _SPELLING_BYTES)
    for i in range(count):
        prefetch(index.looks, i64(index.spellings[u64(hits[i])].start))
    return count


@inline
def _price(index: _Index, entry: int, typed: Array, sides: Array, bound: float, new: Any) -> None:
    """Fill in an entry's cost and route: by its letters, or by any of its pronunciations."""
    place, symbols = index.places[entry], index.symbols
    start, stop, by_ear = i64(place.start), i64(place.stop), False
    new.entry, new.second, new.cost = entry, 0, np.inf
    while start < stop:
        if stop - start <= limits.WORD_CHARS:
            word = symbols[start - 1 : stop + 1]
            cost = price(index.rules, word, typed, sides, by_ear, min(bound, new.cost))
            if cost < new.cost:
                new.cost, new.route = cost, BY_EAR if by_ear else LETTERS
        start = stop = stop + 1 if by_ear else i64(place.said)
        by_ear = True
        while stop < place.unsaid and symbols[stop] != _SPACE:
            stop += 1


@inline
def _offered(index: _Index, text: Array, start: int, end: int) -> int:
    """The entry that this stretch of text is, if it is offered; else 0."""
    entry = number_of(index.slots, index.words, token_key(text, start, end), text, start, end)
    return entry if entry > 0 and index.places[entry].stop else 0


@inline
def _search(
    index: _Index, text: Array, typed: Array, query: Any, confusion: int, out: Array
) -> int:
    """Write one form's candidates, and return their number. The last of `out` is for working."""
    look, matches = scratch(ROOM, np.uint8), scratch(256, np.int64)
    sides, keys = scratch(_TYPED_SIDES, np.int32), scratch(MOST_KEYS, np.int64)
    seen, hits = scratch(_SEEN, np.int32), scratch(_HITS, np.int32)
    ranks, priced = scratch(_HITS, np.float32), scratch(_PRICED, np.int32)
    size, new, count, entries = len(typed) - 2, out[len(out) - 1], 0, index.entries
    for byte in range(256):
        matches[byte] = 0
    for slot in range(_SEEN if query.most else 0):
        seen[slot] = -1
    for at in range(size):
        look[at] = index.bare[typed[at + 1]]
        matches[look[at]] |= 1 << at
    for at in range(size + 2):
        sides_at(index.rules.trie, TYPED, typed, at, size + 2, sides[at * SIDES :])
    narrow, _, wide = keys_of(look[:size], index.sounds, keys)
    skeleton = fingerprint(keys[narrow - 1])

    for i in range(index.confused.first[confusion], index.confused.first[confusion + 1]):
        out[len(out) - 1] = index.confused.items[i]
        new.excess -= query.prior
        count = _offer(out, count, new)
    for cut in range(1, token_end(text, 0) if query.most else 0):
        new.entry, new.cost, new.distance = _offered(index, text, 0, cut), index.lost_space, 1
        new.second = _offered(index, text, cut, token_end(text, cut)) if new.entry else 0
        if new.second:
            new.excess = new.cost + entries[new.entry].prior + entries[new.second].prior
            new.excess, new.route, new.third = new.excess - query.prior - _PAIR, LETTERS, 0
            count = _offer(out, count, new)

    priced[0], done, found, new.third = query.entry, 1, 0, 0
    for stage in range(3 if query.most else 1):
        best = min(out[0].excess, 0.0) if count else 0.0
        if stage == 2 and query.prior + best <= query.dear:
            break
        most = query.most * (3 if stage == 2 and query.prior + best > query.dear + _BAFFLED else 1)
        if stage:
            some = keys[:narrow] if stage == 1 else keys[narrow:wide]
            found = 0
            if stage == 1 and 3 * query.most >= CROWD and len(index.pieces.items):
                spellings, form = index.spellings, look[:size]
                found = near(index.pieces, spellings, index.looks, form, matches, seen, hits)
            found = _hits(index, some, 3 * most, seen, hits, found)
        ranked = 0
        for i in range(found):
            spelling = index.spellings[u64(hits[i])]
            rank = spelling.prior - query.prior
            if rank <= best + query.margin:
                edits = distances(matches, size, index.looks[spelling.start : spelling.stop])[0]
                rank += _EAR + _EAR_EDIT * edits if spelling.by_ear else _EDIT * edits
                rank += _OTHER_START * (index.looks[spelling.start] != look[0])
                rank -= _SAME_SOUNDS * (spelling.skeleton == skeleton)
                rank -= _LONGER * (spelling.stop - spelling.start > size)
                hits[ranked], ranks[ranked] = spelling.entry, rank
                ranked += rank <= best + query.margin + _SLACK
        if stage == 0:
            hits[0], ranks[0], ranked = query.hint, -np.inf, i64(query.hint > 0)
        last = min(done + max(most, 1), _PRICED)
        while ranked and done < last:
            top = 0
            for i in range(ranked):
                top = i if ranks[i] < ranks[top] else top
            entry, bound = i64(hits[top]), min(out[0].excess if count else 0.0, 0.0) + query.margin
            if ranks[top] > bound + _SLACK:
                break
            ranked -= 1
            hits[top], ranks[top], priced[done], again = hits[ranked], ranks[ranked], entry, False
            for i in range(done):
                again |= priced[i] == entry
            if again:
                continue
            done, gap = done + 1, entries[entry].prior - query.prior
            _price(index, entry, typed, sides, bound - gap, new)
            new.excess, place = new.cost + gap, index.places[entry]
            if new.excess <= bound:
                new.distance = distances(matches, size, index.looks[place.start : place.stop])[0]
                count = _offer(out, count, new)
    while count and out[count - 1].excess > min(out[0].excess, 0.0) + query.margin:
        count -= 1
    return count


@kernel
def _find(index: _Index, batch: tuple[Array, ...]) -> None:
    """`text` has the forms in UTF-8, and `symbols` numbers them, with a 0 after each."""
    text, symbols, queries, confusions, first, items = batch
    typed = scratch(ROOM, np.uint16)
    byte = at = count = 0
    for form in range(len(queries)):
        size, typed[0], possible = 1, _SPACE, True
        while symbols[at]:
            possible &= size <= limits.WORD_CHARS and symbols[at] < len(index.bare)
            typed[size], size, at = symbols[at], size + possible, at + 1
        if possible and size > 1:
            typed[size], room = _SPACE, items[count : count + max(queries[form].most, 1) + 1]
            word, query = typed[: size + 1], queries[form]
            count += _search(index, text[byte:], word, query, confusions[form], room)
        first[form + 1], at, byte = count, at + 1, token_end(text, byte) + 1


class IndexFinder:
    def __init__(
        self,
        channel: EditModel,
        words: Words,
        entries: Array,
        sounds: Sounds,
        crowded: bool = False,
    ) -> None:
        """Offer these entries, which are `crowded` if very many may begin alike."""
        codes = labels_of("\n" + words.lines(entries).decode())
        phonemes = sorted(set("".join(said for said, _ in channel.sounds)) - {" "})
        letters = [*alphabet(codes), *sorted(channel.symbols())]
        letters = [c for c in dict.fromkeys([*letters, *map(base_letter, letters)]) if c != " "]
        numbers = {symbol: n for n, symbol in enumerate([" ", *letters, *phonemes], _SPACE)}
        # A form with a symbol that has no number is not searched: no rule could have typed it.
        self._numbers = np.full(max(map(ord, numbers)) + 2, len(numbers) + 1, np.uint16)
        self._numbers[list(map(ord, numbers))] = list(numbers.values())
        self._numbers[[NEWLINE, ord(GAP)]] = _SPACE, numbers.get(GAP, _SPACE)
        symbols = self._numbers.take(np.append(codes, sounds.phonemes), mode="clip")
        ends = np.flatnonzero(np.append(codes, sounds.phonemes) == NEWLINE)
        self._numbers[NEWLINE] = 0

        places, count = np.zeros(len(words.entries), _PLACE), len(entries)
        places["start"][entries], places["stop"][entries] = ends[:count] + 1, ends[1 : count + 1]
        said, unsaid = (sounds.entries.searchsorted(entries, side) for side in ("left", "right"))
        places["said"][entries], places["unsaid"][entries] = (
            ends[count + said] + 1,
            ends[count + unsaid],
        )

        bytes_of = {
            c: min(n, 254) for n, c in enumerate(dict.fromkeys(map(base_letter, letters)), 1)
        }
        bare, alike = np.zeros(len(numbers) + 1, np.uint8), np.arange(256, dtype=np.uint8)
        bare[_SPACE + 1 :][: len(letters)] = [bytes_of[base_letter(c)] for c in letters]
        for number, group in enumerate(sounds.alike):
            members = [bytes_of[letter] for letter in group if letter in bytes_of]
            alike[members] = members[:1] if number else 0

        # A pronunciation is indexed with each phoneme written in its likeliest way.
        plain = np.zeros((len(numbers) + 2, 2), np.uint8)
        plain[_SPACE, 0], heard = 255, said < unsaid
        for (sound, typed), _ in sorted(channel.sounds.items(), key=lambda rule: -rule[1]):
            if len(sound) == 1 and 1 <= len(typed) <= 2 and typed.isalpha():
                plain[numbers[sound]] = [bytes_of[base_letter(c)] for c in typed] + [0] * (
                    2 - len(typed)
                )
        first = ends[count + said[heard]], ends[count + said[heard] + 1]
        written = plain[symbols[ranges(first[0] + 1, first[1] + 1)]].ravel()
        looks = np.append(bare[symbols[: len(codes)]], written[written > 0])
        stops = np.append(ends[1 : count + 1], np.flatnonzero(looks == 255))

        spellings = np.zeros(len(stops), _SPELLING)
        spellings["entry"], spellings["by_ear"][count:] = np.append(entries, entries[heard]), 1
        spellings["start"], spellings["stop"] = np.append(0, stops[:-1]) + 1, stops
        spellings["prior"] = words.entries["prior"][spellings["entry"]]
        # Of equally likely ones, short spellings come first: long ones have `pieces` too.
        ranks = spellings["prior"] + 1e-6 * (stops - spellings["start"])
        spellings = spellings.take(np.argsort(ranks, kind="stable"))

        self._confused, confused = _confusions(channel, words, places["stop"] > 0)
        postings = post(spellings, looks, alike)
        self._find: Callable[[Any], None] | None = None
        self._index = _Index(
            spellings,
            postings,
            post_pieces(spellings, looks, postings) if crowded else NO_PIECES,
            looks,
            symbols,
            places,
            words.entries,
            bare,
            alike,
            words.vocabulary.slots,
            words.vocabulary.spellings,
            rule_tables(channel, letters, numbers),
            confused,
            float(channel.floors.lost_space),
        )

    def find(self, lines: bytes, queries: Array) -> Candidates:
        room = np.empty(queries["most"].sum() + len(queries) + 1, CANDIDATE)
        out = Candidates(np.zeros(len(queries) + 1, np.int32), room)
        symbols = self._numbers.take(labels_of(lines.decode()), mode="clip")
        confusions = np.maximum(self._confused.look_up(lines)[::2], 0)
        batch = padded(lines), symbols, np.ascontiguousarray(queries), confusions, *out
        self._find = self._find or jit.bound(_find, self._index, batch)
        self._find(batch)
        return Candidates(frozen(out.first), frozen(room[: out.first[-1]]))

    def complete(self, form: str, n: int) -> Array:
        """The `n` likeliest entries that begin like a folded form."""
        from fstlm.spelling.lookup.beginnings import completions

        typed = self._numbers.take(labels_of(f" {form} "), mode="clip")
        if len(form) > limits.WORD_CHARS or typed.max() >= len(self._index.bare):
            return np.empty(0, np.int32)
        return completions(self._index, typed, n)


def _confusions(channel: EditModel, words: Words, offered: Array) -> tuple[Vocabulary, Candidates]:
    """The typed words that have rules of their own, and the candidates of each."""
    from rapidfuzz.distance import OSA

    rules = [
        (typed[1:-1].replace(" ", GAP), meant, cost, OSA.distance(intended, typed))
        for (intended, typed), cost in channel.rules.items()
        if is_whole_word((intended, typed)) and 1 <= len(meant := intended.split()) <= 3
    ]
    forms, items = Vocabulary(rule[0] for rule in rules), np.zeros(len(rules), CANDIDATE)
    items["cost"] = items["excess"] = [rule[2] for rule in rules]
    items["distance"], items["route"] = [rule[3] for rule in rules], WHOLE_WORD
    for place, name in enumerate(("entry", "second", "third")):
        has = np.array([len(rule[1]) > place for rule in rules], bool)
        items[name][has] = words.vocabulary.numbers(r[1][place] for r in rules if len(r[1]) > place)
        priors = np.where(offered[items[name]], words.entries["prior"][items[name]], np.inf)
        items["excess"][has] += priors[has]
    owners = forms.numbers(rule[0] for rule in rules)
    order = np.argsort(owners, kind="stable")
    order = order[items["excess"][order] < np.inf]
    first = owners[order].searchsorted(np.arange(len(forms) + 1))
    return forms, Candidates(first.astype(np.int32), items[order])
