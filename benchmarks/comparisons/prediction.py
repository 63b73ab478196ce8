"""Prediction throughput and F1 of models trained on L-14: absa-lab against other libraries."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from absa.cache import CacheEntry
from absa.features.encoder_source import MINILM, ROBERTA, EncoderSettings, EncoderSource
from absa.files import write_json
from absa.runner.run import run
from absa.runner.spec import RunSpec, make_specs
from absa.text.pipelines import FULL_VECTORS
from absa.tracking.model_uris import open_model_directory
from absa.tracking.queries import index_own_runs
from absa.tracking.store import RunTarget, Store
from absa.tracking.tags import Tag
from absa.utils.hashing import hash_file
from comparisons.common import compute_f1_from_offsets, serialize_splits
from measure import ABSA_COMMAND, ResourceUsage, measure_call, measure_command
from performance_tables import format_markdown_table, format_memory
from sample_text import extract_sentences

DATASET = "L-14"
# Slower models are timed on an evenly spaced subset of these sentences.
SENTENCE_COUNT = 40_000


@dataclass(frozen=True)
class Peer:
    """Another library's extractor.

    Attributes:
        label: The row's label.
        module: The module that implements it, as `peers.extractors` describes.
        sentence_count: The number of sentences on which it is timed.
        get_training_options: Returns the options for its `train`, downloading any base model.
    """

    label: str
    module: str
    sentence_count: int
    get_training_options: Callable[[], dict[str, object]] = dict


@dataclass(frozen=True)
class AbsaModel:
    """One of absa-lab's models, with the number of sentences on which it is timed."""

    name: str
    variant: str
    sentence_count: int


@dataclass(frozen=True)
class TrainedModel:
    """An `AbsaModel` with its run's spec, the URI of its logged model and its test F1."""

    model: AbsaModel
    spec: RunSpec
    uri: str
    f1: float


@dataclass(frozen=True)
class PredictionResult:
    """One row of the table. `note` names the settings or the extra data that were used."""

    label: str
    f1: float
    sentence_count: int
    usage: ResourceUsage
    note: str

    @property
    def throughput(self) -> float:
        """Sentences per second."""
        return self.sentence_count / self.usage.seconds


def _fetch_encoder(name: str) -> str:
    return str(EncoderSource.find(EncoderSettings(name=name)).directory)


PEERS = [
    Peer("spaCy's entity recogniser", "peers.spacy_ner", SENTENCE_COUNT),
    Peer(
        "SetFit ABSA",
        "peers.setfit_absa",
        2000,
        lambda: {
            "encoder": _fetch_encoder(MINILM),
            "pipeline": str(FULL_VECTORS.fetch_directory()),
        },
    ),
    Peer(
        "`transformers`, MiniLM",
        "peers.transformers_pipeline",
        4000,
        lambda: {"encoder": _fetch_encoder(MINILM), "epochs": 6, "learning_rate": 1.5e-4},
    ),
    Peer(
        "`transformers`, RoBERTa-base",
        "peers.transformers_pipeline",
        1000,
        lambda: {"encoder": _fetch_encoder(ROBERTA), "epochs": 4, "learning_rate": 4e-5},
    ),
]
ABSA_MODELS = [
    AbsaModel("student", "tiny", SENTENCE_COUNT),
    AbsaModel("student", "small", 20_000),
    AbsaModel("encoder-int8", "copy", 10_000),
    AbsaModel("encoder", "base", 2000),
]


