"""`absa cache`: list and prune cached preprocessing results and checkpoints."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from typing import TYPE_CHECKING

import click

from absa.cli.options import json_option
from absa.cli.output import echo_json, echo_table
from absa.utils.errors import make_unknown_name_error

if TYPE_CHECKING:
    from absa.cache.usage import StepUsage


@click.group()
def cache() -> None:
    """List or prune the cache.

    The cache stores the results of expensive steps, such as annotation and embedding training, so
    that later runs reuse them. These commands also cover the checkpoints of unfinished runs.
    """


@cache.command("list")
@json_option
def list_cache(as_json: bool) -> None:
    """Show the disk usage of each cached step.

    "days idle" is the number of days since any entry of the step was last used.
    """
    from absa.cache.eviction import iter_cache_items
    from absa.cache.usage import summarize_usage

    usages = summarize_usage(iter_cache_items())
    if as_json:
        echo_json([asdict(usage) for usage in usages])
    elif usages:
        _echo_usage(usages)
    else:
        click.echo("The cache is empty.")


@cache.command("prune")
@click.option(
    "--days",
    type=click.FloatRange(0),
    metavar="DAYS",
    default=30,
    show_default=True,
    help="Keep the entries that were used within this many days. 0 removes all entries: use it "
    "only while no job is running.",
)
@click.option(
    "--step",
    "steps",
    metavar="NAME",
    multiple=True,
    help="Prune only this step, as named by `absa cache list`. May be repeated.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be removed, without removing it.")
def prune_cache(days: float, steps: Sequence[str], dry_run: bool) -> None:
    """Remove the entries that have not been used recently.

    A run that needs a removed entry computes it again.
    """
    from absa.cache.eviction import find_unused_items, iter_cache_items
    from absa.cache.usage import compute_megabytes, summarize_usage

    cached_steps = {item.step for item in iter_cache_items()}
    for step in steps:
        if cached_steps and step not in cached_steps:
            raise make_unknown_name_error("step", step, sorted(cached_steps))
    items = find_unused_items(days, steps)
    if not dry_run:
        items = [item for item in items if item.remove()]
    if items:
        _echo_usage(summarize_usage(items))
    click.echo(f"{'Would free' if dry_run else 'Freed'} {compute_megabytes(items):,.1f} MB.")


def _echo_usage(usages: Sequence[StepUsage]) -> None:
    echo_table(["Step", "entries", "MB", "days idle"], map(astuple, usages))
