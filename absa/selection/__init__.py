"""Feature selection: searches for the subset of feature columns that tags best."""
