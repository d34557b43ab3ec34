"""Noisy channels: edit rules, learning them from pairs, and compiling them to E."""
