"""Span scores, their intervals and significance tests, and error analysis."""
