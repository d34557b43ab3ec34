"""What decoding gives."""

from typing import NamedTuple


class Word(NamedTuple):
    text: str
    first_frame: int
    last_frame: int
    """The last that says one of its letters; not the one after it."""
    confidence: float
    """The probability, from 0 to 1, of all the readings that have this word in this place."""


class Transcript(NamedTuple):
    """One reading of an utterance. Costs are in nats."""

    text: str
    words: tuple[Word, ...]
    acoustic_cost: float
    """-ln P of its best alignment with the frames."""
    language_cost: float
    """-ln P of its words, before the weight."""
    boost: float
    """What its hotwords took off."""
    cost: float
    """The acoustic cost, plus the language cost times its weight, less bonuses and the boost."""
