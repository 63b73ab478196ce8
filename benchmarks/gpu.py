"""Time a network's training and prediction on the GPU, and on all CPU cores of the same machine.

python benchmarks/gpu.py MODEL DATASET [KEY=VALUE...]
"""

import sys
import time
from typing import override

from absa.runner.spec import make_specs
from absa.utils import progress
from measure import measure_call

TRAINING_STAGE = "train network"


class _StageTimer(progress.Callback):
    def __init__(self) -> None:
        self.seconds_by_stage: dict[str, float] = {}

    @override
    def on_stage_end(self, stage: str, seconds: float) -> None:
        self.seconds_by_stage[stage] = seconds


def time_model(model_name: str, dataset: str, overrides: dict[str, str]) -> dict[str, float]:
    """Return the seconds of "training" and "prediction". This runs in the measured process.

    Training counts only the epochs, because the first process fills the cache for the second.
    """
    (spec,) = make_specs(model_name, dataset, None, 0, overrides)
    timer = _StageTimer()
    with progress.use_callbacks(timer):
        model = spec.model_class.fit(spec.config, spec.training)
    texts = [sentence.text for sentence in spec.dataset.train]
    model.extract(texts[:10])  # Warm-up.
    start_time = time.perf_counter()
    model.extract(texts)
    prediction_seconds = time.perf_counter() - start_time
    return {"training": timer.seconds_by_stage[TRAINING_STAGE], "prediction": prediction_seconds}


def main(model_name: str, dataset: str, *assignments: str) -> None:
    """Print the times with and without the GPU. `assignments` are KEY=VALUE config overrides."""
    from absa.utils.device import get_gpu_name

    gpu_name = get_gpu_name()
    if not gpu_name:
        raise SystemExit("This benchmark needs a GPU, but torch found none.")
    overrides = dict(assignment.split("=", 1) for assignment in assignments)
    arguments = (model_name, dataset, overrides)
    _, gpu_seconds = measure_call("gpu:time_model", *arguments)
    _, cpu_seconds = measure_call("gpu:time_model", *arguments, CUDA_VISIBLE_DEVICES="")
    for step, seconds in gpu_seconds.items():
        print(
            f"{model_name}, {step}: {seconds:.1f} s on {gpu_name}, "
            f"{cpu_seconds[step]:.1f} s on the CPU: x{cpu_seconds[step] / seconds:.1f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
