"""Counting n-grams, and files of counts."""
