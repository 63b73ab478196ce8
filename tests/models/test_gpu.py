"""Behaviour that needs a GPU to verify. All other tests also use a GPU if there is one."""

import json
import os
import subprocess

import pytest
import torch

from absa.data import catalog
from absa.runner.spec import make_specs
from tests.support import ABSA, search_runs_by_role, to_set_options

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")


@pytest.mark.parametrize("name", ["beeae", "de-cnn", "encoder"])
def test_cpu_predictions_match_gpu_predictions(name, fast_settings, tmp_path):
    (spec,) = make_specs(name, "small", None, 0, fast_settings[name])
    model = spec.model_class.fit(spec.config, spec.training)
    assert all(weight.is_cuda for weight in model.network.parameters())
    model.save(tmp_path / "model")
    texts = [sentence.text for sentence in catalog.load_dataset("small").test]
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    command = [*ABSA, "predict", "model", "texts.txt", "--out", "terms.jsonl"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True)
    records = map(json.loads, (tmp_path / "terms.jsonl").read_text().splitlines())
    cpu_spans = [span for record in records for span in record["aspects"]]
    gpu_spans = [span for spans in model.extract(texts) for span in spans]
    assert gpu_spans
    for gpu_span, cpu_span in zip(gpu_spans, cpu_spans, strict=True):
        assert (gpu_span.start, gpu_span.end) == (cpu_span["start"], cpu_span["end"])
        assert gpu_span.confidence == pytest.approx(cpu_span["confidence"], abs=2e-4)


@pytest.mark.parametrize(("name", "uses_gpu"), [("lstm", True), ("student", True), ("crf", False)])
def test_run_logs_gpu_name_only_if_training_uses_it(name, uses_gpu, fast_settings, store, command):
    import mlflow

    command("train", name, "--dataset", "small", *to_set_options(fast_settings[name]))
    (run,) = search_runs_by_role(store, "run")
    environment = mlflow.artifacts.load_dict(f"{run.info.artifact_uri}/environment.json")
    assert environment["gpu"] == (torch.cuda.get_device_name() if uses_gpu else None)
