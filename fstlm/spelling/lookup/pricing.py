"""The cost of one word through an edit model, by dynamic programming over its rules.

Both strings have a space at each end, so that a rule tied to a word's end is a rule like any other.
The sides of all rules are the nodes of one trie, and a rule's cost is hashed by its two nodes.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fstlm import limits
from fstlm.channel.edits import EditModel
from fstlm.channel.rule_trees import Rules
from fstlm.jit import Array, i64, inline, scratch, u64

LONGEST_SIDE = 7
"""Of a rule that is not for a whole word."""

SIDES = LONGEST_SIDE + 2
"""How many numbers `sides_at` writes."""

ROOM = limits.WORD_CHARS + 4
_INTENDED, TYPED = 1, 2
"""The trie's roots."""

_NODE_BITS, _VALUE_BITS, _UNIT = 19, 24, 1 / 65536
_VALUE_MASK, _CELLS = (1 << _VALUE_BITS) - 1, ROOM * ROOM
_MIXER = 0x2545F4914F6CDD1D


class RuleTables(NamedTuple):
    """Hash tables of int64, each slot a key above a value."""

    trie: Array
    """From a node and a symbol to the next node."""
    letters: Array
    """From an intended and a typed node to the rule's cost."""
    sounds: Array
    substitution: float
    first_letter: float
    by_ear: float
    reach: int
    """How far beyond the letters that differ a rule can matter."""


def is_whole_word(rule: tuple[str, str]) -> bool:
    return all(len(side) > 2 and side[0] == side[-1] == " " for side in rule)


def _table(items: Mapping[int, int]) -> Array:
    """Linear probing, an eighth full at most. Each round places the keys whose slot is free."""
    keys, values = (np.fromiter(side, np.int64, len(items)) for side in (items, items.values()))
    slots = np.zeros(8 << len(items).bit_length(), np.int64)
    places, waiting = (keys * _MIXER) >> 40, keys << _VALUE_BITS | values
    while len(waiting):
        places &= len(slots) - 1
        free = slots[places] == 0
        slots[places[free]] = waiting[free]
        left = slots[places] != waiting
        places, waiting = places[left] + 1, waiting[left]
    return slots


def rule_tables(model: EditModel, letters: list[str], numbers: Mapping[str, int]) -> RuleTables:
    """The model's rules over these letters, less those for whole words, with symbols numbered."""
    nodes, trie = {(_INTENDED, ""): _INTENDED, (TYPED, ""): TYPED}, dict[int, int]()

    def node(root: int, side: str) -> int:
        if (found := nodes.get((root, side))) is None:
            key = node(root, side[:-1]) << _NODE_BITS | numbers[side[-1]]
            found = trie[key] = nodes[root, side] = len(nodes) + 1
        return found

    def hashed(rules: Rules) -> Array:
        return _table(
            {
                node(_INTENDED, intended) << _NODE_BITS | node(TYPED, typed): round(cost / _UNIT)
                for (intended, typed), cost in rules.items()
                if cost < _VALUE_MASK * _UNIT and (intended or typed)
            }
        )

    floors, given = model.floors, model.all_rules(letters)
    rules = {("", " "): floors.extra_space, (" ", ""): floors.lost_space}
    rules |= {rule: cost for rule, cost in given.items() if not is_whole_word(rule)}
    by_letter, by_sound = hashed(rules), hashed(model.sounds)  # These fill the trie.
    return RuleTables(
        _table(trie),
        by_letter,
        by_sound,
        float(floors.substitution),
        float(model.first_letter),
        float(model.by_ear),
        max(len(intended) for intended, _ in rules) - 1,
    )


@inline
def _value(slots: Array, key: int) -> int:
    """-1 if there is none."""
    place = i64(u64(key) * u64(_MIXER)) >> 40  # A signed product may not overflow.
    while True:
        slot = slots[u64(place & (len(slots) - 1))]
        if slot >> _VALUE_BITS == key:
            return slot & _VALUE_MASK
        if slot == 0:
            return -1
        place += 1


@inline
def sides_at(trie: Array, root: int, symbols: Array, start: int, stop: int, out: Array) -> None:
    """Write how many sides of rules start at a place, the empty one included, then their nodes."""
    count, node = 0, root
    while node > 0:
        count += 1
        out[count] = node
        if start + count > stop or count > LONGEST_SIDE:
            break
        node = _value(trie, node << _NODE_BITS | i64(symbols[start + count - 1]))
    out[0] = count


@inline
def price(
    rules: RuleTables, word: Array, typed: Array, typed_sides: Array, by_ear: bool, bound: float
) -> float:
    """The cheapest way to type a word as a form. Above `bound`, it may be infinite instead.

    Args:
        word: Its letters, or its phonemes if `by_ear`.
        typed_sides: What `sides_at` gives at each place in `typed`.
    """
    low, rows, columns = 0, len(word), len(typed)
    if not by_ear:
        while low < min(rows, columns) - 1 and word[low] == typed[low]:
            low += 1
        shared = 0
        while low + shared < min(rows, columns) and word[-1 - shared] == typed[-1 - shared]:
            shared += 1
        low, shared = max(low - rules.reach, 0), max(shared - rules.reach, 0)
        rows, columns = rows - shared, columns - shared
    table, width = rules.sounds if by_ear else rules.letters, columns + 1
    cells, sides = scratch(_CELLS, np.float32), scratch(SIDES, np.int32)
    for cell in range(low * width, (rows + 1) * width):
        cells[u64(cell)] = np.inf
    cells[low * width + low] = rules.by_ear if by_ear else 0.0
    # Only both strings together can take their first space, or their last.
    for i in range(low, min(rows + 1, len(word))):
        sides[0] = 0
        for j in range(max(low, min(i, 1)), min(width, len(typed)) if i else 1):
            here = i * width + j
            cost = cells[u64(here)]
            if cost > bound:
                continue
            if not by_ear and i == 1 and j == 1:
                edited = cost + np.float32(rules.first_letter)
            else:
                edited = cost
            if i < rows and j < columns:
                if word[u64(i)] != typed[u64(j)]:
                    inside = not by_ear and i + 1 < len(word) and j + 1 < len(typed)
                    cost = edited + np.float32(rules.substitution if inside else np.inf)
                cells[u64(here + width + 1)] = min(cells[u64(here + width + 1)], cost)
            if sides[0] == 0:
                sides_at(rules.trie, _INTENDED, word, i, rows, sides)
            for size in range(sides[0]):
                key = i64(sides[u64(size + 1)]) << _NODE_BITS
                for length in range(min(typed_sides[u64(j * SIDES)], width - j)):
                    units = _value(table, key | typed_sides[u64(j * SIDES + length + 1)])
                    if units >= 0:
                        there = u64(here + size * width + length)
                        cells[there] = min(cells[there], edited + np.float32(units * _UNIT))
    return cells[rows * width + columns]
