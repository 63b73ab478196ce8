"""Executes runs: loads the data, then fits, scores and logs a model, singly or in parallel."""
