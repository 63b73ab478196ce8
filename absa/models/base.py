"""The interface of every extractor, built-in or plugin.

A model consists of a `ModelConfig` subclass, which declares its parameters, and an `Extractor`
subclass, which `absa.models.registry.add_model` registers. docs/extending.md has an example.

The extractor sets the class attributes `name`, `method_version`, `config_class`, `variants` and
`depth`, and implements `fit`, `tag` and `read_files`, and `write_files` if it has learned state.
Everything else has a default. A run calls these methods, in this order:

1. `configure` builds the config, and `ModelConfig.resolve_for_data` completes it.
2. `prepare` populates the cache.
3. `fit` trains a model, which is scored on dev.
4. If `config.refit` is set, `fit` runs again on train + dev, with `get_refit_config()`.
5. `extract` predicts the test split, by calling `tag`.
6. `save` stores the model, by calling `write_files`. `absa.load` later calls `read_files`.

Every model must meet this contract, which tests/models checks for the built-in ones:

- `fit` reads only its config and its `TrainingContext`, and derives all randomness from the seed.
- A sentence's tags don't depend on the other sentences in the batch.
- Long texts are trained on and tagged without truncation.
- A loaded model gives the same terms as the saved one, without pickle or `ABSA_HOME`.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, Self

from pydantic import Field

from absa.data.corpus import Corpus
from absa.data.provenance import DataSource
from absa.data.sentence import Sentence
from absa.files import read_versioned_json, write_versioned_json
from absa.models.tagger import Tagger
from absa.text.annotation import Depth, Tokens, annotate_for_training
from absa.text.pipelines import ANNOTATOR
from absa.utils.errors import AbsaError, make_unknown_name_error
from absa.utils.hashing import hash_directory_files
from absa.utils.plugins import fingerprint_source
from absa.utils.settings import Settings, flatten, read_yaml

# The version of a saved model's manifest.
FORMAT_VERSION = 1
MANIFEST_FILE = "absa-model.json"
# The name of the variant that is read from `Extractor.tuned_settings_path`.
TUNED = "tuned"
# The keys of `get_dependencies`. Their results are `TrainingContext.teacher` and `.paired_mask`.
TEACHER, PAIRED_RUN = "teacher", "paired_run"

# For each variant name, its preset: parameter values by nested or dotted key.
type Variants = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Dependency:
    """A run on the same dataset that must finish before the dependent run starts.

    Attributes:
        model: The name of the required run's model, which starts from its default config. If None,
            the required run starts from the model and config of the dependent run.
        values: The parameter values that override that config, by dotted key.
        seed: The seed of the required run.
        artifact: The name of the JSON artifact to read from that run, or None for its saved model.
    """

    model: str | None
    values: Mapping[str, Any]
    seed: int
    artifact: str | None = None


class ModelConfig(Settings):
    """The parameters of a model, as an immutable pydantic model.

    A subclass adds fields, each with a default and a docstring. A field whose default is another
    `Settings` object is a group, whose parameters have dotted keys such as `training.epochs`.
    """

    refit: bool = False
    """Retrain the final model on train + dev, keeping fixed whatever was selected on dev."""
    train_fraction: float = Field(default=1.0, gt=0, le=1)
    """The fraction of train and of dev to use, sampled with the run's seed."""

    @property
    def uses_corpus(self) -> bool:
        """Whether `fit` needs unlabelled text. If False, `TrainingContext.corpus` is None."""
        return False

    @property
    def uses_seed(self) -> bool:
        """Whether the result of `fit` depends on `TrainingContext.seed`."""
        return True

    @property
    def is_deterministic(self) -> bool:
        """Whether every seed gives the same run, including the sample of `train_fraction`."""
        return not self.uses_seed and self.train_fraction == 1

    def get_input_files(self) -> dict[str, Path]:
        """Return the user's files that training reads, by dotted key. The run key hashes them."""
        return {}

    def get_plugin_fingerprints(self) -> dict[str, str]:
        """Return the source fingerprint of each plugin component that this config uses."""
        return {}

    def get_dependencies(self, seed: int) -> dict[str, Dependency]:
        """Return the runs that a run with this config and `seed` needs first, by role."""
        return {}

    def resolve_for_data(self, domain: str, corpus_words: int | None) -> Self:
        """Return this config with its data-dependent defaults filled in.

        Args:
            domain: The dataset's domain, such as "laptop".
            corpus_words: The number of words in the corpus, or None if there is no corpus.
        """
        return self


