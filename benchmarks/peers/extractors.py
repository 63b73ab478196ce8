"""Trains, tunes and times a peer extractor. Each function runs in a process of its own.

A peer is a module with these members:

- `train(data, directory)` saves a model that is trained on `data["train"]`.
- `load(directory, **settings)` returns an `Extract` function.
- `SETTINGS` lists the candidate keyword arguments of `load`.
"""

import json
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

# For each text, the (start, end) character offsets of its terms.
type Offsets = list[list[tuple[int, int]]]
type Extract = Callable[[list[str]], Offsets]


def train(module_name: str, input_path: str, model_directory: str) -> None:
    """Train the peer `module_name` on the JSON file `input_path`, into `model_directory`."""
    data = json.loads(Path(input_path).read_text())
    import_module(module_name).train(data, Path(model_directory))


def find_fastest_settings(
    module_name: str, model_directory: str, input_path: str
) -> dict[str, Any]:
    """Return the fastest of `SETTINGS`, by the best of two passes over a tenth of the sentences."""
    peer = import_module(module_name)
    sentences = json.loads(Path(input_path).read_text())["unlabelled"][::10]
    extractors = [peer.load(Path(model_directory), **settings) for settings in peer.SETTINGS]
    seconds = [
        min(_time_extraction(extract, sentences) for _ in range(2)) for extract in extractors
    ]
    return peer.SETTINGS[seconds.index(min(seconds))]


def predict(
    module_name: str, model_directory: str, input_path: str, settings: dict[str, Any]
) -> tuple[Offsets, float]:
    """Return the test sentences' terms, and the seconds for the unlabelled ones after loading."""
    data = json.loads(Path(input_path).read_text())
    extract = import_module(module_name).load(Path(model_directory), **settings)
    return extract(data["test"]), _time_extraction(extract, data["unlabelled"])


def _time_extraction(extract: Extract, sentences: list[str]) -> float:
    start_time = time.perf_counter()
    extract(sentences)
    return time.perf_counter() - start_time
