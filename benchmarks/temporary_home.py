"""A temporary ABSA_HOME, in which chosen cache steps must be computed again."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from absa.cache import get_cache_directory
from absa.utils.paths import get_home_directory


@contextmanager
def open_temporary_home(uncached_steps: Collection[str]) -> Iterator[dict[str, str]]:
    """Create a home directory with the installed data, an empty store and a partial cache.

    Args:
        uncached_steps: The cache steps to omit. All other entries are hard-linked.

    Yields:
        The environment variables that make a process use the directory.
    """
    with tempfile.TemporaryDirectory(dir=get_home_directory()) as home_directory:
        for entry in get_cache_directory().glob("*/[!.]*/"):
            step = entry.parent.name
            if step not in uncached_steps:
                destination = Path(home_directory, "cache", step, entry.name)
                shutil.copytree(entry, destination, copy_function=os.link)
        for name in ("datasets", "corpora"):
            Path(home_directory, name).symlink_to(get_home_directory() / name)
        yield {
            "ABSA_HOME": home_directory,
            "MLFLOW_TRACKING_URI": f"sqlite:///{home_directory}/mlflow.db",
        }
