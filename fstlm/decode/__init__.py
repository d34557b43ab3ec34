"""Lazy composition of input, E, L and G, and best paths, for any channel and model."""
