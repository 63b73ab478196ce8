"""`absa train`: train, score and log a model."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from absa.cli.options import PATH, json_option, set_option
from absa.cli.output import echo_json, echo_run, serialize_run

if TYPE_CHECKING:
    from absa.runner.run import RunResult


@click.command()
@click.argument("model_name", metavar="MODEL")
@click.option(
    "--dataset",
    "dataset_name",
    metavar="NAME",
    help="The dataset: sample, L-14, R-14, R-15, R-16, semeval (one run on each of those four), or "
    "one that you added. Default: sample.",
)
@click.option(
    "--variant",
    metavar="NAME",
    help="A named preset of the model's parameters. Default: the model's first variant.",
)
@click.option("--seed", type=int, help="The random seed. Default: 0.")
@click.option(
    "--config",
    "config_path",
    type=PATH,
    help="A YAML file of parameters, such as a run's config.yaml. Other options override it.",
)
@click.option(
    "--register",
    "registered_name",
    metavar="NAME",
    help="Add the trained model to MLflow's model registry as NAME.",
)
@set_option
@json_option
@click.pass_obj
def train(
    launched_run_id: str | None,
    model_name: str,
    dataset_name: str | None,
    variant: str | None,
    seed: int | None,
    config_path: Path | None,
    registered_name: str | None,
    settings: dict[str, str],
    as_json: bool,
) -> None:
    """Train a model, score it, and log the run in MLflow.

    MODEL is beeae, mfe-crf, encoder, encoder-int8, student, a plugin's model, or a baseline: crf,
    dlirec, pso, svm, naive-bayes, random-forest, rnn, lstm, bi-lstm, deep-lstm, de-cnn or hast.
    """
    from absa.runner.config_file import make_specs_from_config

    options = {"dataset": dataset_name, "variant": variant, "seed": seed}
    overrides = _merge_options(settings, options)
    specs = make_specs_from_config(model_name, config_path, overrides)

    # Imported after the validation above, so that an invalid setting fails without loading MLflow.
    from absa.runner.run import run_all
    from absa.tracking.store import RunTarget

    result = run_all(specs, RunTarget(run_id=launched_run_id), registered_name)
    if as_json:
        echo_json(serialize_run(result))
        return
    if result.children:
        for child in result.children.values():
            echo_run(child)
        click.echo(f"\nParent run: {result.link}")
    else:
        echo_run(result)
    _echo_next_steps(result, specs[0].model)


def _merge_options(settings: Mapping[str, str], options: Mapping[str, object]) -> dict[str, object]:
    """Return the `--set` values and the `options` that are not None. A shared key is an error."""
    merged: dict[str, object] = dict(settings)
    for key, value in options.items():
        if value is None:
            continue
        if key in settings:
            raise click.UsageError(
                f"--{key} {value} and --set {key}={settings[key]} set the same value. Give one."
            )
        merged[key] = value
    return merged


def _echo_next_steps(result: RunResult, model_name: str) -> None:
    model_uri = result.registered_uri or result.model_uri or "MODEL_URI"
    click.echo(
        "\nNext:\n"
        "  absa ui    (serves the links above)\n"
        f'  absa predict {model_uri} --text "The keys feel cheap."\n'
        f"  absa train {model_name} --dataset NAME    (`absa data list` shows the names)"
    )
