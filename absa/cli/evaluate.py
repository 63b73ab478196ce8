"""`absa evaluate`: score a trained model on the test splits of datasets."""

from collections.abc import Sequence
from pathlib import Path

import click

from absa import api
from absa.cli.options import json_option
from absa.cli.output import echo_json, echo_run, serialize_run


@click.command()
@click.argument("model_uri")
@click.option(
    "--dataset",
    "dataset_names",
    metavar="NAME",
    required=True,
    multiple=True,
    help="The dataset on whose test split to score the model. May be repeated.",
)
@click.option(
    "--name",
    "system_name",
    metavar="NAME",
    help="The model's name in tables. Default: its type, variant and training dataset.",
)
@json_option
def evaluate(
    model_uri: str, dataset_names: Sequence[str], system_name: str | None, as_json: bool
) -> None:
    """Score a trained model on a dataset's test split.

    MODEL_URI is a saved model's directory, a run ID, a registered model's name, or a runs:/ or
    models:/ URI. Each score is logged as a run, which an experiment's table can include.
    """
    from absa.data.catalog import load_datasets
    from absa.runner import evaluation

    # Names are case-insensitive and `semeval` expands to four, so a dataset can occur twice.
    datasets = {dataset.name: dataset for name in dataset_names for dataset in load_datasets(name)}
    model = api.load(model_uri)
    system_name = (
        system_name or model.origin.get("name") or f"{model.name} from {Path(model_uri).name}"
    )
    for result in evaluation.evaluate(model, list(datasets.values()), system_name, model_uri):
        if as_json:
            echo_json(serialize_run(result) | {"notes": result.notes})
        else:
            echo_run(result)
