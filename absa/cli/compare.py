"""`absa compare`: test the difference between two runs."""

from pathlib import Path

import click

from absa.cli.options import PATH, force_option, json_option
from absa.cli.output import echo_json, echo_table
from absa.utils.errors import AbsaError


@click.command()
@click.argument("first_reference", metavar="RUN")
@click.argument("second_reference", metavar="RUN")
@click.option(
    "--out",
    "output_path",
    type=PATH,
    default="compare.html",
    show_default=True,
    help="The HTML page to write. With the suffix .json, the result is written as JSON instead.",
)
@force_option
@json_option
def compare(
    first_reference: str, second_reference: str, output_path: Path, force: bool, as_json: bool
) -> None:
    """Test whether two runs differ significantly in test F1.

    Each RUN is the ID of a run on the same test split. The command also writes an HTML page that
    shows the errors of both runs in their sentences.
    """
    from absa.experiments.comparison import INTERVAL_NOTE, Comparison
    from absa.reports.compare import write_comparison_page
    from absa.tracking.artifacts import get_run_by_reference, open_existing_store
    from absa.tracking.queries import LazyRun
    from absa.utils.outputs import guard_output

    if str(output_path) == "-":
        raise AbsaError('--out must be a file, not "-". To print the result, use --json.')
    store = open_existing_store()
    first_run = LazyRun.from_mlflow(store, get_run_by_reference(store, first_reference))
    second_run = LazyRun.from_mlflow(store, get_run_by_reference(store, second_reference))
    comparison = Comparison.from_runs(first_run, second_run)
    is_json_file = output_path.suffix.lower() == ".json"
    with guard_output(output_path, "compare", force):
        if is_json_file:
            comparison.write_json(output_path)
        else:
            write_comparison_page(comparison, output_path)
    if as_json:
        echo_json(comparison.to_dict() | {"page": str(output_path)})
        return
    rows = [
        [run.name, run.metrics["test_f1"], f"{low:.2f} to {high:.2f}"]
        for run, (low, high) in zip(comparison.runs, comparison.f1_intervals, strict=True)
    ]
    echo_table(["", "test F1", "95% interval"], rows)
    difference = comparison.estimate
    click.echo(
        f"Difference: {difference.value:+.2f}, "
        f"95% interval {difference.low:+.2f} to {difference.high:+.2f}, "
        f"p = {difference.p_value:.4f}"
    )
    click.echo(INTERVAL_NOTE)
    click.echo(f"{'Result' if is_json_file else 'Errors'}: {output_path}")
