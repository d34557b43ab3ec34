"""Scoring with KenLM's binary files in their default layout: a hash table for each order."""
