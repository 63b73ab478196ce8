"""conda-forge packages that pip cannot install, downloaded on first use and pinned by checksum."""

import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from absa.utils import progress
from absa.utils.atomic import write_directory_atomically
from absa.utils.download import download_file
from absa.utils.locks import lock_path


def get_download_directory() -> Path:
    """Return the directory of extracted packages: `ABSA_PIPELINES`, or one in the user's cache."""
    directory = os.environ.get("ABSA_PIPELINES") or user_cache_path("absa-lab") / "pipelines"
    return Path(directory).expanduser().absolute()


@dataclass(frozen=True)
class CondaPackage:
    """One `.conda` archive, with its platform subdirectory, its size in bytes and its checksum."""

    subdir: str
    filename: str
    size: int
    sha256: str

    @property
    def url(self) -> str:
        """The archive's address in the conda-forge channel."""
        from rattler import Channel

        return f"{Channel('conda-forge').base_url}{self.subdir}/{self.filename}"

    def fetch_directory(self, archive_path: str, output_directory: Path, label: str) -> None:
        """Download one directory of the archive, unless `output_directory` exists.

        Concurrent callers download once, and a kill never leaves a partial `output_directory`.

        Args:
            archive_path: The directory's path within the archive.
            output_directory: The directory to create with its contents.
            label: The package's name in the progress stage.

        Raises:
            DownloadError: The archive is unavailable, or has another size or checksum.
        """
        if output_directory.is_dir():
            return
        from rattler.package_streaming import extract

        with lock_path(output_directory):
            if output_directory.is_dir():
                return
            # The next attempt removes the staging directory, with any partial download in it.
            with (
                write_directory_atomically(output_directory) as staging_directory,
                TemporaryDirectory(dir=staging_directory) as temporary_directory,
            ):
                archive = Path(temporary_directory, self.filename)
                extracted_directory = Path(temporary_directory, "extracted")
                with progress.track_stage(f"download {label}", self.size) as advance:
                    download_file(self.url, archive, self.size, self.sha256, advance)
                extract(archive, extracted_directory)
                for path in list((extracted_directory / archive_path).iterdir()):
                    path.rename(staging_directory / path.name)
