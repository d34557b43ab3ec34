"""Transducers learned from pairs of strings: joint n-gram models, and phrase-based translation."""
