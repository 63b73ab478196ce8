"""Checks that a mask, config or model has not seen a dataset's test split."""

from collections.abc import Mapping, Sequence
from typing import Any

from absa.data import catalog
from absa.data.dataset import Dataset
from absa.data.provenance import DataSource, find_semeval_source, hash_sentences, parse_sources
from absa.tracking.tags import NoteTopic
from absa.utils.errors import AbsaError

# A few short sentences, such as "Great food!", recur in unrelated datasets.
_MAX_SHARED_FRACTION = 0.05


def get_model_sources(origin: Mapping[str, Any]) -> list[DataSource]:
    """Return the datasets that a model depends on, according to its `origin`."""
    records = origin.get("provenance")
    if records is None and origin.get("dataset"):  # 0.3.0 stored one fingerprint and no hashes.
        records = [{"name": origin["dataset"], "fingerprint": origin.get("data")}]
    return parse_sources(origin.get("sources", ()), records)


def check_model(origin: Mapping[str, Any], target: Dataset, subject: str) -> dict[str, str]:
    """Call `check_sources` for a model's `origin`. An origin without sources gets a note."""
    if sources := get_model_sources(origin):
        return check_sources(sources, target, subject)
    return {
        NoteTopic.UNCHECKED: f"{subject} records no training data, so it could not be checked for "
        "these test sentences."
    }


def check_sources(sources: Sequence[DataSource], target: Dataset, subject: str) -> dict[str, str]:
    """Compare the training sentences of `sources` with the test split of `target`.

    Args:
        sources: The datasets that `subject` depends on.
        target: The dataset to be scored on.
        subject: The start of each message, such as "The teacher".

    Returns:
        Notes by topic: on sources that could not be checked, and on overlap within the limit.

    Raises:
        AbsaError: A source holds more than 5% of the test sentences, or is an earlier version
            of `target` whose sentences are unknown.
    """
    notes: dict[str, list[str]] = {NoteTopic.UNCHECKED: [], NoteTopic.SHARED_SENTENCES: []}
    for source in sources:
        prefix = f"{subject} depends on {source.name}"
        hashed_source = _resolve_source(source, target)
        if hashed_source is None and source.name.lower() == target.name.lower():
            raise AbsaError(
                f'{subject} was trained on other data named "{target.name}", which may have held '
                "the current test sentences. Train it again."
            )
        if hashed_source is None:
            notes[NoteTopic.UNCHECKED].append(
                f"{prefix}, which is not installed or has changed, so it could not be checked for "
                "these test sentences."
            )
            continue
        match_count = hashed_source.count_matches(target.test)
        overlap_message = (
            f"{prefix}, whose training data holds {match_count} of the {len(target.test)} test "
            f"sentences of {target.name}."
        )
        if match_count > _MAX_SHARED_FRACTION * len(target.test):
            raise AbsaError(
                f"{overlap_message} The result would not be a test score. Use another dataset, "
                f"or train and tune again on {target.name} alone."
            )
        is_semeval = find_semeval_source(source.name, source.fingerprint) is not None
        if match_count and not (is_semeval and target.is_official):
            notes[NoteTopic.SHARED_SENTENCES].append(overlap_message)
        if not (source.fingerprint or is_semeval or source.name.lower() == catalog.SAMPLE):
            notes[NoteTopic.UNCHECKED].append(
                f"{prefix}, which is recorded by name only. The installed dataset passes the leak "
                "check, but an earlier version of it could not be checked."
            )
    return {topic: " ".join(messages) for topic, messages in notes.items() if messages}


def _resolve_source(source: DataSource, target: Dataset) -> DataSource | None:
    """Return `source` with its sentence hashes, or None if its sentences are unknown."""
    if source.sentence_hashes is not None:
        return source
    if semeval_source := find_semeval_source(source.name, source.fingerprint):
        return semeval_source
    # A cluster's worker has `target`, but no installed datasets.
    if source.fingerprint == target.fingerprint or source.name.lower() == target.name.lower():
        dataset = target
    elif catalog.is_installed(source.name):
        dataset = catalog.load_dataset(source.name)
    else:
        return None
    if source.fingerprint not in (None, dataset.fingerprint):
        return None
    # The releases that recorded no hashes trained on the unchanged splits.
    hashes = hash_sentences([*dataset.train, *dataset.dev])
    return source.model_copy(update={"sentence_hashes": hashes})
