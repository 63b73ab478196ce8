"""The key that identifies a run. Equal keys give the same scores on the same machine."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Self

from absa.data.corpus import Corpus
from absa.data.dataset import Dataset
from absa.models.base import Extractor, ModelConfig
from absa.runner.validation import Validation
from absa.utils.hashing import hash_json, hash_path


@dataclass(frozen=True)
class DataKey:
    """The properties of a run's data that determine its key, so that the data need not be loaded.

    Attributes:
        dataset: The dataset's fingerprint.
        domain: The dataset's domain.
        corpus: The corpus's fingerprint, or None if there is no corpus.
        corpus_words: The corpus's word count, on which some default parameters depend.
        split: The dataset's `split_fingerprint`, or None if training used the splits unchanged.
    """

    dataset: str
    domain: str
    corpus: str | None = None
    corpus_words: int | None = None
    split: str | None = None

    @classmethod
    def from_data(cls, dataset: Dataset, corpus: Corpus | None) -> Self:
        """Return the key of `dataset` and `corpus`."""
        return cls(
            dataset=dataset.fingerprint,
            domain=dataset.domain,
            corpus=corpus.fingerprint if corpus else None,
            corpus_words=corpus.words if corpus else None,
            split=dataset.split_fingerprint,
        )

    @classmethod
    def from_tag(cls, tag: str) -> Self:
        """Parse `tag`, the result of `to_tag`."""
        return cls(**json.loads(tag))

    def to_tag(self) -> str:
        """Return the JSON value of the run tag `Tag.DATA_KEY`."""
        fields = asdict(self)
        if self.split is None:
            del fields["split"]
        return json.dumps(fields)


def list_plugin_fingerprints(
    model_class: type[Extractor[Any]], config: ModelConfig
) -> list[tuple[str, str]]:
    """Return the name and source fingerprint of each plugin in `model_class` and `config`."""
    fingerprints = config.get_plugin_fingerprints()
    if model_class.source_fingerprint:
        fingerprints = fingerprints | {"model": model_class.source_fingerprint}
    return sorted(fingerprints.items())


def compute_run_key(
    model_class: type[Extractor[Any]],
    config: ModelConfig,
    data_key: DataKey,
    seed: int,
    validation: Validation | None = None,
) -> str:
    """Hash everything that determines a run's scores.

    Args:
        model_class: The model. Its name, `method_version` and plugin source are hashed.
        config: Its parameters. Defaults are omitted, so that a new parameter changes no key. An
            input file is hashed by content.
        data_key: The run's data.
        seed: The run's seed.
        validation: The scoring settings, if the run is a trial.

    Returns:
        32 hexadecimal digits.
    """
    file_hashes = {key: hash_path(path) for key, path in config.get_input_files().items()}
    method = [
        model_class.name,
        model_class.method_version,
        config.get_non_default_values() | file_hashes,
        *list_plugin_fingerprints(model_class, config),
    ]
    data_fingerprints = [data_key.dataset, data_key.corpus if config.uses_corpus else None]
    if data_key.split:
        data_fingerprints.append(data_key.split)
    validation_values = validation.get_non_default_values() if validation else None
    return hash_json([method, data_fingerprints, seed, validation_values])[:32]
