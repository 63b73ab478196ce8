"""`absa runs`: copy run records between tracking stores."""

from pathlib import Path

import click

from absa.cli.options import PATH
from absa.utils.errors import AbsaError
from absa.utils.outputs import check_output_file


@click.group()
def runs() -> None:
    """Export or import the records of finished runs."""


@runs.command("export")
@click.argument("path", metavar="FILE", type=PATH)
@click.option(
    "--trials/--no-trials",
    "include_trials",
    default=True,
    help="Whether to include the trials of studies. Default: include them.",
)
def export_runs(path: Path, include_trials: bool) -> None:
    """Write the finished runs in the tracking store to FILE.

    The export holds parameters and scores, but no review text, model weights, user names or paths.
    FILE is JSON Lines, and is compressed if its name ends in .gz.
    """
    from absa.runner.scoring import restore_counts
    from absa.tracking.artifacts import open_existing_store
    from absa.tracking.export import to_portable_runs, write_export
    from absa.tracking.queries import search_finished_runs

    if path.name.lower().endswith((".json", ".json.gz")):
        raise AbsaError(
            f"{path}: an export is JSON Lines, not JSON. Use the suffix .jsonl or .jsonl.gz."
        )
    check_output_file(path)
    _check_replaceable(path)
    finished_runs = search_finished_runs(open_existing_store(), include_trials=include_trials)
    run_count = write_export(to_portable_runs(map(restore_counts, finished_runs)), path)
    click.echo(f"{run_count} runs written to {path}.")


@runs.command("import")
@click.argument("path", metavar="[FILE]", type=PATH, required=False)
@click.option(
    "--as-own",
    is_flag=True,
    help="Treat the runs as your own, so that `absa reproduce` does not repeat them.",
)
def import_runs(path: Path | None, as_own: bool) -> None:
    """Load exported runs into the tracking store.

    FILE is an output of `absa runs export`. Without FILE, the command loads the bundled runs, from
    which the project's published results are computed. The runs are tagged as imported.
    """
    from absa.tracking import importing
    from absa.tracking.export import get_bundled_export_path, read_export
    from absa.tracking.store import Store

    exported_runs = read_export(path or get_bundled_export_path())
    imported_count = importing.import_runs(Store(), exported_runs, as_own)
    skipped_count = len(exported_runs) - imported_count
    click.echo(f"{imported_count} runs imported, and {skipped_count} were already in the store.")
    click.echo("Next: absa tables, or absa ui")


def _check_replaceable(path: Path) -> None:
    """Raise `AbsaError` if `path` has content other than an export."""
    from absa.tracking.export import read_export

    if not (path.exists() and path.stat().st_size):
        return
    try:
        read_export(path)
    except AbsaError:
        raise AbsaError(
            f"{path} exists and is not an export, so its content would be lost. "
            "Choose another path."
        ) from None
