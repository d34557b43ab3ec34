"""Decoding a CTC recogniser's output: frames ∘ T⁻¹ ∘ L ∘ G, where T is the CTC topology."""
