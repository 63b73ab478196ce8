"""Exports runs as JSON Lines, without review text, weights, user names or local paths."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from absa.data.formats.source import read_lines
from absa.features.neighbours import NEIGHBOURS_FILE
from absa.files import add_format_version, strip_format_version
from absa.metrics.counts import COUNTS_FILE
from absa.models.registry import get_model_class
from absa.selection.mask_file import MASK_FILE
from absa.tracking.environment import ENVIRONMENT_FILE
from absa.tracking.queries import CONFIG_FILE, LazyRun, StoredRun
from absa.tracking.run_logger import format_param
from absa.tracking.tags import IDENTITY_TAGS, PREFIX, Role, Tag
from absa.utils.atomic import write_file_atomically
from absa.utils.errors import AbsaError
from absa.utils.paths import get_resource_directory
from absa.utils.settings import format_validation_error, read_yaml

FORMAT_VERSION = 1
# The JSON artifacts that an export includes.
EXPORTED_DOCUMENTS = (COUNTS_FILE, MASK_FILE, NEIGHBOURS_FILE, ENVIRONMENT_FILE)

_CONTENT_TYPE = "absa-lab runs"
_EXPORTED_ROLES = (Role.RUN, Role.SYSTEM, Role.STUDY, Role.TRIAL, Role.WINNER)
_EXPORTED_MLFLOW_TAGS = (Tag.PARENT_RUN, Tag.GIT_COMMIT)
# These tags identify a machine, or refer to something that is not exported.
_LOCAL_TAGS = (
    Tag.MACHINE,
    Tag.PROCESS,
    Tag.MODEL_URI,
    Tag.WINNER,
    Tag.BATCH,
    Tag.ERROR,
    Tag.ORIGIN,
    Tag.IMPORTED,
    Tag.LOCAL_FILES,
    Tag.SCORED_MODEL,
)
# The metrics whose entire history is exported.
_CURVE_PREFIXES = ("colony_", "epoch_", "fold_", "ladder_")
_REDACTED_PATH = "(a local file)"
_MAX_ERROR_LENGTH = 200


def get_bundled_export_path() -> Path:
    """Return the path of the export that is distributed with absa-lab."""
    return get_resource_directory("experiments") / "runs.jsonl.gz"


def filter_portable_tags(tags: dict[str, str]) -> dict[str, str]:
    """Return those of `tags` that are meaningful in another store."""
    return {
        key: value
        for key, value in tags.items()
        if key in _EXPORTED_MLFLOW_TAGS or (key.startswith(PREFIX) and key not in _LOCAL_TAGS)
    }


def to_portable_runs(runs: Iterable[LazyRun]) -> Iterator[StoredRun]:
    """Convert stored runs to their exported form.

    Args:
        runs: Finished runs, the oldest first, so that a parent precedes its children.

    Yields:
        Each run under its original id, except groups, reports and runs imported as external.
    """
    original_ids: dict[str, str] = {}
    for run in runs:
        if run.role not in _EXPORTED_ROLES or not run.is_own:
            continue
        original_ids[run.id] = run.original_id
        tags = filter_portable_tags(run.tags)
        if parent_id := original_ids.get(tags.pop(Tag.PARENT_RUN, "")):
            tags[Tag.PARENT_RUN] = parent_id
        if Tag.IMPORTED in run.tags:  # Its paths were redacted by the first export.
            params, name = run.params, run.name
        else:
            params, name = _redact_paths(run)
        curve_names = sorted(filter(_is_curve, run.metrics))
        documents = {file_name: run.get_document(file_name) for file_name in EXPORTED_DOCUMENTS}
        yield StoredRun(
            **run.model_dump(include={"started", "ended", "metrics", "data_counts"}),
            id=run.original_id,
            name=name,
            tags=tags,
            params=params,
            curves={metric: run.get_curve(metric) for metric in curve_names},
            documents={file_name: content for file_name, content in documents.items() if content},
        )


def write_export(runs: Iterable[StoredRun], path: Path) -> int:
    """Write `runs` to `path`, gzipped if its name ends in `.gz`. Return the number of runs."""
    header = json.dumps(add_format_version(FORMAT_VERSION, {"content": _CONTENT_TYPE}))
    lines = [json.dumps(run.model_dump(), sort_keys=True, separators=(",", ":")) for run in runs]
    content = "".join(f"{line}\n" for line in [header, *lines]).encode()
    if path.suffix == ".gz":
        content = gzip.compress(content, mtime=0)
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
    return len(lines)


def read_export(path: Path) -> list[StoredRun]:
    """Return the runs in the export at `path`.

    Raises:
        AbsaError: The file is not an export, has a newer format, or holds an invalid run.
    """
    lines = [(number, line) for number, line in read_lines(path) if line.strip()]
    _, header_line = lines[0] if lines else (0, "")
    try:
        header = json.loads(header_line)
    except ValueError, RecursionError:
        header = None
    if not (isinstance(header, dict) and header.get("content") == _CONTENT_TYPE):
        raise AbsaError(f"{path} was not written by `absa runs export`.")
    strip_format_version(header, FORMAT_VERSION, path)
    runs = []
    for number, line in lines[1:]:
        try:
            runs.append(StoredRun.model_validate_json(line))
        except ValidationError as error:
            cause = format_validation_error(error)[:_MAX_ERROR_LENGTH]
            raise AbsaError(f"{path}, line {number}: this run is damaged. {cause}") from None
    return runs


def _is_curve(metric: str) -> bool:
    return metric.rpartition("/")[2].startswith(_CURVE_PREFIXES)


def _redact_paths(run: LazyRun) -> tuple[dict[str, str], str]:
    """Return the parameters and the name of `run`, with each local path replaced.

    The parameters are rebuilt from the tags and the config file, because `mlflow run` also logs its
    raw arguments, which may hold paths.
    """
    if run.role == Role.STUDY:
        params = {key: run.params[key] for key in IDENTITY_TAGS if key in run.params}
    else:
        params = {key: run.tags[tag] for key, tag in IDENTITY_TAGS.items() if tag in run.tags}
    config: dict[str, Any] | None = run.read_artifact(CONFIG_FILE, read_yaml)
    if not config:
        return params, run.name
    config_class = get_model_class(config["model"]).config_class
    values = {key: config[key] for key in config_class.get_dotted_fields() if key in config}
    # The tag is needed too: from another directory, a relative path looks like a model hub name.
    tagged_keys = run.tags.get(Tag.LOCAL_FILES, "").split()
    path_keys = {*config_class.parse(values).get_input_files(), *tagged_keys}
    name = run.name
    for key in path_keys & values.keys():
        name = name.replace(f"={values[key]}", f"={_REDACTED_PATH}")
        values[key] = _REDACTED_PATH
    return params | {key: format_param(value) for key, value in values.items()}, name
