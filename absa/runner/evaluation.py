"""Logs runs without training: a stored model's scores, or those of an external system."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from absa.data import catalog
from absa.data.dataset import Dataset
from absa.data.sentence import Sentence
from absa.models.base import Extractor
from absa.runner.keys import DataKey
from absa.runner.leakage import check_model
from absa.runner.run import RunResult
from absa.runner.run_metadata import get_sample_warning, make_data_tags
from absa.runner.scoring import log_predictions, log_test_scores
from absa.tracking.run_logger import RunLogger
from absa.tracking.store import RunTarget, Store
from absa.tracking.tags import NoteTopic, Role, Tag, make_identity_tags
from absa.utils import progress
from absa.utils.errors import AbsaError

_MAX_NAME_LENGTH = 200


def evaluate(
    model: Extractor[Any], datasets: Sequence[Dataset], name: str, uri: str
) -> Iterator[RunResult]:
    """Score a trained model on test splits, and log one run per dataset.

    Args:
        model: The model to score.
        datasets: The datasets whose test splits are scored.
        name: The system name, by which tables find the runs.
        uri: The reference that `model` was loaded from.

    Yields:
        The result for each dataset.

    Raises:
        AbsaError: `name` is invalid, or the model, its config or its teacher has seen one of the
            test splits. All datasets are checked before any run is logged.
    """
    leak_notes = [check_model(model.origin, dataset, "The model") for dataset in datasets]
    for dataset, notes in zip(datasets, leak_notes, strict=True):
        yield _log_evaluation(model, dataset, name, uri, notes)


def log_external_predictions(
    name: str, dataset: Dataset, predicted: Sequence[Sentence], seed: int
) -> RunResult:
    """Score an external system's predictions, and log them as a run.

    Args:
        name: The system name, by which tables find the run.
        dataset: The dataset whose test split was predicted.
        predicted: The test sentences, in order, with the predicted spans.
        seed: The seed that distinguishes this run from the system's other runs.

    Returns:
        The logged run.

    Raises:
        AbsaError: `name` is invalid.
    """
    predicted_spans = [sentence.aspects for sentence in predicted]
    with _start_system_run(name, dataset, seed) as run_logger:
        metrics = log_predictions(dataset.test, predicted_spans, run_logger)
    return _make_result(run_logger, metrics, name, dataset)


def find_dataset_by_test_split(gold: Sequence[Sentence], file: Path, name: str | None) -> Dataset:
    """Return the installed dataset whose test split has the texts and spans of `gold`.

    Args:
        gold: The labelled sentences.
        file: The file that `gold` was read from.
        name: The only dataset to consider, or None for all installed datasets.

    Returns:
        The first match or, if there is none, a test-only dataset named after `file`.

    Raises:
        AbsaError: The dataset `name` is not installed, or has a different test split.
    """
    gold_labels = _list_labels(gold)
    for candidate_name in [name] if name else catalog.list_dataset_names():
        candidate = catalog.load_dataset(candidate_name)
        if _list_labels(candidate.test) == gold_labels:
            return candidate
    if name:
        raise AbsaError(f"{file} is not the test split of {name}.")
    return Dataset(f"file {file.name}", "", [], [], gold)


def _list_labels(sentences: Sequence[Sentence]) -> list[object]:
    return [
        (sentence.text, [(span.start, span.end) for span in sentence.aspects])
        for sentence in sentences
    ]


def _log_evaluation(
    model: Extractor[Any], dataset: Dataset, name: str, uri: str, notes: dict[str, str]
) -> RunResult:
    if NoteTopic.UNCHECKED in notes:
        notes[NoteTopic.OVERLAP] = notes.pop(NoteTopic.UNCHECKED)
    seed = model.origin.get("seed", 0)
    with _start_system_run(name, dataset, seed, model.get_prediction_gpu()) as run_logger:
        for topic, message in notes.items():
            progress.report_note(topic, message)
        run_logger.set_tags({Tag.SCORED_MODEL: uri})
        metrics = log_test_scores(model, dataset.test, run_logger)
    return _make_result(run_logger, metrics, name, dataset)


@contextmanager
def _start_system_run(
    name: str, dataset: Dataset, seed: int, gpu: str | None = None
) -> Iterator[RunLogger]:
    if not (name.strip() and name.isprintable() and len(name) <= _MAX_NAME_LENGTH):
        raise AbsaError(
            f"Invalid system name {name!r:.60}: expected one line of up to {_MAX_NAME_LENGTH} "
            "characters."
        )
    identity = {"system": name, "dataset": dataset.name, "seed": seed}
    tags = make_identity_tags(identity)
    tags |= make_data_tags(DataKey.from_data(dataset, None)) | {Tag.ROLE: Role.SYSTEM}
    with (
        Store().start_run(RunTarget(), _make_run_name(name, dataset), tags) as run_logger,
        progress.use_callbacks(run_logger),
    ):
        run_logger.add_notes(get_sample_warning(dataset))
        run_logger.log_environment(gpu)
        run_logger.log_params(identity)
        run_logger.log_dataset(dataset)
        yield run_logger


def _make_result(
    run_logger: RunLogger, metrics: dict[str, float], name: str, dataset: Dataset
) -> RunResult:
    run_name = _make_run_name(name, dataset)
    return RunResult(run_logger.run_id, None, metrics, run_name, run_logger.link, run_logger.notes)


def _make_run_name(system_name: str, dataset: Dataset) -> str:
    return f"{system_name}, scored on {dataset.name}"
