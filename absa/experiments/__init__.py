"""Experiment definitions, the lookup and planning of their runs, and their results."""
