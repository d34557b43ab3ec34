"""Parsers written in C and Rust count bytes of UTF-8, where Python counts characters."""

from collections.abc import Sequence


def encoded(text: str) -> tuple[bytes, Sequence[int]]:
    """The text in UTF-8, and the characters before each of its bytes and before its end."""
    data = text.encode()
    if len(data) == len(text):
        return data, range(len(data) + 1)
    import numpy as np

    starts_character = np.frombuffer(data, np.uint8) & 0xC0 != 0x80
    return data, np.concatenate([[0], np.cumsum(starts_character)]).data
