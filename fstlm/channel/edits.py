"""The edit model: weighted rewrite rules, and a floor under every single edit."""

import json
import math
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import permutations

import numpy as np

from fstlm.channel.channel import Channel
from fstlm.channel.learning import learn_rules
from fstlm.channel.rule_trees import Builder, Rules
from fstlm.errors import FstlmError
from fstlm.fst.labels import SPACE
from fstlm.fst.machine import Machine
from fstlm.store import Part
from fstlm.text.prose import fold
from fstlm.text.tables import Pairs, list_pairs

SOUND = "\ue000"
"""On the intended side, this says that the word is given by its pronunciation."""

_TRANSPOSED_LETTERS = 64
_EVIDENCE = 200


@dataclass(frozen=True)
class Floors:
    """The cost of each kind of single edit where no rule is cheaper. Infinity forbids it."""

    substitution: float = math.inf
    insertion: float = math.inf
    deletion: float = math.inf
    transposition: float = math.inf
    accent: float = math.inf
    """A letter typed without its accent, or with another."""
    lost_space: float = math.inf
    extra_space: float = math.inf


UNIFORM = Floors(7.0, 7.0, 4.5, 4.5, 1.5, 6.0, 7.0)
"""The kinds are about equally likely. A substitution or an insertion also picks its letter."""

_BELOW_RULES = Floors(8.5, 8.5, 5.5, 6.0, 2.5, 4.5, 5.5)


def base_letter(letter: str) -> str:
    """A letter without its accents."""
    parts = unicodedata.normalize("NFD", letter)
    return parts[0] if unicodedata.combining(parts[-1]) else letter


