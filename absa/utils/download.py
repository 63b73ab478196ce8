"""Downloading a file over HTTP, with retries, a size limit and checksum verification."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any, BinaryIO

from absa.utils import progress

_RETRY_COUNT = 2
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 18
_TRANSIENT_CLIENT_ERRORS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class DownloadError(Exception):
    """A download failed. The message is the cause, for the caller to add to its own advice."""


def download_file(
    url: str,
    path: Path,
    max_bytes: int,
    sha256: str | None = None,
    advance: progress.Advance = progress.ignore_progress,
) -> None:
    """Stream `url` to `path`. Connection errors, server errors and corrupt transfers are retried.

    Args:
        url: An HTTP or HTTPS URL.
        path: The output file, which must not exist. It is created only on success, but a kill can
            leave a temporary file in its directory.
        max_bytes: The size above which the download is aborted.
        sha256: The expected checksum, or None if the caller verifies the file.
        advance: Receives byte counts that sum to the file's size, also after a retry.

    Raises:
        DownloadError: The file is unavailable, exceeds `max_bytes`, or doesn't match `sha256`.
    """
    import pooch
    import requests

    reported_bytes = 0

    def check_and_report_size(size: int) -> None:
        nonlocal reported_bytes
        if size > max_bytes:
            raise DownloadError(f"it is larger than the limit of {max_bytes:,} bytes")
        if size > reported_bytes:
            advance(size - reported_bytes)
            reported_bytes = size

    def download_once(url: str, temporary_path: str, fetcher: pooch.Pooch) -> None:
        downloader = pooch.HTTPDownloader(chunk_size=_CHUNK_BYTES, timeout=_TIMEOUT_SECONDS)
        with open(temporary_path, "wb") as file:
            try:
                downloader(url, _ObservedFile(file, check_and_report_size), fetcher)
            except requests.HTTPError as error:
                status = error.response.status_code
                if _is_permanent_failure(status):
                    raise DownloadError(f"HTTP status {status}") from None  # pooch won't retry.
                raise

    registry: dict[str, Any] = {path.name: sha256}
    fetcher = pooch.Pooch(path.parent, "", registry, {path.name: url}, _RETRY_COUNT)
    try:
        # pooch would print each URL, with any credentials, to standard error.
        with _suppress_info_logs(pooch.get_logger()):
            fetcher.fetch(path.name, downloader=download_once)
    except requests.HTTPError as error:
        raise DownloadError(f"HTTP status {error.response.status_code}") from None
    except requests.RequestException as error:
        raise DownloadError(type(error).__name__) from None
    except ValueError:
        raise DownloadError(f"its SHA-256 checksum is not {sha256}") from None


def _is_permanent_failure(status: int) -> bool:
    is_client_error = HTTPStatus.BAD_REQUEST <= status < HTTPStatus.INTERNAL_SERVER_ERROR
    return is_client_error and status not in _TRANSIENT_CLIENT_ERRORS


@contextmanager
def _suppress_info_logs(logger: logging.Logger) -> Iterator[None]:
    # Not `setLevel`: it doesn't clear the level cache of an unregistered logger, such as pooch's.
    def is_warning(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    logger.addFilter(is_warning)
    try:
        yield
    finally:
        logger.removeFilter(is_warning)


class _ObservedFile:
    """An output file that passes its new size to `on_resize` before each write."""

    def __init__(self, file: BinaryIO, on_resize: Callable[[int], None]) -> None:
        self._file, self._on_resize = file, on_resize
        self.flush = file.flush

    def write(self, chunk: bytes) -> None:
        self._on_resize(self._file.tell() + len(chunk))
        self._file.write(chunk)
