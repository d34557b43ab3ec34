"""Sets of n-grams as tries in sorted arrays, which counts and models share."""
