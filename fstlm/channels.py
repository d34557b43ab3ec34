"""Channels for `Corrector` and `Decoder`: ready-made ones, ways to combine them, and helpers that
build pynini machines from text without meeting its byte and bracket traps."""

from fstlm.channel.algebra import ContextRule, cascade, union
from fstlm.channel.channel import Channel
from fstlm.channel.edits import EditModel, Floors
from fstlm.channel.ready import dropped_accents, keyboard, ocr, read_rules
from fstlm.channel.sampling import sample
from fstlm.fst.strings import accept, any_of, best_text, escape, rewrite, rewrites, with_symbols

__all__ = [
    "Channel",
    "ContextRule",
    "EditModel",
    "Floors",
    "accept",
    "any_of",
    "best_text",
    "cascade",
    "dropped_accents",
    "escape",
    "keyboard",
    "ocr",
    "read_rules",
    "rewrite",
    "rewrites",
    "sample",
    "union",
    "with_symbols",
]
