"""Time the same trials of `mfe_crf_k` on one worker and on two, and the overhead of tracking.

    python benchmarks/study_workers.py DATASET TRIALS

The embeddings must be cached. A seeded random sampler without pruning makes the work equal.
"""

import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any, override

import yaml
from mlflow import MlflowClient
from optuna import create_study

from absa.models.base import Extractor, ModelConfig, TrainingContext
from absa.runner.spec import make_specs
from absa.runner.validation import Validation
from absa.studies.space import load_space
from absa.studies.storage import open_storage, resolve_storage_url
from absa.studies.trial import TrialJob
from absa.tracking.store import RunTarget
from absa.tracking.tags import Role, Tag
from absa.utils import progress
from absa.utils.settings import find_definition, read_yaml
from measure import ABSA_COMMAND, measure_command
from temporary_home import open_temporary_home

SEARCH_SPACE = "mfe_crf_k"
FOLD_COUNT = 5


class _NoTrainingValidation(Validation):
    """Reports a score per fold without training, so a trial consists only of tracking."""

    @override
    def score(
        self, model: type[Extractor[Any]], config: ModelConfig, training: TrainingContext
    ) -> dict[str, float]:
        for fold in range(1, FOLD_COUNT + 1):
            progress.report_metrics({self.curve: 0.0}, fold)
        return {"dev_f1": 0.0}


def time_trials(dataset: str, trial_count: int, worker_count: int) -> float:
    """Return the seconds from the first trial's start to the last one's end, with k-means."""
    space = read_yaml(find_definition("search space", "search_spaces", SEARCH_SPACE))
    space |= {"sampler": {"name": "random"}, "pruner": {"name": "none"}}
    Path("space.yaml").write_text(yaml.safe_dump(space))
    options = ["--dataset", dataset, "--trials", trial_count, "--workers", worker_count]
    with open_temporary_home(uncached_steps=["clusters"]) as environment:
        measure_command([*ABSA_COMMAND, "search", "space.yaml", *options], environment)
        client = MlflowClient(environment["MLFLOW_TRACKING_URI"])
        runs = client.search_runs(["0"], f"tags.`{Tag.ROLE}` = '{Role.TRIAL}'")
    start_ms = min(run.info.start_time for run in runs)
    end_ms = max(run.info.end_time for run in runs)
    return (end_ms - start_ms) / 1000


def time_tracking(dataset: str, trial_count: int = 20) -> float:
    """Return the mean seconds of a trial on `dataset` that trains nothing."""
    _, space = load_space(SEARCH_SPACE)
    (spec,) = make_specs("mfe-crf", dataset, None, 0, {})
    spec = replace(spec, validation=_NoTrainingValidation(folds=FOLD_COUNT))
    storage_url = resolve_storage_url()
    study = create_study(storage=open_storage(storage_url), direction="maximize")
    target = RunTarget(experiment_id="0", tags={Tag.STUDY: "overhead"})
    start_time = time.perf_counter()
    for _ in range(trial_count):
        trial = study.ask()
        space.suggest(trial, spec.config, False)
        outcome = TrialJob(space, storage_url, study.study_name, trial.number, target)(spec)
        study.tell(trial, outcome.metrics["dev_f1"])
    return (time.perf_counter() - start_time) / trial_count


def main(dataset: str, trial_count: int) -> None:
    """Print the speed-up of two workers over `trial_count` trials, and the tracking overhead."""
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        serial_seconds = time_trials(dataset, trial_count, worker_count=1)
        parallel_seconds = time_trials(dataset, trial_count, worker_count=2)
        print(
            f"one worker {serial_seconds:.0f} s, two workers {parallel_seconds:.0f} s: "
            f"x{serial_seconds / parallel_seconds:.2f}"
        )
        print(f"tracking {time_tracking(dataset):.2f} s per trial")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
