"""General-purpose utilities. Nothing in this package is specific to aspects."""
