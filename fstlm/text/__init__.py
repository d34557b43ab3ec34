"""Tokenisers, vocabularies, and the readers of corpora and tables."""
