"""The official SemEval files: their checksums, and how to find or download them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from absa.utils import progress
from absa.utils.download import DownloadError, download_file
from absa.utils.errors import AbsaError

MIRROR_URL = (
    "https://raw.githubusercontent.com/howardhsu/ABSA_preprocessing/"
    "2e62b4664e8c8dfa67191906cdf83642b6009c84/dataset/SemEval"
)
LICENCE_NOTICE = (
    "The SemEval 2014-2016 files were labelled by the tasks' annotators (Pontiki et al.).\n"
    "Their licence is META-SHARE MS-NC-NoReD: non-commercial use only, and no redistribution."
)
INSTALL_HINT = (
    "Get SemEval with `absa data fetch semeval`, or add your own copy with "
    "`absa data add semeval DIRECTORY`."
)

# The largest official file has 1.3 MB.
_MAX_FILE_BYTES = 4_000_000


@dataclass(frozen=True)
class SemEvalFile:
    """An official file, with its path below `MIRROR_URL` and its SHA-256 checksum."""

    path_in_mirror: str
    sha256: str

    @property
    def name(self) -> str:
        """The official file name."""
        return self.path_in_mirror.rpartition("/")[2]


@dataclass(frozen=True)
class SemEvalDataset:
    """The domain and the official files of one SemEval dataset."""

    domain: str
    train: SemEvalFile
    test: SemEvalFile

    @property
    def files(self) -> tuple[SemEvalFile, SemEvalFile]:
        """The train file and the test file."""
        return self.train, self.test


SEMEVAL = {
    "L-14": SemEvalDataset(
        "laptop",
        SemEvalFile(
            "14/laptop/Laptop_Train_v2.xml",
            "efec2ed73b4efb83b47c697114d800149c558118884afa80362a6e975ba7248c",
        ),
        SemEvalFile(
            "14/laptop/Laptops_Test_Gold.xml",
            "aa3a30c9dd7e0eacf9b69e898eb4118a36c1b4f391a30a08dfc41a38d8b8745b",
        ),
    ),
    "R-14": SemEvalDataset(
        "restaurant",
        SemEvalFile(
            "14/rest/Restaurants_Train_v2.xml",
            "223601da1bded6caa4ef9cf91a7007578141ca6d8ed50d5a5c217565f89d2fc5",
        ),
        SemEvalFile(
            "14/rest/Restaurants_Test_Gold.xml",
            "f21509cfa37e16534cd5b2da043be487355b64ef48fe8d6aaacaeca6b49cc0fb",
        ),
    ),
    "R-15": SemEvalDataset(
        "restaurant",
        SemEvalFile(
            "15/rest/ABSA-15_Restaurants_Train_Final.xml",
            "813c3bf02cfdce98e1eccac93eca46e0123ebd8a2848a506d18bd3c1be9037df",
        ),
        SemEvalFile(
            "15/rest/ABSA15_Restaurants_Test.xml",
            "9a9570bebda154204bd1261ac53454cefafbd321b541fcc82d663f35b1fb3882",
        ),
    ),
    "R-16": SemEvalDataset(
        "restaurant",
        SemEvalFile(
            "16/rest/ABSA16_Restaurants_Train_SB1_v2.xml",
            "4ad20d6e7b3db590f038aae0de5d010c2e93e8c3028d7b821242fd4d69d2030d",
        ),
        SemEvalFile(
            "16/rest/EN_REST_SB1_TEST.xml.gold",
            "0a9a22375424fd7dd305abd4a5b8b7c1955f05382c5b6a0b75f85a8152043175",
        ),
    ),
}


def index_files_by_checksum(directory: Path) -> dict[str, Path]:
    """Map checksums to the files in and below `directory`, with either style of line ending.

    Raises:
        AbsaError: `directory` is not a directory.
    """
    if not directory.is_dir():
        raise AbsaError(
            f"{directory} is not a directory. Give the directory that contains the SemEval files."
        )
    return {
        checksum: path
        for path in sorted(directory.rglob("*"))
        if path.is_file() and path.stat().st_size <= _MAX_FILE_BYTES
        for checksum in _iter_checksums(path.read_bytes())
    }


def download_official_files(mirror_url: str, output_directory: Path) -> None:
    """Download the files of all SemEval datasets from `mirror_url` to `output_directory`.

    Raises:
        AbsaError: A file is unavailable, or has the wrong checksum.
    """
    files = [file for dataset in SEMEVAL.values() for file in dataset.files]
    with progress.track_stage("download SemEval", len(files)) as advance:
        for file in files:
            url = f"{mirror_url.rstrip('/')}/{file.path_in_mirror}"
            _download_and_verify(url, output_directory / file.name, file.sha256)
            advance(1)


def _download_and_verify(url: str, path: Path, sha256: str) -> None:
    try:
        download_file(url, path, _MAX_FILE_BYTES)
    except DownloadError as cause:
        raise AbsaError(
            f"{url} could not be downloaded ({cause}). Get the files from the tasks' pages or "
            "META-SHARE, then run `absa data add semeval DIRECTORY`."
        ) from None
    if sha256 not in _iter_checksums(path.read_bytes()):
        path.unlink()
        raise AbsaError(
            f"{url} is not the official file: its checksum differs. Nothing was installed."
        )


def _iter_checksums(content: bytes) -> Iterator[str]:
    """Hash `content` as it is, with LF and with CRLF: Git and editors convert line endings."""
    lf_content = content.replace(b"\r\n", b"\n")
    for variant in (content, lf_content, lf_content.replace(b"\n", b"\r\n")):
        yield hashlib.sha256(variant).hexdigest()
