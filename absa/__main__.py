"""Runs the `absa` command as `python -m absa`."""

from absa.cli.main import main

main()
