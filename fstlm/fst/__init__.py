"""Machines as arrays: file formats, the bridge to pynini, and lazy composition."""
