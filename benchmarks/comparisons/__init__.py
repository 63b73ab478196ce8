"""Comparisons of absa-lab with the implementations in `peers`, one module per table."""
