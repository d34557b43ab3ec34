"""The back-off model: scoring, sampling, pruning, and its step in a search."""
