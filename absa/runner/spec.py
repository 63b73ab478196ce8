"""The specification of a run. Creating one validates all that can be checked before training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from absa.data import catalog
from absa.data.corpus import Corpus
from absa.data.dataset import Dataset
from absa.data.provenance import DataSource, get_source_names, parse_sources, serialize_sources
from absa.data.splits import split_holdout
from absa.models.base import TUNED, Extractor, ModelConfig, TrainingContext
from absa.models.registry import get_model_class
from absa.runner.keys import DataKey, compute_run_key
from absa.runner.leakage import check_sources
from absa.runner.validation import Validation
from absa.utils.errors import AbsaError
from absa.utils.settings import flatten

# The config file's key for the datasets on which its parameters or its mask were selected.
TUNED_ON = "tuned_on"
# The config file's key for the provenance records of those datasets.
TUNED_ON_PROVENANCE = "tuned_on_provenance"

_MAX_SEED_DIGITS = 9


@dataclass(frozen=True, repr=False)
class RunSpec:
    """Everything that defines one run. Create one with `make_specs` or `make_spec`.

    Attributes:
        model: The model's name.
        config: The model's parameters.
        dataset: The labelled data.
        seed: The seed of all random choices in training.
        corpus: The unlabelled text, if the config uses any.
        tuned_on: The datasets on which the config or its mask was selected.
        validation: If set, the run is a trial: it is not scored on test, and stores no model.
        leak_notes: The warnings from the leak check of `tuned_on`, by topic. A cluster's worker
            lacks the datasets to repeat that check.
    """

    model: str
    config: ModelConfig
    dataset: Dataset
    seed: int
    corpus: Corpus | None = None
    tuned_on: tuple[DataSource, ...] = ()
    validation: Validation | None = None
    leak_notes: Mapping[str, str] = field(default_factory=dict)

    @property
    def model_class(self) -> type[Extractor[Any]]:
        """The class that is registered under the name `model`."""
        return get_model_class(self.model)

    @property
    def variant(self) -> str | None:
        """The variant that the config matches, if any. It is inferred, so it can't be wrong."""
        return self.model_class.infer_variant(self.config, self.dataset.name)

    @property
    def sources(self) -> tuple[DataSource, ...]:
        """The datasets whose labels influence the run: `tuned_on` and `dataset`."""
        return tuple(dict.fromkeys([*self.tuned_on, self.dataset.source]))

    @property
    def data_key(self) -> DataKey:
        """The fingerprints of `dataset` and `corpus`."""
        return DataKey.from_data(self.dataset, self.corpus)

    @cached_property
    def key(self) -> str:
        """The hash that identifies the run. See `compute_run_key`."""
        return compute_run_key(
            self.model_class, self.config, self.data_key, self.seed, self.validation
        )

    @property
    def training(self) -> TrainingContext:
        """The input of `fit`: train and dev, subsampled by `config.train_fraction`.

        Raises:
            AbsaError: The subsample has no dev sentence, or no labelled train sentence.
        """
        train, dev = self.dataset.train_and_dev
        fraction = self.config.train_fraction
        if fraction < 1:
            _, train = split_holdout(train, fraction, self.seed)
            _, dev = split_holdout(dev, fraction, self.seed)
            if not (dev and any(sentence.aspects for sentence in train)):
                raise AbsaError(
                    f"train_fraction = {fraction} leaves too few sentences to train on. "
                    "Increase it."
                )
        return TrainingContext(train, dev, self.corpus, self.seed, sources=self.sources)

    @property
    def overrides(self) -> dict[str, Any]:
        """The parameters whose values differ from the variant's, by dotted name."""
        preset = self.model_class.configure(self.variant, dataset=self.dataset.name)
        preset = preset.resolve_for_data(self.dataset.domain, self.data_key.corpus_words)
        preset_values = preset.to_flat_dict()
        values = self.config.to_flat_dict()
        return {key: value for key, value in values.items() if value != preset_values[key]}

    def with_config(self, config: ModelConfig) -> Self:
        """Return a copy with `config`, resolved for the data, and with the corpus that it needs.

        Raises:
            AbsaError: An input file that `config` names does not exist.
        """
        for key, path in config.get_input_files().items():
            if not path.exists():
                raise AbsaError(f"{key}: there is no {path}. Give the path of an existing file.")
        corpus = None
        if config.uses_corpus:
            corpus = self.corpus or catalog.load_screened_corpus(self.dataset)
        config = config.resolve_for_data(self.dataset.domain, corpus.words if corpus else None)
        return replace(self, config=config, corpus=corpus)

    def to_config_file(self) -> dict[str, Any]:
        """Return the content of the file with which `absa train --config` repeats this run."""
        content: dict[str, Any] = {
            "model": self.model,
            "variant": self.variant,
            "dataset": self.dataset.name,
            "seed": self.seed,
        }
        if self.tuned_on:
            content[TUNED_ON] = get_source_names(self.tuned_on)
        content |= self.config.to_flat_dict()
        # Last, because a record's hashes are one long line.
        if records := serialize_sources(source for source in self.tuned_on if source.fingerprint):
            content[TUNED_ON_PROVENANCE] = records
        return content


