"""`absa score`: score a file of predictions against gold labels."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from absa.cli.options import PATH, add_read_options, json_option, make_read_options
from absa.cli.output import echo_json, echo_table


@click.command()
@click.argument("gold_path", metavar="GOLD", type=PATH)
@click.argument("predicted_path", metavar="PREDICTED", type=PATH)
@click.option(
    "--log",
    "system_name",
    metavar="NAME",
    help="Also log the score in the tracking store, as a run of the external system NAME.",
)
@click.option(
    "--dataset",
    "dataset_name",
    metavar="NAME",
    help="With --log: the run's dataset. Default: the dataset whose test split is GOLD.",
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    metavar="INTEGER",
    default=0,
    show_default=True,
    help="With --log: the seed with which the system was trained.",
)
@add_read_options()
@json_option
def score(
    gold_path: Path,
    predicted_path: Path,
    system_name: str | None,
    dataset_name: str | None,
    seed: int,
    as_json: bool,
    **read_values: Any,
) -> None:
    """Score a file of predictions against gold labels.

    The scores are micro-averaged precision, recall and F1 over exact character spans. GOLD and
    PREDICTED may have different formats. --column, --sheet and --encoding apply to GOLD only.
    """
    from absa.data.formats import read_gold, read_sentences
    from absa.metrics.intervals import INTERVAL_LABEL, compute_score_metrics, format_interval
    from absa.metrics.scores import Score, score_records

    gold_options = make_read_options(read_values)
    predicted_options = replace(gold_options, column=None, sheet=None, encoding=None)
    gold = read_gold(gold_path, gold_options)
    predicted = list(read_sentences(predicted_path, predicted_options))
    sentence_scores = score_records(gold, predicted)
    totals = sum(sentence_scores, Score()).to_dict()
    metrics = compute_score_metrics(sentence_scores)
    run = None
    if system_name is not None:
        from absa.runner.evaluation import find_dataset_by_test_split, log_external_predictions

        dataset = find_dataset_by_test_split(gold, gold_path, dataset_name)
        run = log_external_predictions(system_name, dataset, predicted, seed)
    if as_json:
        echo_json(totals | metrics | ({"run_id": run.run_id} if run else {}))
        return
    row = [*totals.values(), format_interval(metrics, "f1")]
    echo_table([*totals, f"{INTERVAL_LABEL} of f1"], [row])
    if run:
        click.echo(f"Logged as {run.name}: {run.link}")