@dataclass(frozen=True)
class TrainingContext:
    """The data that `fit` may use. It never includes the test split.

    Attributes:
        train: The labelled training sentences.
        dev: The labelled sentences for early stopping and other choices. Empty in a refit.
        corpus: Unlabelled in-domain text, if the config's `uses_corpus` is True.
        seed: The seed of all randomness in `fit`.
        checkpoint: The file in which `fit` may save its progress, and from which it may resume.
        sources: The datasets whose labels influence this fit, directly or through its settings.
        held_out_texts: Further texts for `annotate`, so that all folds of a cross-validation share
            one cache entry.
        teacher: The directory of the saved model that this model is derived from.
        paired_mask: With `shuffle_mask`, the columns that the same run selected without it.
    """

    train: Sequence[Sentence]
    dev: Sequence[Sentence] = ()
    corpus: Corpus | None = None
    seed: int = 0
    checkpoint: Path | None = None
    sources: Sequence[DataSource] = ()
    held_out_texts: Sequence[str] = ()
    teacher: Path | None = None
    paired_mask: Sequence[str] | None = None

    @property
    def unlabelled_corpus(self) -> Corpus:
        """`corpus`, or the texts of `train` if there is none."""
        return self.corpus or Corpus.from_texts("train", [sentence.text for sentence in self.train])

    def annotate(self, depth: Depth) -> dict[str, list[Tokens]]:
        """Return the sentences of each train and dev text, annotated to `depth` and cached."""
        texts = {sentence.text for sentence in (*self.train, *self.dev)}
        # Sorted, so that every train/dev split of these texts shares one cache entry.
        return annotate_for_training(sorted(texts.union(self.held_out_texts)), depth)

    def with_checkpoint_suffix(self, suffix: str) -> Self:
        """Return a copy with `suffix` in the checkpoint's name, for another fit in the same run."""
        if self.checkpoint is None:
            return self
        checkpoint = self.checkpoint.with_name(f"{self.checkpoint.name}-{suffix}")
        return replace(self, checkpoint=checkpoint)

    def make_refit_context(self) -> Self:
        """Return the context of a refit, in which `dev` has been moved into `train`."""
        return replace(self.with_checkpoint_suffix("refit"), train=[*self.train, *self.dev], dev=())


