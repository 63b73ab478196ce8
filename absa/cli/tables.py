"""`absa tables`: write the report of one or more experiments."""

from collections.abc import Sequence
from pathlib import Path

import click

from absa.cli.options import PATH, seeds_option
from absa.utils.outputs import check_output_directory


@click.command()
@click.argument("experiment_names", metavar="[EXPERIMENT]...", nargs=-1)
@click.option(
    "--out",
    "output_directory",
    type=PATH,
    metavar="DIRECTORY",
    help="The output directory. Default: `tables`, next to mlflow.db.",
)
@seeds_option
@click.pass_obj
def tables(
    launched_run_id: str | None,
    experiment_names: Sequence[str],
    output_directory: Path | None,
    seed_count: int | None,
) -> None:
    """Write a report with tables, figures and significance tests.

    EXPERIMENT is `all` (the default), a YAML file, or the name of a bundled experiment. The report
    uses the runs in the tracking store, and nothing is trained.

    If the output directory already holds a report, its experiments are kept and updated too.
    """
    from absa.experiments.definition import ALL
    from absa.reports.directory import REPORT_PAGE, get_default_directory, load_sources
    from absa.reports.output import make_tables
    from absa.tracking.artifacts import open_existing_store

    sources = load_sources(experiment_names or [ALL], seed_count)
    output_directory = output_directory or get_default_directory()
    check_output_directory(output_directory)
    sections, run_url = make_tables(
        open_existing_store(), sources, output_directory, launched_run_id
    )
    run_counts = [
        record["n"] for section in sections for table in section.tables for record in table.records
    ]
    if run_counts and not any(run_counts):
        click.echo(
            "The store has no run for any table cell. Load the bundled runs with "
            "`absa runs import`, or train your own with `absa reproduce`.",
            err=True,
        )
    page_path = output_directory / REPORT_PAGE
    click.echo(f"Report: {page_path}    (Markdown, LaTeX, CSV and figures beside it)")
    click.echo(f"Run:    {run_url}")
