"""Phrase-based translation: input ∘ reordering ∘ phrase table ∘ G, and how each is learned."""
