"""Prints results as text or JSON."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from absa.runner.run import RunResult

# C0 and C1 control characters except tab and line feed, and surrogates, which UTF-8 can't encode.
_UNPRINTABLE_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def echo_json(value: object) -> None:
    """Print `value` as one line of JSON."""
    click.echo(json.dumps(value))


def echo_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `header` and `rows` in left-aligned columns, with two decimals for floats."""
    lines = [[_format_cell(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for cells in lines:
        click.echo("  ".join(map(str.ljust, cells, widths, strict=True)).rstrip())


def echo_run(result: RunResult) -> None:
    """Print the scores, model URIs, link and notes of the run `result`."""
    from absa.metrics.intervals import INTERVAL_LABEL, format_interval

    metrics = result.metrics
    click.secho(f"\n{result.name}", bold=True)
    rows = [
        [
            split,
            *(metrics[f"{split}_{name}"] for name in ("precision", "recall", "f1")),
            format_interval(metrics, f"{split}_f1") or "-",
        ]
        for split in ("dev", "test")
        if f"{split}_f1" in metrics
    ]
    echo_table(["", "precision", "recall", "F1", f"{INTERVAL_LABEL} of F1"], rows)
    if "columns" in metrics:
        click.echo(f"Features kept: {metrics['columns']:.0f} (see mask.png in the run)")
    if result.model_uri:
        click.echo(f"Model: {result.model_uri}")
    if result.registered_uri:
        click.echo(f"       {result.registered_uri}")
    click.echo(f"Run:   {result.link}")
    for note in result.notes.values():
        click.echo(f"Note:  {note}")


def serialize_run(result: RunResult) -> dict[str, object]:
    """Return the `--json` output for the run `result`, with any child runs under "runs"."""
    document: dict[str, object] = {
        "run_id": result.run_id,
        "model_uri": result.model_uri,
        "metrics": result.metrics,
    }
    if result.registered_uri:
        document["registered_uri"] = result.registered_uri
    if result.children:
        document["runs"] = {name: serialize_run(child) for name, child in result.children.items()}
    return document


def replace_control_characters(text: str) -> str:
    """Return `text` with spaces for control characters, so that it holds no escape sequence."""
    return _UNPRINTABLE_CHARACTERS.sub(" ", text)


def _format_cell(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, float) else str(value)