def make_specs(
    model: str, dataset: str, variant: str | None, seed: object, values: Mapping[str, Any]
) -> list[RunSpec]:
    """Validate the user's input for a training command, and return one spec per dataset.

    Args:
        model: The model's name.
        dataset: An installed dataset's name, or "semeval" for all SemEval datasets.
        variant: One of the model's presets, or None for its default.
        seed: An integer, or its digits as a string.
        values: Parameter overrides, nested or by dotted name. They may include a config file's
            `tuned_on` keys. `mask` may be a run id, a mask file, column names or "none".

    Raises:
        AbsaError: A name or value is invalid, or the config or mask has seen a test split.
    """
    model_class = get_model_class(model)
    parsed_seed = _parse_seed(seed)
    values = flatten(values)
    source_names = values.pop(TUNED_ON, None) or []
    if not isinstance(source_names, list):
        source_names = [source_names]
    tuned_on = parse_sources(source_names, values.pop(TUNED_ON_PROVENANCE, None))
    has_mask = "mask" in model_class.config_class.get_dotted_fields()
    if has_mask and isinstance(values.get("mask"), str | Path):
        values["mask"], mask_sources = _resolve_mask(str(values["mask"]))
        tuned_on += mask_sources
    model_class.configure(variant, values)  # Report an invalid parameter before any data is read.
    return [
        make_spec(model_class, loaded_dataset, variant, parsed_seed, values, tuned_on)
        for loaded_dataset in catalog.load_datasets(dataset)
    ]


def make_spec(
    model_class: type[Extractor[Any]],
    dataset: Dataset,
    variant: str | None,
    seed: int,
    values: Mapping[str, Any],
    tuned_on: Sequence[DataSource] = (),
) -> RunSpec:
    """Return the spec of one run, after checking its config for leaks.

    Args:
        model_class: The model to train.
        dataset: The labelled data.
        variant: One of the model's presets, or None for its default.
        seed: The seed of all random choices in training.
        values: Parameter overrides.
        tuned_on: The datasets on which `values` were selected.

    Raises:
        AbsaError: `dataset` can't be trained on, a value is invalid, or `tuned_on` overlaps the
            test split.
    """
    dataset.check_trainable()
    config = model_class.configure(variant, values, dataset.name)
    if model_class.resolve_variant(variant) == TUNED:
        tuned_on = [*tuned_on, DataSource(name=model_class.get_tuning_dataset(dataset.name))]
    sources = tuple(dict.fromkeys(tuned_on))
    notes = check_sources(sources, dataset, "The config or mask")
    spec = RunSpec(model_class.name, config, dataset, seed, tuned_on=sources, leak_notes=notes)
    return spec.with_config(config)


def _parse_seed(seed: object) -> int:
    digits = str(seed)
    if not digits.isdecimal() or len(digits) > _MAX_SEED_DIGITS:
        raise AbsaError(
            f"seed = {seed!r}: expected an integer from 0 to {10**_MAX_SEED_DIGITS - 1:,}."
        )
    return int(digits)


def _resolve_mask(reference: str) -> tuple[list[str] | None, list[DataSource]]:
    """Return the columns of the mask `reference`, and the datasets that they were selected on."""
    from absa.features.columns import is_column
    from absa.selection.mask_file import MASK_FILE, read_mask
    from absa.tracking.artifacts import fetch_artifact, is_run_reference

    if reference.lower() == "none":
        return None, []
    if is_run_reference(reference):
        with fetch_artifact(reference, MASK_FILE) as path:
            return read_mask(path)
    column_names = reference.replace(",", " ").split()
    if any(map(is_column, column_names)):
        return column_names, []
    if not Path(reference).is_file():
        raise AbsaError(
            f'mask = "{reference}" is not a run id, a {MASK_FILE} file or a list of columns.'
        )
    return read_mask(Path(reference))
