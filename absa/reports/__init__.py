"""Rendering of experiment results as tables and charts, in HTML, Markdown, LaTeX and CSV."""
