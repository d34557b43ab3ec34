"""What a translation is charged for. Its cost is G's plus the weighted sum of these."""

from typing import NamedTuple


class Features(NamedTuple):
    """A weight for each feature. The defaults serve a corpus that is too small to tune them."""

    channel: float = 0.5
    """-ln P(source phrase | target phrase)."""
    direct: float = 0.5
    """-ln P(target phrase | source phrase)."""
    lexical_channel: float = 0.4
    """The same two, word by word."""
    lexical_direct: float = 0.3
    rarity: float = 0.5
    """1 over the number of times that the phrase pair was seen."""
    words: float = -2.5
    """Words of output."""
    phrases: float = 0.0
    copies: float = 0.0
    """Unknown words passed through."""
    order: float = 0.6
    """-ln P(staying in turn, going early or going late | phrase pair)."""
    swaps: float = 0.0
    distance: float = 0.3
    """Source words that are jumped over."""
