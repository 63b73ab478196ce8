"""Implementations that a user could write or choose instead of absa-lab.

Their only import from `absa` is the conversion of tags to terms, in `spans`.
"""
