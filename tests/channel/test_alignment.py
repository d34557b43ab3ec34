import math
import random
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from fstlm.channel.alignment import align

SHAPES = [(1, 2), (2, 1), (1, 1), (1, 0), (0, 1)]


def aligned(pairs, shapes=SHAPES, **options):
    found = align(pairs, shapes, **options)
    return [[found.units[number] for number in numbers] for numbers in found.of_each_pair()]


def every_alignment(a, b):
    if not a and not b:
        yield []
    for m, n in SHAPES:
        if m <= len(a) and n <= len(b):
            unit = tuple(a[:m]), tuple(b[:n])
            yield from ([unit, *rest] for rest in every_alignment(a[m:], b[n:]))


def slow_em(pairs, rounds):
    """The weight of each unit, by listing every alignment."""
    listed = [list(every_alignment(*pair)) for pair in pairs]
    weight = prior = {
        (a, b): 1 if a == b else 0.03 ** (max(len(a), len(b)) + (not a))
        for ways in listed
        for way in ways
        for a, b in way
    }
    for _ in range(rounds):
        counts = Counter()
        for ways in listed:
            shares = [math.prod(map(weight.get, way)) for way in ways]
            for way, share in zip(ways, shares, strict=True):
                for unit in way:
                    counts[unit] += share / sum(shares)
        weight = {unit: (counts[unit] + prior[unit]) / (1 + counts.total()) for unit in prior}
    return weight


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.text("aA 1", min_size=1, max_size=4), st.text("abé", max_size=3)), min_size=1
    )
)
def test_alignments_are_the_best_that_slow_em_finds(pairs):
    weight = slow_em(pairs, 3)
    for pair, found in zip(pairs, aligned(pairs, rounds=3), strict=True):
        ways = list(every_alignment(*pair))
        best = max(math.prod(map(weight.get, way)) for way in ways)
        assert found in ways
        assert math.isclose(math.prod(map(weight.get, found)), best, rel_tol=0.02)


def test_em_finds_which_letters_spell_a_phoneme():
    rng, spelling = random.Random(0), {"SH": "sh", "AE": "a", "OW": "ough", "T": "t"}
    said = [rng.choices(list(spelling), k=rng.randint(1, 4)) for _ in range(200)]
    pairs = [(word, "".join(map(spelling.get, word))) for word in said]
    units = align(pairs, [(0, 1), *((1, size) for size in range(5))], rounds=12).units
    assert {a: "".join(b) for (a,), b in units} == spelling


def test_a_long_line_in_a_large_alphabet_does_not_underflow():
    line = "".join(chr(0x4E00 + n) for n in random.Random(0).choices(range(3000), k=1000))
    (units,) = aligned([(line, line[:500] + line[530:])], [(1, 1), (1, 0), (0, 1)])
    assert "".join(a[0] for a, b in units if a != b) == line[500:530]
