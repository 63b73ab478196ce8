"""Batch prediction on files, and summaries of the predicted aspects."""
