"""Stage 1: from passages of prose to tokens, and what the corrector's word list says of each.

It also decides which tokens are left alone whatever their context: the user's own words, set
phrases, and stretches in another language.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.fst.compose import EPSILON
from fstlm.jit import Array, inline, kernel, u64
from fstlm.spelling.lookup.candidates import GAP
from fstlm.spelling.model.languages import MOST_LANGUAGES, Languages, mark_foreign
from fstlm.spelling.model.speller import Speller
from fstlm.spelling.model.words import COMMON, HALVED, KEPT, PHRASE, REPLACED, UNKNOWN
from fstlm.text import prose
from fstlm.text.prose import FIXED, MARK, WORD
from fstlm.text.scanning import NEWLINE, padded, token_end
from fstlm.text.vocabulary import UNK

FACTS = np.dtype(
    [
        ("entry", "i4"),  # negative if the word list lacks the token
        ("offset", "i4"),  # where `Tokens.folded` spells it
        ("label", "i4"),  # what G reads if it is kept; EPSILON for nothing
        ("prior", "f4"),  # its cost without context; for an unknown word, once it is looked up
        ("spelled", "f4"),  # what the letter model charges for an unknown word, likewise
        ("foreign", "f4"),  # how much cheaper it is to read it as another language
        ("joined", "i4"),  # the common entry that it makes with the next token, or 0
        ("word_class", "u1"),
        ("flags", "u1"),
        ("free", "?"),  # whether it may be corrected
    ],
    align=True,
)
_NO_PAIR = ord("-")


class Tokens(NamedTuple):
    text: str
    """The passages, each after one more character."""
    places: Array
    """Of dtype `prose.TOKEN`. A passage that has any ends with END."""
    facts: Array
    """Of dtype FACTS, for each token. One more closes the last one's spelling."""
    folded: Array
    """Each token in lower case, in padded UTF-8, followed by a line feed."""
    alone: bool
    """Whether each passage is one word, with no context."""


@inline
def unknown_share(label: int, prior: float, share: float, unigrams: Array) -> float:
    """-ln of a word's share of its label's probability. Of `<unk>`, it has what its prior says."""
    return prior - unigrams[UNK] if label == UNK else share


@inline
def passage_end(places: Array, first: int) -> int:
    stop = first
    while stop < len(places) and places[u64(stop)].passage == places[first].passage:
        stop += 1
    return stop


@kernel
def _describe(
    places: Array, numbers: Array, entries: Array, folded: Array, facts: Array, pairs: Array
) -> int:
    """Fill in the facts, and write a line for each token: it and the next run together."""
    at = size = 0
    for i in range(len(places)):
        fact, number, kind = facts[i], numbers[2 * i], places[i].kind
        entry, end = entries[max(number, UNK)], token_end(folded, at)
        fact.entry, fact.offset, fact.prior, fact.spelled = number, at, entry.prior, 0.0
        fact.label = EPSILON if kind == MARK and entry.label == UNK else entry.label
        fact.word_class = entry.word_class if number >= 0 else UNKNOWN
        fact.flags = entry.flags if kind <= FIXED else 0
        fact.free = kind == WORD and not entry.flags & KEPT
        if i + 1 < len(places) and places[i + 1].joined:
            for byte in range(at, token_end(folded, end + 1)):
                pairs[u64(size)] = folded[u64(byte)]
                size += byte != end
        else:
            pairs[size], size = _NO_PAIR, size + 1
        pairs[size], size, at = NEWLINE, size + 1, end + 1
    facts[len(places)].offset = at
    return size


