"""The command-line interface: one module per command, which parses arguments and prints results.

A command imports its dependencies inside its function, so that `absa --help` starts quickly. Its
docstring is its help text.
"""
