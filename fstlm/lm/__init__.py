"""Language models: counting, smoothing, scoring, and their file formats."""
