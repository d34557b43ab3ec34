"""Short experiments with noisy channels. Run one with `python -m grammars.NAME`."""
