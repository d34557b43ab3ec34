"""What a corrector is made of, and saves: its machines, its words and its weights."""
