"""Parsing code that several formats share.

A table is converted to raw records (`table_parser`), and raw records to sentences
(`record_parser`), whose spans come from offsets, tags or terms (`span_parser`).
"""
