"""Probabilistic context-free grammars as language models."""
