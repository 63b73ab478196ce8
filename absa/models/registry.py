"""Looking up model classes by name, and loading saved models. Classes are imported lazily."""

import re
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absa.utils.errors import AbsaError, make_unknown_name_error
from absa.utils.hashing import hash_file
from absa.utils.plugins import PLUGINS_VARIABLE, load_plugins

if TYPE_CHECKING:
    from absa.models.base import Extractor

MODELS = {
    "beeae": "absa.models.beeae.model:BeeAE",
    "mfe-crf": "absa.models.mfe_crf.model:MfeCrf",
    "encoder": "absa.models.encoder:Encoder",
    "encoder-int8": "absa.models.encoder_int8:Int8Encoder",
    "student": "absa.models.student.model:Student",
    "crf": "absa.models.baselines.column_crf:ColumnCrf",
    "pso": "absa.models.baselines.column_crf:SwarmCrf",
    "dlirec": "absa.models.baselines.dlirec:Dlirec",
    "svm": "absa.models.baselines.classifiers:Svm",
    "naive-bayes": "absa.models.baselines.classifiers:NaiveBayes",
    "random-forest": "absa.models.baselines.classifiers:RandomForest",
    "rnn": "absa.models.baselines.recurrent:Rnn",
    "lstm": "absa.models.baselines.recurrent:Lstm",
    "bi-lstm": "absa.models.baselines.recurrent:BiLstm",
    "deep-lstm": "absa.models.baselines.recurrent:DeepLstm",
    "de-cnn": "absa.models.baselines.de_cnn:DeCnn",
    "hast": "absa.models.baselines.hast:Hast",
}

# The models that plugins have registered, by name.
_plugin_models: dict[str, type[Extractor[Any]]] = {}


def add_model(model: type[Extractor[Any]]) -> None:
    """Register the plugin class `model` under its `name`.

    Raises:
        AbsaError: If the name is invalid, or belongs to a built-in model.
    """
    if model.name in MODELS or not re.fullmatch("[a-z0-9-]+", model.name):
        raise AbsaError(
            f'{model.__name__}: "{model.name}" cannot name a model. Use only a-z, digits and '
            "dashes, and a name that no built-in model has."
        )
    _plugin_models[model.name] = model


def get_model_class(name: str) -> type[Extractor[Any]]:
    """Return the built-in or plugin model called `name`, ignoring case, with "_" read as "-".

    Raises:
        AbsaError: If there is no such model.
    """
    load_plugins()
    canonical_name = name.lower().replace("_", "-")
    if canonical_name in _plugin_models:
        return _plugin_models[canonical_name]
    if canonical_name not in MODELS:
        error = make_unknown_name_error("model", name, [*MODELS, *_plugin_models])
        raise AbsaError(f"{error} For a plugin model, set {PLUGINS_VARIABLE} to its file.")
    module_name, _, class_name = MODELS[canonical_name].partition(":")
    model_class: type[Extractor[Any]] = getattr(import_module(module_name), class_name)
    return model_class


def find_model_directory(reference: str) -> Path | None:
    """Return `reference` as a directory, or None if it refers to a model in a tracking store.

    An unrelated directory may have the name of a registered model, so a bare name is treated as a
    directory only if that directory contains a saved model.
    """
    from absa.models.base import MANIFEST_FILE

    path = Path(reference).expanduser()
    is_path = reference.startswith(("/", ".", "~")) or (len(path.parts) > 1 and path.exists())
    return path if is_path or (get_data_directory(path) / MANIFEST_FILE).is_file() else None


def get_data_directory(directory: Path) -> Path:
    """Return the saved model inside `directory` if it is an MLflow model, or else `directory`."""
    return directory / "data" / "model" if (directory / "MLmodel").is_file() else directory


def load_manifest(directory: Path) -> dict[str, Any]:
    """Return the manifest of the saved model or MLflow model in `directory`.

    Raises:
        AbsaError: If the manifest is missing, damaged or in a newer format.
    """
    from absa.models.base import read_manifest

    return read_manifest(get_data_directory(directory))


def load_verified_manifest(directory: Path) -> dict[str, Any]:
    """Return `load_manifest(directory)`, after verifying the checksum of each file.

    Raises:
        AbsaError: If a file is missing or damaged.
    """
    manifest, data_directory = load_manifest(directory), get_data_directory(directory)
    for name, expected_checksum in manifest["files"].items():
        path = data_directory / name
        if not path.is_file() or hash_file(path) != expected_checksum:
            raise AbsaError(f"{path} is missing or damaged. Copy the model again.")
    return manifest


def get_saved_model_class(directory: Path) -> type[Extractor[Any]]:
    """Return the class of the model in `directory`, without loading the model."""
    return get_model_class(load_manifest(directory)["model"])


def load_model(directory: Path) -> Extractor[Any]:
    """Load the saved model or MLflow model in `directory`.

    Raises:
        AbsaError: If a file is missing or damaged, the model's plugin is not loaded, or the model
            was trained with another spaCy pipeline.
    """
    manifest = load_verified_manifest(directory)
    model_class = get_model_class(manifest["model"])
    config = model_class.config_class.parse(manifest["config"])
    model = model_class.read_files(config, get_data_directory(directory))
    _check_pipeline(model, manifest["pipeline"], directory)
    model.origin = manifest.get("origin", {})
    return model


def _check_pipeline(model: Extractor[Any], revision: str, directory: Path) -> None:
    """Reject another spaCy pipeline, whose tokens and features would silently change the terms."""
    from absa.text.annotation import Depth
    from absa.text.pipelines import ANNOTATOR

    if model.depth is not Depth.PLAIN and revision != ANNOTATOR.revision:
        raise AbsaError(
            f"{directory}: the model was trained with the spaCy pipeline {revision}, but this "
            f"release of absa-lab uses {ANNOTATOR.revision}. Train the model again, or load it "
            "with the release that trained it."
        )
