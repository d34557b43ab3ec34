"""Models made from other models: mixtures, and distilled n-grams."""
