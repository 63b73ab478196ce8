"""Finds a student's teacher, and checks the data that the teacher was trained on."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from absa.models.base import TEACHER
from absa.models.common.teacher import DEFAULT_TEACHER_MODEL, TeacherConfig
from absa.models.registry import load_verified_manifest
from absa.runner.dependencies import find_dependency
from absa.runner.keys import DataKey
from absa.runner.leakage import check_model, get_model_sources
from absa.runner.spec import RunSpec
from absa.tracking import registry
from absa.tracking.artifacts import is_immutable_reference
from absa.tracking.model_uris import open_model_directory
from absa.tracking.queries import CONFIG_FILE, LazyRun, search_finished_runs
from absa.tracking.store import Store
from absa.tracking.tags import Tag, shorten_fingerprint
from absa.utils.errors import AbsaError, prefix_errors
from absa.utils.settings import read_yaml


class Teacher(NamedTuple):
    """A trained model that has passed the leak check for a student's dataset.

    Attributes:
        directory: The saved model's files.
        origin: The record of its training, from its manifest.
        warning: The text that accompanies the student's scores, or "".
    """

    directory: Path
    origin: Mapping[str, Any]
    warning: str

    @property
    def name(self) -> str:
        """The teacher's system name and seed."""
        return f"{self.origin.get('name', 'unknown')}, seed {self.origin.get('seed', 0)}"


def resolve_teacher(spec: RunSpec, store: Store) -> RunSpec:
    """Return `spec` with its teacher pinned to one model in `store`, where that applies.

    A registered name becomes the URI of its current version. If no teacher is named:

    1. If `store` has the default teacher, `spec` is unchanged, so that its key matches the tables'.
    2. Otherwise the teacher is the newest encoder that was trained on all of train and not on dev.
    3. Without one, or if `train_fraction` < 1, `spec` is unchanged: `run` uses the default teacher.
    """
    config = spec.config
    if not isinstance(config, TeacherConfig) or config.teacher_directory:
        return spec
    reference: str | None
    if config.teacher:
        reference = registry.resolve_model_version(store, config.teacher)
    else:
        reference = _find_substitute_teacher(store, spec, config)
    return spec.with_config(config.with_values({"teacher": reference})) if reference else spec


@contextmanager
def open_teacher(spec: RunSpec, dependencies: Mapping[str, LazyRun]) -> Iterator[Teacher | None]:
    """Yield the teacher that `spec` names or `dependencies` holds, or None if it needs none.

    Raises:
        AbsaError: The teacher can't be loaded, or has seen the test split.
    """
    config = spec.config
    if not (isinstance(config, TeacherConfig) and config.has_teacher):
        yield None
        return
    reference = config.teacher_directory or config.teacher or dependencies[TEACHER].id
    with open_model_directory(reference) as directory:
        yield _check_teacher(directory, spec)


def check_named_teacher(spec: RunSpec) -> None:
    """Raise `AbsaError` if `spec` names a teacher that can't be loaded or has seen the test split.

    Call this before sending `spec` to a cluster, whose workers lack the datasets for the check.
    """
    config = spec.config
    if not isinstance(config, TeacherConfig):
        return
    if reference := config.teacher_directory or config.teacher:
        with open_model_directory(reference) as directory:
            _check_teacher(directory, spec)


def reject_cross_validated_student(spec: RunSpec) -> None:
    """Raise `AbsaError` if `spec` cross-validates a model that has a teacher."""
    has_teacher = isinstance(spec.config, TeacherConfig) and spec.config.has_teacher
    if has_teacher and spec.validation and spec.validation.folds:
        raise AbsaError(
            f"folds = {spec.validation.folds}: a student can't be cross-validated, because its "
            "teacher has seen every fold. Remove `folds` to score on dev."
        )


def reject_mutable_teacher(spec: RunSpec) -> None:
    """Raise `AbsaError` if `spec` names its teacher by a registered name or an alias.

    Tables and studies find their runs by key, so a key must always refer to the same teacher.
    """
    config = spec.config
    if not isinstance(config, TeacherConfig) or config.teacher_directory:
        return
    if config.teacher and not is_immutable_reference(config.teacher):
        raise AbsaError(
            f'teacher = "{config.teacher}" may mean another model later. Use a version, as in '
            "models:/NAME/1, a run id or a directory."
        )


def _check_teacher(directory: Path, spec: RunSpec) -> Teacher:
    with prefix_errors("teacher"):
        manifest = load_verified_manifest(directory)
    origin = manifest.get("origin", {})
    warnings = list(check_model(origin, spec.dataset, "The teacher").values())
    if extra_labels := _list_extra_labels(origin, manifest["config"], spec):
        warnings.insert(0, f"Its teacher learnt from further labels: {', '.join(extra_labels)}.")
    return Teacher(directory, origin, " ".join(warnings))


def _list_extra_labels(
    origin: Mapping[str, Any], teacher_config: Mapping[str, Any], spec: RunSpec
) -> list[str]:
    """Name the labelled data that the teacher was trained on, and the student `spec` is not."""
    extra_labels = []
    for source in get_model_sources(origin):
        if source.name.lower() != spec.dataset.name.lower():
            extra_labels.append(source.name)
        elif source.fingerprint not in (None, spec.dataset.fingerprint):
            extra_labels.append(f"another version of {source.name}")
    if teacher_config.get("refit") and not spec.config.refit:
        extra_labels.append("dev")
    fraction = spec.config.train_fraction
    if fraction < 1 and teacher_config.get("train_fraction", 1) > fraction:
        extra_labels.append("more of train")
    return extra_labels


def _find_substitute_teacher(store: Store, spec: RunSpec, config: TeacherConfig) -> str | None:
    """Return the id of a stored encoder run that can replace a missing default teacher."""
    if config.train_fraction < 1:
        return None
    if find_dependency(store, spec, config.get_default_teacher(spec.seed)):
        return None
    encoder_runs = _find_encoder_runs(store, spec)
    return next((run.id for run in encoder_runs if _is_trained_on_train_only(run)), None)


def _find_encoder_runs(store: Store, spec: RunSpec) -> list[LazyRun]:
    """Return the encoder runs on the splits of `spec` that have a model, the newest first."""
    tags = {
        Tag.MODEL: DEFAULT_TEACHER_MODEL,
        Tag.DATA_FINGERPRINT: shorten_fingerprint(spec.dataset.fingerprint),
    }
    return [
        run
        for run in reversed(search_finished_runs(store, tags))
        if run.tags.get(Tag.MODEL_URI)
        and _get_split_fingerprint(run) == spec.dataset.split_fingerprint
    ]


def _get_split_fingerprint(run: LazyRun) -> str | None:
    tag = run.tags.get(Tag.DATA_KEY)
    return DataKey.from_tag(tag).split if tag else None


def _is_trained_on_train_only(run: LazyRun) -> bool:
    """Return whether `run` was trained on all of the train split, and not on dev."""
    config = run.read_artifact(CONFIG_FILE, read_yaml) or {}
    return config.get("refit") is False and config.get("train_fraction") == 1
