"""Scores predictions on the test split, and logs the metrics and the predictions."""

from collections.abc import Sequence
from dataclasses import replace

from absa.data import catalog
from absa.data.formats import write_sentences
from absa.data.sentence import Sentence, Span
from absa.files import write_json
from absa.metrics.counts import COUNTS_FILE, serialize_counts
from absa.metrics.intervals import compute_score_metrics
from absa.metrics.scores import count_unreachable_spans, score_each_sentence
from absa.models.tagger import Tagger
from absa.tracking.queries import PREDICTIONS_FILE, LazyRun, StoredRun
from absa.tracking.run_logger import RunLogger
from absa.tracking.tags import Tag
from absa.utils import progress
from absa.utils.cpu_timer import get_cpu_seconds

# Prevents a division by zero if prediction is faster than the clock's resolution.
_MIN_CPU_SECONDS = 1e-3


def log_test_scores(
    model: Tagger, test: Sequence[Sentence], run_logger: RunLogger
) -> dict[str, float]:
    """Predict the `test` sentences with `model`, and log the predictions, scores and throughput.

    Returns:
        The metrics of `log_predictions`, and "test_unreachable": the number of gold spans that the
        model's tokens can't express.
    """
    with progress.track_stage("score test"):
        model.extract([test[0].text])  # A warm-up, so that lazy loading is not timed.
        start_seconds = get_cpu_seconds()
        predicted_spans = model.extract(sentence.text for sentence in test)
        cpu_seconds = max(get_cpu_seconds() - start_seconds, _MIN_CPU_SECONDS)
    metrics: dict[str, float] = {"test_unreachable": count_unreachable_spans(test, model.depth)}
    throughput = round(len(test) / cpu_seconds, 1)
    run_logger.log_metrics(metrics | {"time/sentences_per_cpu_second": throughput})
    return log_predictions(test, predicted_spans, run_logger) | metrics


def log_predictions(
    test: Sequence[Sentence], predicted_spans: Sequence[Sequence[Span]], run_logger: RunLogger
) -> dict[str, float]:
    """Score predictions, and log them with their metrics and per-sentence counts.

    Args:
        test: The gold sentences.
        predicted_spans: The predicted spans of each sentence.
        run_logger: The run to log to.

    Returns:
        The metrics, whose names start with "test_".
    """
    scores = score_each_sentence(test, predicted_spans)
    with run_logger.open_artifact_directory() as directory:
        # The user's other columns may hold personal data, so they are not stored.
        predictions = (
            replace(sentence, aspects=tuple(spans), other_fields={})
            for sentence, spans in zip(test, predicted_spans, strict=True)
        )
        write_sentences(predictions, directory / PREDICTIONS_FILE)
        write_json(directory / COUNTS_FILE, serialize_counts(scores))
    metrics = compute_score_metrics(scores, "test_")
    run_logger.log_metrics(metrics)
    return metrics


def load_test_split(run: StoredRun) -> list[Sentence] | None:
    """Return the sentences that `run` was scored on, if its dataset is installed and unchanged."""
    if not catalog.is_installed(run.dataset):
        return None
    dataset = catalog.load_dataset(run.dataset)
    is_unchanged = dataset.fingerprint.startswith(run.tags[Tag.DATA_FINGERPRINT])
    return list(dataset.test) if is_unchanged else None


def restore_counts[Run: StoredRun](run: Run) -> Run:
    """Return `run`, with its per-sentence counts recomputed if it stored only predictions.

    Runs of format version 1 have no counts. They stay missing if the dataset is not installed.
    """
    if isinstance(run, LazyRun) and run.get_document(COUNTS_FILE) is None:
        predictions = run.load_predictions()
        if predictions and (gold := load_test_split(run)):
            scores = score_each_sentence(gold, (sentence.aspects for sentence in predictions))
            run.documents[COUNTS_FILE] = serialize_counts(scores)
    return run
