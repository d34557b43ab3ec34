"""Class-based models, and the ways to find their classes."""