@dataclass(frozen=True, eq=False, repr=False)
class EditModel(Channel):
    """P(typed | intended) for a word that has a mistake, in any alphabet. Copying a letter is free.

    Attributes:
        rules: The cost of each (intended, typed) rewrite. A space at the start or end of both
            sides ties the rule to that end of a word.
        floors: What single edits cost without a rule.
        first_letter: What a rule costs more at the start of a word, unless it is tied there.
        sounds: Rules from phonemes, each one character, to letters. They spell a word that the
            lexicon gives as SOUND and its phonemes, in union with the letter rules.
        by_ear: The cost of spelling a word that way.
    """

    rules: Rules = field(default_factory=dict)
    floors: Floors = Floors()
    first_letter: float = 0.0
    sounds: Rules = field(default_factory=dict)
    by_ear: float = 0.0

    def __post_init__(self) -> None:
        for rule, cost in self.rules.items():
            if not cost >= 0:
                raise FstlmError(f"the rule {rule} costs {cost}; a cost is -ln p, so 0 or more")

    def __repr__(self) -> str:
        return f"<EditModel of {len(self.rules) + len(self.sounds):,} rules>"

    @classmethod
    def uniform(cls) -> EditModel:
        """For when there are no pairs: no letter is likelier than another to go wrong."""
        return cls(floors=UNIFORM)

    @classmethod
    def learn(
        cls,
        pairs: Pairs,
        weights: Iterable[float] | None = None,
        *,
        ignore_case: bool = False,
        encoding: str = "utf-8",
    ) -> EditModel:
        """Learn rules of up to three letters from misspellings (Brill and Moore, 2000).

        Args:
            pairs: (typed, intended), or a file of `typed TAB intended` lines. They may be words
                or sentences, and their capitals, digits and punctuation are symbols like any other.
            weights: How much each pair counts, 1 on average.
            ignore_case: Learn from the pairs in lower case, which is how a corrector reads words.
        """
        listed = list_pairs(pairs, encoding)
        normalized = fold if ignore_case else partial(unicodedata.normalize, "NFC")
        counts = [1.0] * len(listed) if weights is None else weights
        mistakes = [
            (*words, count)
            for pair, count in zip(listed, counts, strict=True)
            for words in mistakes_in(*map(normalized, pair))
        ]
        if not mistakes:
            raise FstlmError("no pair holds a mistake; give (typed, intended) pairs that differ")
        # A few pairs say little about the edits that they lack, so those stay nearly uniform.
        trust = len(mistakes) / (len(mistakes) + _EVIDENCE)
        bounds = zip(asdict(UNIFORM).values(), asdict(_BELOW_RULES).values(), strict=True)
        floors = Floors(*(low + trust * (high - low) for low, high in bounds))
        return cls(learn_rules(mistakes), floors, first_letter=1.5 * trust)

    def with_rules(self, rules: Rules) -> EditModel:
        """A copy with more rules. Of two costs for one rule, the lower holds."""
        lower = {rule: min(cost, self.rules.get(rule, cost)) for rule, cost in rules.items()}
        return replace(self, rules={**self.rules, **lower})

    def symbols(self) -> set[str]:
        return set("".join([*map("".join, self.rules), *(typed for _, typed in self.sounds), " "]))

    def machine(self, alphabet: Iterable[str]) -> Machine:
        listed = [symbol for symbol in alphabet if len(symbol) == 1] + sorted(self.symbols())
        phonemes = set("".join(sound for sound, _ in self.sounds)) | {SOUND, " ", "\0"}
        letters = [letter for letter in dict.fromkeys(listed) if letter not in phonemes]
        if self.floors.accent < math.inf:
            letters = list(dict.fromkeys(letters + [base_letter(letter) for letter in letters]))

        built = Builder()
        inside, substituting, floors = built.word_state(), built.state(), self.floors
        built.arc(built.start, 0, 0, self.first_letter, inside)
        built.arc(inside, SPACE, 0, floors.lost_space, built.start)
        built.arc(inside, 0, SPACE, floors.extra_space, inside)
        for label in map(ord, letters):
            built.arc(built.start, label, label, 0.0, inside)
            built.arc(inside, label, label, 0.0, inside)
            # Through one state, so that a large alphabet does not need an arc for each pair.
            built.arc(inside, 0, label, floors.substitution, substituting)
            built.arc(substituting, label, 0, 0.0, inside)
        built.rules(self.all_rules(letters), built.start, inside)
        if self.sounds:
            initial, sounding = built.state(), built.word_state()
            built.arc(built.start, ord(SOUND), 0, self.by_ear, initial)
            built.arc(initial, 0, 0, 0.0, sounding)
            built.rules(self.sounds, initial, sounding)
        return built.finish()

    def all_rules(self, letters: list[str]) -> Rules:
        """The rules, and the floors spelled out as rules, but for substitutions and spaces."""
        floors, families = self.floors, dict[str, set[str]]()
        rules = {(letter, ""): floors.deletion for letter in letters}
        rules |= {("", letter): floors.insertion for letter in letters}
        for a, b in permutations(letters[:_TRANSPOSED_LETTERS], 2):
            rules[a + b, b + a] = floors.transposition
        for letter in letters:
            if base_letter(letter) != letter:
                families.setdefault(base_letter(letter), {base_letter(letter)}).add(letter)
        for base, family in families.items():
            for a, b in permutations(sorted(family), 2):
                # Adding an accent takes more effort than leaving one out.
                rules[a, b] = floors.accent * (1 if b == base else 3)
        return self.with_rules({rule: c for rule, c in rules.items() if c < math.inf}).rules

    def to_part(self) -> Part:
        arrays = {}
        for name, rules in (("rules", self.rules), ("sounds", self.sounds)):
            arrays[name] = np.frombuffer(json.dumps(list(rules)).encode(), np.uint8)
            arrays[f"{name}_costs"] = np.array(list(rules.values()), np.float32)
        floors = {name: cost for name, cost in asdict(self.floors).items() if cost < math.inf}
        settings = {"floors": floors, "first_letter": self.first_letter, "by_ear": self.by_ear}
        return Part("edits", settings, arrays)

    @classmethod
    def from_part(cls, part: Part) -> EditModel:
        def table(name: str) -> Mapping[tuple[str, str], float]:
            rules = map(tuple, json.loads(part.array(name, np.uint8).tobytes()))
            return dict(zip(rules, part.array(f"{name}_costs", np.float32).tolist(), strict=True))

        settings = {**part.settings, "floors": Floors(**part.settings["floors"])}
        return cls(rules=table("rules"), sounds=table("sounds"), **settings)


def mistakes_in(typed: str, intended: str) -> list[tuple[str, str]]:
    """The stretches of a pair that differ, as (typed, intended), in whole words."""
    from difflib import SequenceMatcher

    a, b = typed.split(), intended.split()
    if len(a) == 1 or len(b) == 1:
        return [(" ".join(a), " ".join(b))] if a and b and a != b else []
    found: list[tuple[str, str]] = []
    for kind, i, j, k, m in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        if kind == "replace" and j - i == m - k:
            found += zip(a[i:j], b[k:m], strict=True)
        elif kind == "replace":
            found.append((" ".join(a[i:j]), " ".join(b[k:m])))
    return found
