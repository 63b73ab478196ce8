"""Locations of the user's data and of the bundled resources."""

import os
from pathlib import Path

from platformdirs import user_data_path


def get_home_directory() -> Path:
    """Return the directory of datasets, corpora and caches: `ABSA_HOME`, or the OS's default."""
    return Path(os.environ.get("ABSA_HOME") or user_data_path("absa-lab")).expanduser().absolute()


def get_resource_directory(name: str) -> Path:
    """Return the bundled directory `name`: in absa/resources in a wheel, else in the checkout."""
    package_directory = Path(__file__).parents[1]
    wheel_directory = package_directory / "resources" / name
    return wheel_directory if wheel_directory.is_dir() else package_directory.parent / name
