"""Training BeeAE's network on a fixed mask: absa-lab against a plain PyTorch implementation."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, override

from absa.data.tagging import make_tagged_sentences
from absa.features.encoder_source import EncoderSource
from absa.files import write_json
from absa.models.common.column_features import fit_features
from absa.runner.spec import make_specs
from absa.text.annotation import annotate_for_training
from absa.utils import progress
from absa.utils.process_tuning import tune_process
from comparisons.common import ComparisonResult, compute_f1_from_tags, format_results
from measure import measure_call
from temporary_home import open_temporary_home

DATASET = "R-15"


class BeeAeComparison:
    """Selects the columns once, and gives both implementations the same words and codes."""

    def __init__(self) -> None:
        (spec,) = make_specs("beeae", DATASET, "fs-abc", 0, {})
        config: Any = spec.config
        self._test = spec.dataset.test
        splits = {"train": spec.training.train, "dev": spec.training.dev, "test": self._test}
        texts = [sentence.text for sentences in splits.values() for sentence in sentences]
        self._tokens_by_text = annotate_for_training(texts, config.depth)
        tagged_splits = {
            split: make_tagged_sentences(sentences, self._tokens_by_text)
            for split, sentences in splits.items()
        }
        features = fit_features(config, spec.training, tagged_splits["train"])
        self._column_names = features.selected.names
        column_encoder = features.selected.column_encoder
        self._peer_input: dict[str, object] = {
            "encoder": str(EncoderSource.find(config.encoder).directory),
            "code_count": column_encoder.code_count,
            "slot_columns": column_encoder.slot_columns.tolist(),
        }
        for split, sentences in tagged_splits.items():
            tokens = [sentence.tokens for sentence in sentences]
            split_codes = features.codes if split == "train" else features.selected.encode(tokens)
            records = []
            for sentence, codes in zip(sentences, split_codes, strict=True):
                record = {"words": sentence.tokens.words, "codes": codes.tolist()}
                if split != "test":
                    record["tags"] = sentence.tags
                records.append(record)
            self._peer_input[split] = records

    def run(self) -> str:
        """Train both networks for the same number of epochs, and return a Markdown table."""
        with open_temporary_home(uncached_steps=["annotation", "encoder-vectors"]) as environment:
            usage, (f1, epoch_count, seconds) = measure_call(
                f"{__name__}:train_with_absa", self._column_names, **environment
            )
            absa_result = ComparisonResult("Ours", [f1], replace(usage, seconds=seconds))
            input_path = Path(environment["ABSA_HOME"], "data.json")
            write_json(input_path, self._peer_input)
            usage, (tags, seconds) = measure_call(
                "peers.plain_beeae:train_and_tag", input_path, epoch_count
            )
        f1 = compute_f1_from_tags(self._test, self._tokens_by_text, tags)
        label = f"Plain, for our {epoch_count} epochs"
        peer_result = ComparisonResult(label, [f1], replace(usage, seconds=seconds))
        return format_results([peer_result, absa_result], "Test F1")


class _EpochCounter(progress.Callback):
    count = 0

    @override
    def on_metrics(self, values: Mapping[str, float], step: int) -> None:
        if "epoch_loss" in values:
            self.count += 1


def train_with_absa(column_names: list[str]) -> tuple[float, int, float]:
    """Train on `column_names`, and return the test F1, the epoch count and the training seconds."""
    import spacy  # noqa: F401 - Imports are not timed for either implementation.
    from transformers import BertModel  # noqa: F401

    tune_process()
    (spec,) = make_specs("beeae", DATASET, "fs-abc", 0, {"mask": column_names})
    epoch_counter = _EpochCounter()
    start_time = time.perf_counter()
    with progress.use_callbacks(epoch_counter):
        model = spec.model_class.fit(spec.config, spec.training)
    seconds = time.perf_counter() - start_time
    return model.score(spec.dataset.test).f1, epoch_counter.count, seconds
