"""Sentences and spans, file formats, datasets, splits and corpora."""
