"""Time each feature through each of its interfaces, at a typical size and at ten times that size.

    python benchmarks/interfaces.py REVIEWS_FILE MODEL

MODEL is a logged model. It is used for prediction, and its output is the training data of a plain
CRF. The script rewrites a table in docs/performance.md.
"""

import os
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import chdir, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
import requests
import yaml
from mlflow import MlflowClient

from absa.data.formats import ReadOptions, read_records
from absa.data.formats.source import open_source
from absa.data.sentence import Sentence
from absa.tracking.export import get_bundled_export_path, read_export
from absa.tracking.model_uris import open_model_directory
from absa.tracking.server import stop_process_tree
from absa.tracking.tags import Role
from absa.utils.batching import iter_chunks
from measure import ABSA_COMMAND, ResourceUsage, get_resident_megabytes, measure_command
from performance_tables import format_markdown_table, format_memory, publish_table
from sample_text import extract_sentences

PROJECT_ROOT = Path(__file__).absolute().parents[1]
MLFLOW_COMMAND = [sys.executable, "-m", "mlflow"]
LABELLED_SENTENCE_COUNT = 1000
UNLABELLED_SENTENCE_COUNT = 10_000
LARGE_SCALE = 10
CHARACTERS_PER_REQUEST = 100_000
CRF = {"model": "mfe-crf", "variant": "crf1"}
SEARCH_SPACE = CRF | {"trials": 4, "parameters": {"c1": {"type": "float", "low": 0.05, "high": 1}}}
EXPERIMENT = {
    "title": "A",
    "datasets": ["custom"],
    "rows": [CRF | {"label": "CRF", "sweep": {"c2": [0.2, 0.4]}}],
}


class Measurement(NamedTuple):
    """The resources that one feature used through one interface."""

    feature: str
    interface: str
    usage: ResourceUsage


def measure_cli(feature: str, *arguments: object) -> Measurement:
    """Measure `feature` as the command `absa` with `arguments`."""
    return Measurement(feature, "`absa`", measure_command([*ABSA_COMMAND, *arguments]))


def measure_python(feature: str, code: str) -> Measurement:
    """Measure `feature` as a Python process that imports `absa` and runs `code`."""
    command = [sys.executable, "-c", f"import absa; {code}"]
    return Measurement(feature, "Python", measure_command(command))


def measure_entry_point(feature: str, entry_point: str, **parameters: object) -> Measurement:
    """Measure `feature` as `mlflow run` of `entry_point` with `parameters`."""
    command = [*MLFLOW_COMMAND, "run", PROJECT_ROOT, "-e", entry_point, "--env-manager", "local"]
    for name, value in parameters.items():
        command += ["-P", f"{name}={value}"]
    return Measurement(feature, "`mlflow run`", measure_command(command))


