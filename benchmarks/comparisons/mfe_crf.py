"""MFE-CRF's six variants over ten values of k: absa-lab against a plain script."""

from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import yaml
from mlflow import MlflowClient

from absa.features.embeddings import train_missing_embeddings
from absa.files import write_json
from absa.models.mfe_crf.model import VARIANTS, MfeCrfConfig
from absa.runner.spec import make_specs
from absa.text.pipelines import ANNOTATOR
from absa.utils.processes import get_core_count
from comparisons.common import (
    ComparisonResult,
    compute_f1_from_offsets,
    format_results,
    serialize_splits,
)
from measure import ABSA_COMMAND, measure_call, measure_command
from temporary_home import open_temporary_home

DATASET = "L-14"
K_VALUES = list(range(30, 301, 30))
# The vectors have their full size. Both implementations train each CRF once, on train only.
OVERRIDES = {"embedding.epochs": 2, "refit": False}


class ScriptOptions(NamedTuple):
    """One way to run the plain script."""

    label: str
    process_count: int
    max_kmeans_iterations: int


SCRIPT_OPTIONS = [
    ScriptOptions("The plain script", 1, 300),
    ScriptOptions("The script with joblib, and our 15 iterations of k-means", get_core_count(), 15),
]


class MfeCrfComparison:
    """Trains the embeddings once, and gives both implementations the same vectors."""

    def __init__(self) -> None:
        (spec,) = make_specs("mfe-crf", DATASET, "crf3+all", 0, OVERRIDES)
        assert isinstance(spec.config, MfeCrfConfig)
        embeddings = spec.config.get_embeddings(spec.training.unlabelled_corpus)
        train_missing_embeddings(embeddings)
        self._test = spec.dataset.test
        self._peer_input = {
            "pipeline": str(ANNOTATOR.fetch_directory()),
            "embeddings": {
                embedding.name: str(embedding.cache_entry.directory) for embedding in embeddings
            },
            "variants": [preset["clusters"] for preset in VARIANTS.values()],
            "k": K_VALUES,
            **serialize_splits(spec),
        }

    def run(self) -> str:
        """Run the sweep with each implementation, and return a Markdown table."""
        with open_temporary_home(uncached_steps=["annotation", "clusters"]) as environment:
            experiment_path = Path(environment["ABSA_HOME"], "sweep.yaml")
            experiment_path.write_text(yaml.safe_dump(_build_experiment()))
            command = [*ABSA_COMMAND, "reproduce", experiment_path, "--workers", get_core_count()]
            usage = measure_command(command, environment)
            runs = MlflowClient(environment["MLFLOW_TRACKING_URI"]).search_runs(["0"])
            mean_f1 = fmean(run.data.metrics["test_f1"] for run in runs)
            input_path = Path(environment["ABSA_HOME"], "data.json")
            write_json(input_path, self._peer_input)
            results = [
                self._measure_script(options, input_path, len(runs)) for options in SCRIPT_OPTIONS
            ]
        results.append(ComparisonResult("Ours", [mean_f1], usage))
        return format_results(results, f"Mean test F1 of the {len(runs)} CRFs")

    def _measure_script(
        self, options: ScriptOptions, input_path: Path, expected_crf_count: int
    ) -> ComparisonResult:
        usage, offsets_by_crf = measure_call(
            "peers.plain_mfe_crf:run_sweep",
            input_path,
            options.process_count,
            options.max_kmeans_iterations,
        )
        assert len(offsets_by_crf) == expected_crf_count
        mean_f1 = fmean(compute_f1_from_offsets(self._test, offsets) for offsets in offsets_by_crf)
        return ComparisonResult(options.label, [mean_f1], usage)


def _build_experiment() -> dict[str, object]:
    rows = []
    for variant, preset in VARIANTS.items():
        row = {"label": variant, "model": "mfe-crf", "variant": variant, "set": OVERRIDES}
        if preset["clusters"]:
            row["sweep"] = {"k": K_VALUES}
        rows.append(row)
    views = [{"kind": "scores"}]
    return {"title": "Sweep", "datasets": [DATASET], "seeds": 1, "rows": rows, "views": views}
