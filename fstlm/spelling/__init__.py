"""Correcting running text: spans, case, names, personal words, evaluation."""