def measure_serving(model_directory: Path, sentences: list[str]) -> ResourceUsage:
    """Time requests for `sentences` to a running server, and read its memory after the last one.

    The server runs the code that was logged with the model.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        _, port = probe.getsockname()
    base_url = f"http://127.0.0.1:{port}"
    options = ["-m", str(model_directory), "--env-manager", "local", "--port", str(port)]
    server = subprocess.Popen([*MLFLOW_COMMAND, "models", "serve", *options], stdout=sys.stderr)
    try:
        while server.poll() is None:
            with suppress(requests.ConnectionError):
                requests.get(f"{base_url}/ping").raise_for_status()
                break
            time.sleep(0.2)
        start_time = time.perf_counter()
        for chunk in iter_chunks(sentences, len, CHARACTERS_PER_REQUEST):
            requests.post(f"{base_url}/invocations", json={"inputs": chunk}).raise_for_status()
        seconds = time.perf_counter() - start_time
        return ResourceUsage(seconds, get_resident_megabytes(psutil.Process(server.pid)))
    finally:
        stop_process_tree(server.pid)


def measure_prediction(model_directory: Path, sentences: list[str]) -> Iterator[Measurement]:
    """Measure prediction on `sentences` into all.jsonl, and the commands that read that file."""
    Path("reviews.txt").write_text("\n".join(sentences), "utf-8")
    feature = f"Predict {UNLABELLED_SENTENCE_COUNT:,} sentences"
    yield measure_cli(feature, "predict", model_directory, "reviews.txt", "--out", "all.jsonl")
    code = f"absa.load({str(model_directory)!r}).extract(open('reviews.txt', encoding='utf-8'))"
    yield measure_python(feature, code)
    yield Measurement(feature, "HTTP, server running", measure_serving(model_directory, sentences))
    yield measure_cli("Summarise them", "summarise", "all.jsonl")
    yield measure_cli("Convert them", "data", "convert", "all.jsonl", "all.csv")
    yield measure_cli("Score them", "score", "all.csv", "all.jsonl")


def measure_training(sentence_count: int) -> Iterator[Measurement]:
    """Measure training, evaluation and search on the first `sentence_count` lines of all.jsonl."""
    with open("all.jsonl", "rb") as predictions:
        Path("labelled.jsonl").write_bytes(b"".join(predictions.readlines()[:sentence_count]))
    Path("space.yaml").write_text(yaml.safe_dump(SEARCH_SPACE))
    Path("experiment.yaml").write_text(yaml.safe_dump(EXPERIMENT))

    feature = f"Add {LABELLED_SENTENCE_COUNT:,} labelled sentences"
    yield measure_cli(feature, "data", "add", "custom", "--train", "labelled.jsonl")

    train_arguments = ["train", "mfe-crf", "--variant", "crf1", "--dataset", "custom"]
    yield measure_cli("Train on them, from an empty cache and store", *train_arguments)
    yield measure_cli("Train again", *train_arguments)
    yield measure_python("Train again", "absa.train('mfe-crf', 'custom', variant='crf1')")
    yield measure_entry_point("Train again", "train", dataset="custom", **CRF)

    runs = MlflowClient(os.environ["MLFLOW_TRACKING_URI"]).search_runs(["0"])
    first_id, second_id = (run.info.run_id for run in runs[:2])
    yield measure_cli("Evaluate", "evaluate", first_id, "--dataset", "custom")
    yield measure_cli("Compare", "compare", first_id, second_id)

    feature = "Four trials on two workers"
    yield measure_cli(feature, "search", "space.yaml", "--dataset", "custom", "--workers", 2)
    yield measure_entry_point(
        feature, "search", space="space.yaml", dataset="custom", workers=2, seed=1
    )

    feature = "Reproduce two runs"
    yield measure_cli(feature, "reproduce", "experiment.yaml")
    yield measure_entry_point(feature, "reproduce", experiment="experiment.yaml", force="true")


def measure_reports(scale: int) -> Iterator[Measurement]:
    """Measure `absa tables` on a new store that has `scale` copies of each bundled run."""
    run_count = sum(run.role != Role.TRIAL for run in read_export(get_bundled_export_path()))
    database_path = Path("imported.db").absolute()
    os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{database_path}"
    measure_command([*ABSA_COMMAND, "runs", "import", "--as-own"])
    duplicate_runs(database_path, scale)
    feature = f"Tables from {run_count} runs"
    yield measure_cli(feature, "tables")
    yield measure_entry_point(feature, "tables")


def duplicate_runs(database_path: Path, scale: int) -> None:
    """Add `scale` - 1 copies of every run by SQL. MLflow would take minutes to log them."""
    with closing(sqlite3.connect(database_path)) as connection, connection:
        for table in ("runs", "tags", "params", "latest_metrics"):
            connection.execute(f"CREATE TEMP TABLE copied AS SELECT * FROM {table}")
            for copy_index in range(1, scale):
                new_id = f"'{copy_index:012x}' || substr(run_uuid, 13)"
                connection.execute(f"UPDATE copied SET run_uuid = {new_id}")
                connection.execute(f"INSERT INTO {table} SELECT * FROM copied")
            connection.execute("DROP TABLE copied")
        # Tables use the newest run of each key, and only the originals have metric histories.
        connection.execute(
            "UPDATE runs SET start_time = 1 WHERE run_uuid NOT IN (SELECT run_uuid FROM metrics)"
        )


def measure_all(model_directory: Path, sentences: list[str], scale: int) -> list[Measurement]:
    """Measure every feature at `scale` times the typical size, in an empty home and store."""
    with TemporaryDirectory() as directory, chdir(directory):
        tracking_uri = f"sqlite:///{directory}/mlflow.db"
        os.environ.update(ABSA_HOME=f"{directory}/home", MLFLOW_TRACKING_URI=tracking_uri)
        return [
            *measure_prediction(model_directory, sentences[: scale * UNLABELLED_SENTENCE_COUNT]),
            *measure_training(scale * LABELLED_SENTENCE_COUNT),
            *measure_reports(scale),
        ]


def read_input_sentences(path: Path, count: int) -> list[str]:
    """Return the first `count` sentences of the reviews at `path`. Exit if there are fewer."""
    with open_source(path) as source:
        records = read_records(source, ReadOptions(labelled=False))
        reviews = (record.text for record in records if isinstance(record, Sentence))
        sentences = extract_sentences(reviews, count)
    if len(sentences) < count:
        raise SystemExit(f"{path} has {len(sentences):,} sentences, but {count:,} are needed.")
    return sentences


def main(reviews_file: str, model_uri: str) -> None:
    """Measure all features with the text in `reviews_file`, and publish the table."""
    # The entry points of `mlflow run` start `python`, which must be this interpreter.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    sentences = read_input_sentences(Path(reviews_file), LARGE_SCALE * UNLABELLED_SENTENCE_COUNT)
    with open_model_directory(model_uri) as directory:
        typical_results = measure_all(directory.absolute(), sentences, 1)
        large_results = measure_all(directory.absolute(), sentences, LARGE_SCALE)
    mistyped_command = [*ABSA_COMMAND, "train", "crf", "--datset", "custom"]
    startup_usages = {
        "Help": measure_command([*ABSA_COMMAND, "--help"]),
        "Refuse a mistyped option": measure_command(mistyped_command, expected_status=2),
    }
    rows = [
        [feature, "`absa`", f"{usage.seconds:.2f} s", "", ""]
        for feature, usage in startup_usages.items()
    ]
    for typical, large in zip(typical_results, large_results, strict=True):
        times = [f"{typical.usage.seconds:.1f} s", f"{large.usage.seconds:.1f} s"]
        rows.append([typical.feature, typical.interface, *times, format_memory(large.usage)])
    header = ["", "Through", "Time", "Ten times the size", "Memory"]
    publish_table("interfaces", format_markdown_table(header, rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