@kernel
def _settle(
    places: Array, facts: Array, pairs: Array, entries: Array, languages: Languages, work: Array
) -> None:
    """Find joins, phrases and foreign words. `work` has three rows as long as `places`."""
    first, size = 0, len(places)
    rows, priors, foreign = work[:size].view(np.int32), work[size:], work[2 * size :]
    table = work[3 * size :].reshape(-1, MOST_LANGUAGES)
    while first < size:
        stop = passage_end(places, first)
        for i in range(first, stop):
            fact = facts[i]
            rows[i] = entries[max(fact.entry, UNK)].foreign if places[i].kind <= FIXED else -1
            priors[i] = np.inf if fact.word_class == UNKNOWN else fact.prior
        mark_foreign(languages, rows[first:stop], priors[first:], table, foreign[first:])
        for i in range(first, stop):
            fact, pair = facts[i], entries[max(pairs[2 * i], UNK)]
            fact.foreign, fact.joined = foreign[i], 0
            if foreign[i] > 0 and rows[i] >= 0:
                fact.free, fact.label = False, UNK
            if places[min(i + 1, size - 1)].joined:
                if pair.flags & PHRASE:
                    fact.free = facts[i + 1].free = False
                fact.joined = pairs[2 * i] if pair.word_class == COMMON else 0
                fact.joined = pair.meant if pair.flags & HALVED else fact.joined
        first = stop


def _tokens(speller: Speller, scanned: prose.Prose, alone: bool) -> Tokens:
    places, words, lines = scanned.tokens, speller.words, scanned.folded.encode()
    facts, folded = np.empty(len(places) + 1, FACTS), padded(lines)
    pairs = np.empty(2 * len(folded), np.uint8)
    size = _describe(places, words.vocabulary.look_up(lines), words.entries, folded, facts, pairs)
    joined = words.vocabulary.look_up(pairs[:size].tobytes())
    work = np.empty((3 + MOST_LANGUAGES) * len(places), np.float32)
    _settle(places, facts, joined, words.entries, speller.languages, work)
    if speller.compounds:
        keys, tied, new = scanned.folded.split("\n"), places["hyphenated"], facts["entry"][:-1] < 0
        for i in np.flatnonzero(facts["free"][:-1] & (new | tied)).tolist():
            is_piece = tied[i] and keys[i] in speller.compounds.places
            facts["free"][i] = not (is_piece or speller.compounds.pieces(keys[i]))
    return Tokens(scanned.text, places, facts, folded, alone)


def tokenize(speller: Speller, passages: Sequence[str]) -> Tokens:
    """The tokens of passages that are independent of each other."""
    return _tokens(speller, prose.scan(passages, speller.digits, speller.orthography), alone=False)


def isolated(speller: Speller, words: Sequence[str]) -> Tokens:
    """Each string as one word, whatever it is made of, in a passage of its own."""
    places = np.zeros((len(words), 2), prose.TOKEN)
    sizes = np.fromiter(map(len, words), np.int32, len(words))
    places["end"] = np.cumsum(sizes + 1)[:, None]
    places["start"], places["passage"] = places["end"], np.arange(len(words))[:, None]
    places["start"][:, 0] -= sizes
    places["kind"] = np.where((sizes > 0) & (sizes <= limits.WORD_CHARS), WORD, FIXED)[:, None]
    places["kind"][:, 1] = prose.END
    places["shape"][:, 0] = [prose.INITIAL * word[:1].isupper() for word in words]
    forms = (GAP.join(w[: limits.WORD_CHARS].replace("\0", "?").split()) or "?" for w in words)
    folded = prose.fold("".join([f"{form}\n</s>\n" for form in forms]))
    folded = folded.encode(errors="replace").decode()
    text = "\n".join(["", *words, "", ""])
    tokens = _tokens(speller, prose.Prose(text, places.ravel(), folded), alone=True)
    # Whoever asks about a word wants suggestions for it, even if it is their own.
    tokens.facts["free"][:-1] = tokens.places["kind"] == WORD
    return tokens


def replaced(tokens: Tokens) -> Array:
    """The tokens that a fixed pair replaces."""
    return np.flatnonzero(tokens.facts["flags"][:-1] & REPLACED)
