"""Builds run specs from a YAML config file and the values that override it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from absa.data.catalog import SAMPLE
from absa.models.registry import get_model_class
from absa.runner.spec import RunSpec, make_specs
from absa.utils.errors import AbsaError
from absa.utils.settings import flatten, read_yaml


def make_specs_from_config(
    model_name: str, config_path: Path | None, overrides: Mapping[str, Any]
) -> list[RunSpec]:
    """Merge a config file with `overrides`, and return one spec per dataset.

    Args:
        model_name: The model to train.
        config_path: A YAML file such as a run's config.yaml, or None. Besides model parameters, it
            may set `model`, `dataset`, `variant` and `seed`.
        overrides: Values by dotted key, which take precedence over the file's. If they include
            `variant`, its preset replaces the preset of the file's variant.

    Returns:
        The validated specs.

    Raises:
        AbsaError: The file is unreadable or is for another model, or a name or value is invalid.
    """
    values: dict[str, Any] = flatten(read_yaml(config_path)) if config_path else {}
    if new_variant := overrides.get("variant"):
        values = _remove_preset_values(values, model_name, str(new_variant))
    values |= overrides
    config_model_name = str(values.pop("model", model_name))
    if get_model_class(config_model_name) is not get_model_class(model_name):
        raise AbsaError(
            f"This config is for {config_model_name}, not for {model_name}. "
            f"Train {config_model_name}, or use another config."
        )
    dataset_name = str(values.pop("dataset", SAMPLE))
    variant = values.pop("variant", None)
    seed = values.pop("seed", 0)
    return make_specs(model_name, dataset_name, variant and str(variant), seed, values)


def _remove_preset_values(
    values: Mapping[str, Any], model_name: str, new_variant: str
) -> dict[str, Any]:
    """Return a config file's `values` without those that would override `new_variant`.

    A run's config file lists every parameter, including those that its variant set. This removes
    the keys that `new_variant` sets, and the keys that still have the old variant's value.
    """
    model_class = get_model_class(model_name)
    presets = model_class.get_presets(str(values.get("dataset")).upper())
    old_preset = flatten(presets.get(str(values.get("variant")).lower(), {}))
    new_preset = flatten(presets.get(model_class.resolve_variant(new_variant), {}))
    # Parsing converts the preset's values to the form in which a config file stores them.
    old_defaults = model_class.config_class.parse(old_preset).to_flat_dict()
    unchanged_keys = {key for key in old_preset if values.get(key) == old_defaults[key]}
    removed_keys = unchanged_keys | new_preset.keys()
    return {key: value for key, value in values.items() if key not in removed_keys}
