"""Reading and writing JSON files, with or without a format version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from absa.utils.errors import AbsaError


def read_json(path: Path) -> Any:
    """Return the value in the JSON file `path`."""
    return json.loads(path.read_bytes())


def write_json(path: Path, value: object, indent: int | None = None) -> None:
    """Write `value` to `path` as ASCII JSON, on one line unless `indent` is set."""
    path.write_text(json.dumps(value, indent=indent) + "\n", encoding="ascii")


def add_format_version(version: int, content: Mapping[str, object]) -> dict[str, object]:
    """Return `content` with a `format_version` key, for data that users keep across releases."""
    return {"format_version": version, **content}


def strip_format_version(document: Any, max_version: int, location: object) -> dict[str, Any]:
    """Check the format version of a document, and return the document's other keys.

    Args:
        document: A parsed result of `add_format_version`.
        max_version: The newest format version that the caller can read.
        location: The document's path or name, for error messages.

    Raises:
        AbsaError: `document` has no format version, or one above `max_version`.
    """
    try:
        content = dict(document)
        version = int(content.pop("format_version"))
    except ValueError, TypeError, KeyError:
        raise AbsaError(f"{location} is damaged, or was not written by absa-lab.") from None
    if version > max_version:
        raise AbsaError(
            f"{location} has format version {version}, and this release reads up to {max_version}. "
            "Upgrade absa-lab."
        )
    return content


def write_versioned_json(path: Path, version: int, content: Mapping[str, object]) -> None:
    """Write `content` and its format `version` to `path` as indented JSON."""
    write_json(path, add_format_version(version, content), indent=2)


def read_versioned_json(path: Path, max_version: int) -> dict[str, Any]:
    """Return the content that `write_versioned_json` wrote to `path`.

    Raises:
        AbsaError: The file is malformed, or its format version is above `max_version`.
    """
    try:
        document = read_json(path)
    except ValueError:
        document = None  # `strip_format_version` reports the file as damaged.
    return strip_format_version(document, max_version, path)
