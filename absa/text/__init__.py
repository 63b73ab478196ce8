"""Sentence splitting, token annotation, subwords and BIO tags."""
