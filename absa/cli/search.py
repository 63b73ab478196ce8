"""`absa search`: tune a model's hyperparameters."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import click

from absa.cli.options import (
    POSITIVE_INTEGER,
    cluster_option,
    json_option,
    set_option,
    storage_option,
    workers_option,
)
from absa.cli.output import echo_json, echo_run, echo_table

if TYPE_CHECKING:
    from absa.studies.finalization import SearchResult


@click.command()
@click.argument("space_name", metavar="SPACE")
@click.option(
    "--dataset",
    "dataset_name",
    metavar="NAME",
    default="sample",
    show_default=True,
    help="The dataset to tune on.",
)
@click.option(
    "--trials",
    "trial_count",
    type=POSITIVE_INTEGER,
    metavar="N",
    help="Stop when the study has N complete or pruned trials, including earlier ones. Default: as "
    "in the search space.",
)
@workers_option
@storage_option
@cluster_option
@click.option("--seed", type=int, default=0, show_default=True, help="The study's random seed.")
@set_option
@json_option
@click.pass_obj
def search(
    launched_run_id: str | None,
    space_name: str,
    dataset_name: str,
    trial_count: int | None,
    worker_count: int | None,
    storage_url: str | None,
    cluster_address: str | None,
    seed: int,
    settings: dict[str, str],
    as_json: bool,
) -> None:
    """Tune a model's hyperparameters with Optuna.

    SPACE is a YAML file, or the name of a bundled search space, such as mfe_crf_k or beeae_tagger.

    Trials never see the test split. The best trial's model is refitted on train + dev, and then
    scored on test. Run the command again to resume the study.
    """
    from absa.studies.search import Search

    study = Search(space_name, dataset_name, seed, settings)
    result = study.run(trial_count, worker_count, storage_url, cluster_address, launched_run_id)
    if as_json:
        echo_json(_serialize_study(study.name, result))
        return
    _echo_study(study.name, study.space.objectives, result)
    echo_run(result.winner)
    click.echo(
        "\nNext:\n  absa ui    (serves the links above, and the Optuna dashboard)\n"
        f"  absa train {study.space.model} --config {result.config_path}"
    )


def _serialize_study(name: str, result: SearchResult) -> dict[str, object]:
    return {
        "study": name,
        "run_id": result.run_id,
        "model_uri": result.winner.model_uri,
        "metrics": result.metrics,
        "best_trial": result.best_trial.number,
        "best_values": result.best_trial.params,
        "config": str(result.config_path),
    }


def _echo_study(name: str, objectives: Collection[str], result: SearchResult) -> None:
    from absa.metrics.intervals import format_score
    from absa.studies.trial import format_value

    metrics = result.metrics
    trial_counts = [
        f"{metrics[f'trials_{state}']} {state}" for state in ("complete", "pruned", "failed")
    ]
    click.secho(f"\nStudy {name}: {', '.join(trial_counts)}", bold=True)
    labels = {"default": "default settings", "best": f"best (trial {result.best_trial.number})"}
    rows = []
    for prefix, label in labels.items():
        keys = [f"{prefix}_{objective}" for objective in objectives]
        scores = [format_score(metrics, key) if key in metrics else "-" for key in keys]
        rows.append([label, *scores])
    echo_table(["", *objectives], rows)
    best_values = [
        f"{key}={format_value(value)}" for key, value in result.best_trial.params.items()
    ]
    click.echo(f"Best:  {', '.join(best_values)}")
    click.echo(f"Study: {result.link}")
