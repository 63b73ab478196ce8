"""The name, tags, parameters and warnings with which a spec is logged."""

from pathlib import Path

import yaml

from absa.data import catalog, semeval
from absa.data.dataset import Dataset
from absa.data.provenance import get_source_names
from absa.runner.keys import DataKey, list_plugin_fingerprints
from absa.runner.spec import RunSpec
from absa.tracking.queries import CONFIG_FILE
from absa.tracking.run_logger import RunLogger
from absa.tracking.tags import NoteTopic, Role, Tag, make_identity_tags, shorten_fingerprint
from absa.utils import progress
from absa.utils.atomic import write_file_atomically
from absa.utils.hashing import hash_json

_MAX_OVERRIDES_IN_NAME = 2
_MAX_VALUE_LENGTH_IN_NAME = 12


def log_spec(spec: RunSpec, run_logger: RunLogger) -> None:
    """Log the warnings, environment, parameters, dataset and config file of `spec`."""
    for topic, message in collect_warnings(spec).items():
        progress.report_note(topic, message)
    run_logger.log_environment(spec.model_class.get_training_gpu())
    run_logger.log_params(get_identity_params(spec) | spec.config.to_flat_dict())
    run_logger.log_dataset(spec.dataset)
    with run_logger.open_artifact_directory() as directory:
        write_config(spec, directory / CONFIG_FILE)


def write_config(spec: RunSpec, path: Path) -> None:
    """Write the YAML file with which `absa train --config` repeats `spec` to `path`."""
    content = yaml.safe_dump(spec.to_config_file(), sort_keys=False)
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_text(content, encoding="utf-8")


def get_sample_warning(dataset: Dataset) -> dict[str, str]:
    """Return a warning by topic if `dataset` is the bundled sample, else an empty dict."""
    if dataset.name != catalog.SAMPLE:
        return {}
    return {
        NoteTopic.SAMPLE: "The sample is small, model-written and model-labelled, so this score is "
        f"only a demonstration. {semeval.INSTALL_HINT}"
    }


def collect_warnings(spec: RunSpec) -> dict[str, str]:
    """Return the warnings that accompany any score on the data of `spec`, by topic."""
    dataset = spec.dataset
    warnings = get_sample_warning(dataset)
    if spec.corpus and spec.corpus.name == catalog.TRAINING_TEXT:
        warnings[NoteTopic.NO_CORPUS] = (
            f'No "{dataset.domain}" corpus is installed, so embeddings and word statistics learn '
            "from the training text alone, which is not the paper's setting. Add a corpus "
            f"with `absa data add-corpus {dataset.domain} FILE`."
        )
    if excluded_count := dataset.excluded_train_count:
        warnings[NoteTopic.EXCLUDED] = (
            f"{excluded_count} of the {len(dataset.train) + len(dataset.dev)} train and dev "
            "sentences are excluded from training, because dev or test also holds them."
        )
    return warnings | dict(spec.leak_notes)


def get_identity_params(spec: RunSpec) -> dict[str, object]:
    """Return the model, variant, dataset and seed of `spec`, as run parameters."""
    return {
        "model": spec.model,
        "variant": _get_variant_name(spec),
        "dataset": spec.dataset.name,
        "seed": spec.seed,
    }


def make_data_tags(data_key: DataKey) -> dict[str, str]:
    """Return the run tags that record `data_key`."""
    return {
        Tag.DATA_KEY: data_key.to_tag(),
        Tag.DATA_FINGERPRINT: shorten_fingerprint(data_key.dataset),
    }


def make_run_tags(spec: RunSpec) -> dict[str, str]:
    """Return the tags with which the run of `spec` starts."""
    tags = make_identity_tags(get_identity_params(spec)) | {
        Tag.ROLE: Role.TRIAL if spec.validation else Role.RUN,
        Tag.KEY: spec.key,
        Tag.METHOD_VERSION: str(spec.model_class.method_version),
        **make_data_tags(spec.data_key),
    }
    if input_files := spec.config.get_input_files():
        tags[Tag.LOCAL_FILES] = " ".join(input_files)
    if corpus := spec.corpus:
        tags[Tag.CORPUS] = corpus.name
        tags[Tag.CORPUS_REVIEWS] = str(corpus.reviews - len(corpus.excluded))
        tags[Tag.CORPUS_FINGERPRINT] = shorten_fingerprint(corpus.fingerprint)
    if spec.tuned_on:
        tags[Tag.TUNED_ON] = " ".join(get_source_names(spec.tuned_on))
    return tags


def make_run_name(spec: RunSpec, dataset_name: str) -> str:
    """Return the display name of `spec` on `dataset_name`, such as "crf all on R-14, seed 0"."""
    overrides = [
        f"{key}={value}" if len(str(value)) <= _MAX_VALUE_LENGTH_IN_NAME else f"own {key}"
        for key, value in spec.overrides.items()
    ]
    if len(overrides) > _MAX_OVERRIDES_IN_NAME:
        overrides = [f"{len(overrides)} settings changed"]
    title = f"{spec.model} {_get_variant_name(spec)} on {dataset_name}"
    return ", ".join([title, f"seed {spec.seed}", *overrides])


def make_system_name(spec: RunSpec) -> str:
    """Return the name under which the model of `spec` is evaluated on other datasets.

    The name includes a hash of the method, config and data. Runs that differ only in seed share it.
    """
    digest = hash_json(
        [
            spec.model_class.method_version,
            spec.config.get_non_default_values(),
            spec.dataset.deduplicated.fingerprint,
            spec.corpus.checksum if spec.corpus else None,
            *list_plugin_fingerprints(spec.model_class, spec.config),
        ]
    )
    return f"{spec.model} {_get_variant_name(spec)} trained on {spec.dataset.name} ({digest[:6]})"


def _get_variant_name(spec: RunSpec) -> str:
    return spec.variant or "custom"