class Extractor[Config: ModelConfig](Tagger):
    """An extraction method. An instance is a trained model.

    `depth` and `tag` are declared in `Tagger`, which also provides `extract` and `score`.

    Attributes:
        name: The name that users select the model by: lower-case letters, digits and dashes.
        method_version: Part of the run key. Increment it when a code change alters results.
        config_class: The class that declares the parameters.
        variants: Named presets of the config. The first is the default.
        tuned_settings_path: A YAML file with the preset of the variant `tuned` for each dataset.
        requirements: The distributions that prediction needs beyond the common ones. They are
            added to the logged MLflow model's requirements.
        uses_dev: Whether a refit depends on the first fit. If False, the refit runs concurrently
            in a worker process, so the model must be picklable.
        objectives: The keys of `get_model_metrics` that a study may optimise.
        source_fingerprint: The hash of a plugin's source code, which is set automatically.
        config: The config that the model was trained with. The constructor must set it.
        origin: Set by the run that trained the model: its `name`, `seed` and `dataset`, the
            dataset's fingerprint as `data`, and the names and records of its data sources as
            `sources` and `provenance`.
    """

    name: ClassVar[str]
    method_version: ClassVar[int]
    config_class: type[Config]
    variants: ClassVar[Variants]
    tuned_settings_path: ClassVar[Path | None] = None
    requirements: ClassVar[tuple[str, ...]] = ()
    uses_dev: ClassVar[bool] = True
    objectives: ClassVar[tuple[str, ...]] = ()
    source_fingerprint: ClassVar[str | None] = None

    config: Config
    origin: Mapping[str, Any] = MappingProxyType({})

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if not cls.__module__.startswith("absa."):
            cls.source_fingerprint = fingerprint_source(cls)

    # Methods that a subclass implements.

    @classmethod
    @abstractmethod
    def fit(cls, config: Config, training: TrainingContext) -> Self:
        """Train a model with `config` on the data in `training`, and return it.

        Raises:
            AbsaError: For a problem that the user can fix. It is shown without a traceback.
        """

    def write_files(self, directory: Path) -> None:
        """Write everything that `read_files` needs, except the config, without pickle.

        Args:
            directory: An existing, empty directory.
        """

    @classmethod
    @abstractmethod
    def read_files(cls, config: Config, directory: Path) -> Self:
        """Return the model that `write_files` wrote.

        Args:
            config: The saved model's config.
            directory: The saved model's directory. Its checksums have been verified.
        """

    # Optional hooks.

    @classmethod
    def prepare(cls, config: Config, training: TrainingContext) -> None:
        """Populate the cache for `config`, so that parallel fits don't compute the same entries.

        `fit` must also work if this method has not been called.
        """

    @classmethod
    def fit_proxy(cls, config: Config, training: TrainingContext) -> Tagger:
        """Train a cheaper model by which a study can score the features of `config`."""
        return cls.fit(config, training)

    def get_refit_config(self) -> Config:
        """Return the config for a refit, with this fit's choices, such as the epoch, fixed."""
        return self.config

    def write_report(self, directory: Path, training: TrainingContext) -> None:
        """Write files to `directory` that explain this fit on `training`. The run logs them."""

    @classmethod
    def get_training_gpu(cls) -> str | None:
        """Return the name of the GPU that `fit` uses on this machine, or None."""
        return None

    @classmethod
    def get_prediction_gpu(cls) -> str | None:
        """Return the name of the GPU that `tag` uses on this machine, or None."""
        return None

    # Methods that a subclass inherits unchanged.

    @classmethod
    def configure(
        cls, variant: str | None = None, values: Mapping[str, Any] | None = None, dataset: str = ""
    ) -> Config:
        """Return the config of a variant, with some values overridden.

        Args:
            variant: The variant's name, or None for the default variant.
            values: Parameter values by nested or dotted key.
            dataset: The dataset's name, which selects the preset of the variant `tuned`.

        Raises:
            AbsaError: If the variant or a key is unknown, or a value is invalid.
        """
        preset = cls.get_presets(dataset)[cls.resolve_variant(variant)]
        return cls.config_class.parse(flatten(preset) | flatten(values or {}))

    @classmethod
    def get_presets(cls, dataset: str = "") -> Variants:
        """Return `variants`, plus the variant `tuned` for `dataset` if the model has one."""
        tuned_presets = _read_tuned_presets(cls.tuned_settings_path)
        if not tuned_presets:
            return cls.variants
        return {**cls.variants, TUNED: tuned_presets[cls.get_tuning_dataset(dataset)]}

    @classmethod
    def get_tuning_dataset(cls, dataset: str) -> str:
        """Return `dataset` if it has tuned settings, and otherwise the first dataset that has."""
        tuned_presets = _read_tuned_presets(cls.tuned_settings_path)
        return dataset if dataset in tuned_presets else next(iter(tuned_presets))

    @classmethod
    def resolve_variant(cls, variant: str | None) -> str:
        """Return the canonical name of `variant`, or of the default variant if it is None.

        Raises:
            AbsaError: If the model has no such variant.
        """
        name = next(iter(cls.variants)) if variant is None else variant.lower()
        if name not in cls.get_presets():
            raise make_unknown_name_error(f"variant of {cls.name}", name, cls.get_presets())
        return name

    @classmethod
    def infer_variant(cls, config: Config, dataset: str = "") -> str | None:
        """Return the variant whose preset for `dataset` matches `config`, or None.

        If several match, the result is the one that sets the most parameters.
        """
        presets = {name: flatten(preset) for name, preset in cls.get_presets(dataset).items()}
        matches = [name for name, preset in presets.items() if _matches_preset(config, preset)]
        return max(matches, key=lambda name: len(presets[name]), default=None)

    def save(self, directory: Path) -> None:
        """Write the model to `directory`, which `absa.load` opens without MLflow or `ABSA_HOME`.

        Raises:
            AbsaError: If `directory` exists and is not empty.
        """
        directory = Path(directory)
        directory.mkdir(parents=True, exist_ok=True)
        if any(directory.iterdir()):
            raise AbsaError(f"{directory} is not empty. Save the model in a new directory.")
        self.write_files(directory)
        manifest = {
            "model": self.name,
            "method_version": self.method_version,
            "config": self.config.to_flat_dict(),
            "origin": dict(self.origin),
            "pipeline": ANNOTATOR.revision,
            "files": hash_directory_files(directory),
        }
        write_versioned_json(directory / MANIFEST_FILE, FORMAT_VERSION, manifest)


def read_manifest(directory: Path) -> dict[str, Any]:
    """Return the manifest that `Extractor.save` wrote to `directory`.

    Raises:
        AbsaError: If the manifest is missing, damaged or in a newer format.
    """
    if not (directory / MANIFEST_FILE).is_file():
        raise AbsaError(f"{directory} is not a saved model: it has no {MANIFEST_FILE}.")
    return read_versioned_json(directory / MANIFEST_FILE, FORMAT_VERSION)


@cache
def _read_tuned_presets(path: Path | None) -> dict[str, Any]:
    """Return the preset of the variant `tuned` for each dataset."""
    return read_yaml(path) if path else {}


def _matches_preset(config: ModelConfig, preset: Mapping[str, Any]) -> bool:
    try:
        return config.with_values(preset) == config
    except AbsaError:  # The preset conflicts with another value of `config`.
        return False