class PredictionComparison:
    """Trains every model that is not yet cached or stored, then times only prediction."""

    def __init__(self) -> None:
        self._trained_models = [_find_or_train_model(model) for model in ABSA_MODELS]
        spec = self._trained_models[0].spec
        self._test = spec.dataset.test
        self._splits = serialize_splits(spec)
        self._sentences = extract_sentences(spec.training.unlabelled_corpus, SENTENCE_COUNT)
        self._peer_directories = {peer: self._train_peer(peer) for peer in PEERS}

    def run(self) -> str:
        """Time each model, and return a Markdown table."""
        with TemporaryDirectory() as directory:
            peer_results = [self._measure_peer(peer, Path(directory)) for peer in PEERS]
            absa_results = [
                self._measure_absa_model(trained, Path(directory))
                for trained in self._trained_models
            ]
        rows = [
            _format_row(result, _format_speedup(result, absa_results)) for result in peer_results
        ]
        rows += [_format_row(result, "") for result in absa_results]
        header = [
            "",
            "With",
            "Test F1",
            "Sentences per second",
            "Memory",
            "Our fastest model with at least this F1",
        ]
        return format_markdown_table(header, rows)

    def _train_peer(self, peer: Peer) -> Path:
        """Return the cache directory of the peer's trained model."""
        data = {
            split: self._splits[split] for split in ("train", "dev")
        } | peer.get_training_options()

        def train(directory: Path) -> None:
            input_path = directory / "data.json"
            write_json(input_path, data)
            measure_call("peers.extractors:train", peer.module, input_path, directory)

        source_path = Path(__file__).parents[1] / f"{peer.module.replace('.', '/')}.py"
        return CacheEntry("peer", 1, [hash_file(source_path), data]).get_or_build(train)

    def _sample_sentences(self, count: int) -> list[str]:
        return self._sentences[:: SENTENCE_COUNT // count]

    def _measure_peer(self, peer: Peer, working_directory: Path) -> PredictionResult:
        sentences = self._sample_sentences(peer.sentence_count)
        input_path = working_directory / "sentences.json"
        write_json(input_path, {"test": self._splits["test"], "unlabelled": sentences})
        arguments = (peer.module, self._peer_directories[peer], input_path)
        _, settings = measure_call("peers.extractors:find_fastest_settings", *arguments)
        usage, (offsets, seconds) = measure_call("peers.extractors:predict", *arguments, settings)
        note = ", ".join(f"`{key}={value}`" for key, value in settings.items())
        f1 = compute_f1_from_offsets(self._test, offsets)
        return PredictionResult(
            peer.label, f1, len(sentences), replace(usage, seconds=seconds), note
        )

    def _measure_absa_model(
        self, trained: TrainedModel, working_directory: Path
    ) -> PredictionResult:
        model = trained.model
        sentences = self._sample_sentences(model.sentence_count)
        input_path = working_directory / "sentences.txt"
        input_path.write_text("\n".join(sentences), "utf-8")
        output_path = working_directory / f"{model.name}-{model.variant}.jsonl"
        with open_model_directory(trained.uri) as model_directory:
            command = [*ABSA_COMMAND, "predict", model_directory, input_path, "--out", output_path]
            usage = measure_command(command)
        note = "unlabelled text in training" if trained.spec.config.uses_corpus else ""
        name = model.variant if model.name == "student" else model.name
        return PredictionResult(f"Our `{name}`", trained.f1, len(sentences), usage, note)


def _find_or_train_model(model: AbsaModel) -> TrainedModel:
    """Use the store's run if it has a logged model, which imported runs lack. Otherwise train."""
    (spec,) = make_specs(model.name, DATASET, model.variant, 0, {})
    stored_run = index_own_runs(Store(), spec.key).get((DATASET.lower(), spec.key))
    if stored_run and Tag.MODEL_URI in stored_run.tags:
        return TrainedModel(
            model, spec, stored_run.tags[Tag.MODEL_URI], stored_run.metrics["test_f1"]
        )
    result = run(spec, RunTarget())
    assert result.model_uri is not None
    return TrainedModel(model, spec, result.model_uri, result.metrics["test_f1"])


def _format_row(result: PredictionResult, speedup: str) -> list[str]:
    f1, throughput = f"{result.f1:.1f}", f"{result.throughput:,.0f}"
    return [result.label, result.note, f1, throughput, format_memory(result.usage), speedup]


def _format_speedup(peer_result: PredictionResult, absa_results: list[PredictionResult]) -> str:
    """Name the fastest absa-lab model whose F1 is at least the peer's, with its speed-up."""
    candidates = [result for result in absa_results if result.f1 >= peer_result.f1]
    if not candidates:
        return "none"
    fastest = max(candidates, key=lambda result: result.throughput)
    speedup = fastest.throughput / peer_result.throughput
    return f"{fastest.label.removeprefix('Our ')}, {speedup:.3g}x"
