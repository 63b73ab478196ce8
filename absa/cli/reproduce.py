"""`absa reproduce`: train the missing runs of an experiment."""

from collections.abc import Sequence

import click

from absa.cli.options import cluster_option, seeds_option, workers_option


@click.command()
@click.argument("experiment_name", metavar="EXPERIMENT")
@click.option(
    "--dataset",
    "dataset_names",
    metavar="NAME",
    multiple=True,
    help="Use this dataset, such as `sample`, instead of the experiment's. May be repeated.",
)
@click.option(
    "--variant",
    "variants",
    metavar="NAME",
    multiple=True,
    help="Train only the table rows of this variant or model. May be repeated.",
)
@seeds_option
@workers_option
@cluster_option
@click.option("--force", is_flag=True, help="Also repeat the runs that are already in the store.")
@click.option("--dry-run", is_flag=True, help="List the missing runs without training them.")
@click.pass_obj
def reproduce(
    launched_run_id: str | None,
    experiment_name: str,
    dataset_names: Sequence[str],
    variants: Sequence[str],
    seed_count: int | None,
    worker_count: int | None,
    cluster_address: str | None,
    force: bool,
    dry_run: bool,
) -> None:
    """Train the runs that an experiment's tables need.

    EXPERIMENT is `all`, a YAML file, or the name of a bundled experiment, such as mfe_crf_ablation,
    beeae_ablation, colony or leaderboard.

    Runs that are already in the tracking store are skipped, so running the command again resumes
    it. Afterwards, `absa tables` writes the report.
    """
    from absa.experiments.definition import load_experiments
    from absa.experiments.planning import plan_missing_runs
    from absa.runner.batch import execute_plan
    from absa.runner.run_metadata import make_run_name
    from absa.tracking.location import has_store
    from absa.tracking.store import Store

    experiments = [
        experiment.with_seeds(seed_count) for experiment in load_experiments([experiment_name])
    ]
    store = Store() if has_store() else None  # A dry run must not create a store.
    plan = plan_missing_runs(store, experiment_name, experiments, dataset_names, variants, force)
    click.echo(plan)
    if dry_run:
        for spec in plan.missing_specs:
            click.echo(make_run_name(spec, spec.dataset.name))
        return
    results = execute_plan(plan, store or Store(), worker_count, cluster_address, launched_run_id)
    seeds_argument = f" --seeds {seed_count}" if seed_count else ""
    click.echo(f"{len(results)} runs finished. Next: absa tables {experiment_name}{seeds_argument}")
