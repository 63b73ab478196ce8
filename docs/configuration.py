"""Prints configuration.md from the models' config classes. `make docs` runs it."""

import re
from typing import Any

from absa.models.base import Extractor
from absa.models.registry import MODELS, get_model_class
from absa.utils.settings import flatten

HEADER = """\
# Configuration

`make docs` generates this page from the config classes.

## Setting parameters

Every interface takes the same keys:

```
mlflow run . -e beeae --env-manager local -P training.epochs=10
absa train beeae --set training.epochs=10
absa train beeae --config my.yaml
absa.train("beeae", "sample", training={"epochs": 10})
```

A config file is YAML with nested or dotted keys, and may also set `model`, `variant`, `dataset`
and `seed`. `--set` overrides `--variant`, which overrides the file. Every run logs a `config.yaml`
that reproduces it. The value `none` unsets an optional parameter.

The sections below list each model's variants and parameters. A parameter that several models share
with the same default is listed under the first of them.

## Environment variables

| Variable | Description | Default |
|---|---|---|
| `ABSA_HOME` | Directory of datasets, corpora, cache and checkpoints | Your user data directory |
| `ABSA_THREADS` | Cores for feature selection, corpora, k-means, PyTorch and prediction | All |
| `ABSA_PLUGINS` | [Plugin files](extending.md), separated as in `PATH` | None |
| `ABSA_PIPELINES` | Directory of spaCy's pipelines and gensim | In your user cache directory |
| `ABSA_OPTUNA_STORAGE` | Optuna's database | `optuna.db` next to `mlflow.db`, or in `ABSA_HOME` |
| `MLFLOW_TRACKING_URI` | The tracking store | `mlflow.db` in the working directory |
| `MLFLOW_EXPERIMENT_NAME` | The MLflow experiment that runs are logged to | `Default` |
"""


def format_value(value: object) -> str:
    """Return a parameter's value as Markdown."""
    if isinstance(value, list | tuple):
        return ", ".join(map(format_value, value)) or "empty"
    if isinstance(value, bool):
        value = str(value).lower()
    return "unset" if value is None else f"`{value}`"


def render_variant_table(model: type[Extractor[Any]]) -> list[str]:
    """Return the lines of a table of the variants of `model`."""
    lines = ["| Variant | Settings |", "|---|---|"]
    for variant, preset in model.variants.items():
        settings = [f"{key}: {format_value(value)}" for key, value in flatten(preset).items()]
        suffix = " (default)" if variant == model.resolve_variant(None) else ""
        lines.append(f"| `{variant}`{suffix} | {'; '.join(settings)} |")
    if model.tuned_settings_path:
        lines.append("| `tuned` | [Settings per dataset](experiments.md#tuned-variants) |")
    return lines


def render_page() -> str:
    """Return the text of configuration.md."""
    lines = [HEADER]
    first_model_by_row: dict[str, str] = {}
    for name in MODELS:
        model = get_model_class(name)
        lines += [f"## {name}\n", *render_variant_table(model)]
        new_rows = []
        shared_keys_by_model: dict[str, list[str]] = {}
        for key, field in model.config_class.get_dotted_fields().items():
            description = " ".join(field.description.split())
            row = f"| `{key}` | {format_value(field.default)} | {description} |"
            first_model = first_model_by_row.setdefault(row, name)
            if first_model == name:
                new_rows.append(row)
            else:
                shared_keys_by_model.setdefault(first_model, []).append(key)
        if new_rows:
            lines += ["", "| Parameter | Default | Description |", "|---|---|---|", *new_rows]
        for first_model, keys in shared_keys_by_model.items():
            key_groups = list(dict.fromkeys(re.sub(r"\..*", ".*", key) for key in keys))
            lines += ["", f"As in [{first_model}](#{first_model}): {format_value(key_groups)}."]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(render_page(), end="")
